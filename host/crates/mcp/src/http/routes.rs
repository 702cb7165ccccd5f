//! The server's routes, and the headers that every response gets.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderName, HeaderValue, Method, StatusCode};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use super::endpoint::Endpoint;
use super::origins;
use crate::{Correlation, REQUEST_ID};

/// MCP is the fallback, since its path follows the config while the server runs.
pub fn all(health: Router, endpoint: Arc<Endpoint>) -> Router {
    let (serving, current) = (Arc::clone(&endpoint), Arc::clone(&endpoint));
    let cors = CorsLayer::new()
        .allow_origin(AllowOrigin::predicate(move |origin, _| origins::is_listed(origin, &current.config().http)))
        .allow_methods([Method::GET, Method::POST, Method::DELETE])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([
            HeaderName::from_static("mcp-session-id"),
            HeaderName::from_static(REQUEST_ID),
            RETRY_AFTER,
            WWW_AUTHENTICATE,
        ])
        .max_age(Duration::from_secs(600));
    let routes = health.fallback(async move |request: Request| serving.respond(request).await);
    routes.layer(cors).layer(middleware::from_fn_with_state(endpoint, identify))
}

/// Gives the request its id. A preflight is checked here, because the CORS layer answers it unseen.
async fn identify(State(endpoint): State<Arc<Endpoint>>, request: Request, next: Next) -> Response {
    let (mut request, body) = request.into_parts();
    let correlation = Correlation::read(|name| str::from_utf8(request.headers.get(name)?.as_bytes()).ok());
    let id = correlation.request_id().unwrap_or_else(toolcrib_runtime::new_id);
    let header = [(REQUEST_ID, HeaderValue::from_str(&id).expect("ids are sanitised"))];
    request.extensions.insert((correlation, id));
    match (request.method == Method::OPTIONS).then(|| endpoint.check_target(&request)) {
        Some(Err(rejection)) => (header, rejection).into_response(),
        Some(Ok(())) => {
            (StatusCode::NO_CONTENT, header, next.run(Request::from_parts(request, body)).await).into_response()
        }
        None => (header, next.run(Request::from_parts(request, body)).await).into_response(),
    }
}
