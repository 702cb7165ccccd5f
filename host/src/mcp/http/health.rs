//! Routes for probes. They need no token and accept any `Host`, so they tell next to nothing.

use std::sync::Arc;

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::header::{ALLOW, CACHE_CONTROL};
use http::request::Parts;
use http::{Method, StatusCode};
use serde_json::json;
use tokio::task::JoinHandle;

use crate::dispatch::Dispatcher;

pub struct Health {
    /// Ends when the tools present at start-up are listed. A later drop-in takes no server out of service.
    loading: JoinHandle<()>,
    deployment: Option<String>,
}

impl Health {
    pub fn new(dispatcher: Arc<Dispatcher>, deployment: Option<String>) -> Self {
        let load = async move { drop(dispatcher.catalog().wait_for(|served| served.pending.is_empty()).await) };
        Self { loading: tokio::spawn(load), deployment }
    }

    /// `None` if the request is for something else.
    pub fn answer(&self, request: &Parts) -> Option<Response> {
        let up = (StatusCode::OK, "UP");
        let (code, status) =
            if self.loading.is_finished() { up } else { (StatusCode::SERVICE_UNAVAILABLE, "OUT_OF_SERVICE") };
        let (code, body) = match request.uri.path().trim_end_matches('/') {
            "/health/liveness" | "/actuator/health/liveness" => (up.0, json!({"status": up.1})),
            "/health/readiness" | "/actuator/health/readiness" => (code, json!({"status": status})),
            "/actuator/health" => (code, json!({"status": status, "groups": ["liveness", "readiness"]})),
            "/actuator/info" => {
                let version = env!("CARGO_PKG_VERSION");
                (StatusCode::OK, json!({"name": "toolcrib", "version": version, "deployment": self.deployment}))
            }
            _ => return None,
        };
        Some(match request.method {
            Method::GET | Method::HEAD => (code, [(CACHE_CONTROL, "no-store")], Json(body)).into_response(),
            _ => (StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "GET, HEAD")]).into_response(),
        })
    }
}
