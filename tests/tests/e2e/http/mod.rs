//! `serve --http`.

mod fairness;
mod health;
mod limits;
mod oauth;
mod origins;
mod parity;
mod scopes;
#[cfg(unix)]
mod shutdown;
mod tokens;

use std::sync::Arc;

use axum::Router;
use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use toolcrib_tests::{Home, Mock, Service, eventually};

/// `arguments` are the name and the flags of `token create`.
fn token(home: &Home, arguments: &str) -> String {
    home.run(&Vec::from_iter(["token", "create"].into_iter().chain(arguments.split(' ')))).ok().trim().to_owned()
}

async fn status(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

/// The message of a request that must be refused with this status.
async fn refused(request: RequestBuilder, status: u16) -> String {
    let response = request.send().await.unwrap();
    assert_eq!(response.status(), status);
    response.json::<Value>().await.unwrap()["error"]["message"].as_str().unwrap().to_owned()
}

/// A request that needs no component.
fn discover(service: &Service) -> RequestBuilder {
    service.request("server/discover", json!({}))
}

fn initialize(service: &Service) -> RequestBuilder {
    let hello =
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}});
    service.post().json(&json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}))
}

fn session_of(response: Response) -> String {
    assert_eq!(response.status(), 200);
    response.headers()["mcp-session-id"].to_str().unwrap().to_owned()
}

/// An old-era request.
fn in_session(service: &Service, session: &str, method: &str, params: Value) -> RequestBuilder {
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    service.post().header("mcp-session-id", session).json(&request)
}

/// Keeps calls in flight for as long as a test likes: they fetch a page that comes only when released.
struct Stall {
    mock: Mock,
    gate: Arc<Semaphore>,
}

impl Stall {
    const TOOL: &str = "unruly__http";

    /// `config` continues the component's table.
    async fn new(home: &Home, config: &str) -> Self {
        let gate = Arc::new(Semaphore::new(0));
        let held = Arc::clone(&gate);
        let page = async move || held.acquire().await.map_or("released", |_| "there are no permits");
        let mock = Mock::start(Router::new().fallback(page)).await;
        home.drop_in("unruly")
            .configure(&format!("[components.unruly]\nnet = ['{}']\ntimeout = '1h'\n{config}", mock.url));
        Self { mock, gate }
    }

    fn arguments(&self) -> Value {
        json!({"url": self.mock.url})
    }

    async fn holds(&self, calls: usize) {
        eventually("the calls are in flight", async || self.mock.received().len() == calls).await;
    }

    fn release(&self) {
        self.gate.close();
    }
}
