//! Routes for probes. They need no token and accept any `Host`, so they tell next to nothing.

use std::sync::Arc;

use axum::routing::get;
use axum::{Json, Router};
use http::StatusCode;
use http::header::CACHE_CONTROL;
use serde_json::{Value, json};
use toolcrib_runtime::Runtime;

pub fn routes(runtime: Arc<Runtime>, deployment: Option<String>) -> Router {
    // Ends when the tools present at start-up are listed. A later drop-in takes no server out of service.
    let load = async move { drop(runtime.catalog().wait_for(|served| served.pending.is_empty()).await) };
    let loading = tokio::spawn(load).abort_handle();
    let up = json!({"status": "UP"});
    let info = json!({"name": "toolcrib", "version": env!("CARGO_PKG_VERSION"), "deployment": deployment});
    let probes: [(&str, Value, bool); _] = [
        ("/health/liveness", up.clone(), false),
        ("/health/readiness", up.clone(), true),
        ("/actuator/health/liveness", up.clone(), false),
        ("/actuator/health/readiness", up, true),
        ("/actuator/health", json!({"status": "UP", "groups": ["liveness", "readiness"]}), true),
        ("/actuator/info", info, false),
    ];
    probes.into_iter().fold(Router::new(), |routes, (path, mut body, needs_tools)| {
        let (loading, mut code) = (loading.clone(), StatusCode::OK);
        let answer = get(move || async move {
            if needs_tools && !loading.is_finished() {
                (code, body["status"]) = (StatusCode::SERVICE_UNAVAILABLE, "OUT_OF_SERVICE".into());
            }
            (code, [(CACHE_CONTROL, "no-store")], Json(body))
        });
        routes.route(path, answer.clone()).route(&format!("{path}/"), answer)
    })
}
