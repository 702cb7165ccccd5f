//! `fetch_url_text`, against sites on loopback.

mod corporate;
mod documents;
mod downloads;
mod long_pages;
mod pages;
mod refusals;
mod robots;

use axum::Router;
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, get};
use serde_json::{Value, json};
use toolcrib_tests::{Client, Home, Mock};

/// A site, and a server whose `fetch` may reach it besides the public web.
struct Site {
    mock: Mock,
    home: Home,
    client: Client,
}

impl Site {
    async fn start(pages: impl IntoIterator<Item = (&str, MethodRouter)>) -> Self {
        Self::configured("", pages).await
    }

    /// `config` follows the grants of `fetch`, in its table.
    async fn configured(config: &str, pages: impl IntoIterator<Item = (&str, MethodRouter)>) -> Self {
        let routes = pages.into_iter().fold(Router::new(), |routes, (path, page)| routes.route(path, page));
        let (mock, home) = (Mock::start(routes).await, Home::new());
        home.configure(&format!("[components.fetch]\ntimeout = '5m'\nnet = ['public', '{}']\n{config}", mock.url));
        Self { client: home.serve().await, mock, home }
    }

    fn url(&self, path: &str) -> Value {
        json!({"url": format!("{}{path}", self.mock.url)})
    }

    async fn page(&self, path: &str) -> Value {
        self.client.ok("fetch_url_text", self.url(path)).await
    }

    fn with(&self, path: &str, mut arguments: Value) -> Value {
        arguments["url"] = self.url(path)["url"].take();
        arguments
    }

    async fn page_with(&self, path: &str, arguments: Value) -> Value {
        self.client.ok("fetch_url_text", self.with(path, arguments)).await
    }

    /// The paths that the site has been asked for.
    fn requests(&self) -> Vec<String> {
        self.mock.received().into_iter().map(|request| request.target).collect()
    }

    async fn error(&self, path: &str) -> String {
        self.client.error("fetch_url_text", self.url(path)).await
    }
}

fn fixed(response: impl IntoResponse + Clone + Send + Sync + 'static) -> MethodRouter {
    get(move || std::future::ready(response.clone()))
}

fn typed(kind: &'static str, body: impl Into<Vec<u8>>) -> MethodRouter {
    fixed(([("content-type", kind)], body.into()))
}

fn packed(coding: &'static str, body: Vec<u8>) -> MethodRouter {
    fixed(([("content-type", "text/plain"), ("content-encoding", coding)], body))
}

fn redirect(status: u16, location: &str) -> MethodRouter {
    fixed((axum::http::StatusCode::from_u16(status).unwrap(), [("location", location.to_owned())]))
}
