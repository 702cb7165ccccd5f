//! The `net` grant, as any component meets it. Every request is aimed at a mock on loopback: directly,
//! or, for the names under `.test`, through a mock that is set as the proxy.

mod origins;
mod secrets;

use axum::Router;
use axum::http::HeaderMap;
use serde_json::{Value, json};
use toolcrib_tests::{Home, Mock};

/// Answers anything with the request's `Authorization`, in a header and in the body.
async fn echo() -> Mock {
    let answer = async |headers: HeaderMap| {
        let seen = headers.get("authorization").map_or("nothing", |value| value.to_str().unwrap()).to_owned();
        ([("x-seen", seen.clone())], format!("saw {seen}"))
    };
    Mock::start(Router::new().fallback(answer)).await
}

fn home_with(table: &str) -> Home {
    let home = Home::new();
    home.drop_in("unruly").configure(&format!("[components.unruly]\n{table}"));
    home
}

fn to(url: &str) -> Value {
    json!({"url": url})
}
