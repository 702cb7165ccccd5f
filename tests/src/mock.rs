//! An outside service, played on loopback.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::Request;
use axum::http::HeaderMap;
use axum::middleware::map_request;
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinHandle;

/// Stops serving when dropped.
pub struct Mock {
    /// `http://127.0.0.1:PORT`
    pub url: String,
    pub port: u16,
    received: Arc<Mutex<Vec<Received>>>,
    serving: JoinHandle<()>,
}

#[derive(Clone, Debug)]
pub struct Received {
    pub method: String,
    /// The path and query, or the whole URL if the mock was used as a proxy.
    pub target: String,
    pub headers: HeaderMap,
}

impl Received {
    /// A header's value; empty if it was not sent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

impl Mock {
    /// A test that blocks on a command meanwhile needs `#[tokio::test(flavor = "multi_thread")]`.
    pub async fn start(routes: Router) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let received = Arc::<Mutex<Vec<Received>>>::default();
        let log = Arc::clone(&received);
        let routes = routes.layer(map_request(move |request: Request| {
            let (method, target) = (request.method().to_string(), request.uri().to_string());
            log.lock().unwrap().push(Received { method, target, headers: request.headers().clone() });
            std::future::ready(request)
        }));
        let serving = tokio::spawn(async move { axum::serve(listener, routes).await.unwrap() });
        Self { url: format!("http://127.0.0.1:{port}"), port, received, serving }
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }
}

/// A loopback port that refuses connections, as when there is no network. It stays reserved until dropped.
pub struct DeadEnd {
    pub url: String,
    _reserved: TcpSocket,
}

impl DeadEnd {
    pub fn reserve() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self { url: format!("http://{}", socket.local_addr().unwrap()), _reserved: socket }
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.serving.abort();
    }
}
