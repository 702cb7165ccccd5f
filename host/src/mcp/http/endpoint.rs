//! Takes one request through the checks, and hands it to rmcp.

use std::sync::Arc;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use http::request::Parts;
use http::{HeaderValue, Method, Request, StatusCode};
use http_body_util::Full;
use hyper::body::Incoming;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio_util::task::TaskTracker;

use super::bearer::Bearer;
use super::connections::Connection;
use super::gauge::Gauge;
use super::health::Health;
use super::refusal::Refusal;
use super::sessions::Sessions;
use super::{Shutdown, body, message, origins};
use crate::config::{Config, HttpConfig};
use crate::dispatch::{self, Correlation, Dispatcher, REQUEST_ID};
use crate::mcp::Server;
use crate::mcp::caller::Caller;

pub struct Endpoint {
    /// Connections, and the handlers of their requests.
    pub in_flight: TaskTracker,
    dispatcher: Arc<Dispatcher>,
    health: Health,
    bearer: Bearer,
    buffered: Gauge,
    sessions: Sessions,
    mcp: StreamableHttpService<Server, LocalSessionManager>,
    shutdown: Shutdown,
}

impl Endpoint {
    pub fn new(dispatcher: Arc<Dispatcher>, bearer: Bearer, deployment: Option<String>, shutdown: Shutdown) -> Self {
        let sessions = Sessions::new(&dispatcher.catalog().current().config.http);
        // Hosts and sizes are checked here instead, against the config of the moment.
        let options = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_max_request_body_bytes(usize::MAX)
            .with_sse_retry(None)
            .with_json_response(true);
        let server = {
            let (dispatcher, drain) = (Arc::clone(&dispatcher), shutdown.drain.clone());
            move || Ok(Server::new(Arc::clone(&dispatcher), &drain, None))
        };
        let mcp = StreamableHttpService::new(server, Arc::clone(&sessions.running), options);
        let health = Health::new(Arc::clone(&dispatcher), deployment);
        Self {
            in_flight: TaskTracker::new(),
            dispatcher,
            health,
            bearer,
            buffered: Gauge::default(),
            sessions,
            mcp,
            shutdown,
        }
    }

    pub fn config(&self) -> Arc<Config> {
        Arc::clone(&self.dispatcher.catalog().current().config)
    }

    pub async fn respond(&self, request: Request<Incoming>, connection: Connection) -> Response {
        let (request, body) = request.into_parts();
        let correlation = Correlation::read(|name| str::from_utf8(request.headers.get(name)?.as_bytes()).ok());
        let id = correlation.request_id().unwrap_or_else(dispatch::new_id);
        let config = self.config();
        let mut headers = origins::sharing(&request, &config.http);
        headers.insert(REQUEST_ID, HeaderValue::from_str(&id).expect("ids are sanitised"));
        if let Some(response) = self.health.answer(&request) {
            return (headers, response).into_response();
        }

        let (request_id, peer, method) = (&*id, tracing::field::display(connection.peer), request.method.clone());
        let (gone, _in_flight) = (self.shutdown.abort.child_token(), self.in_flight.token());
        let caller = Caller { correlation, id: Arc::clone(&id), token: None, gone, _in_flight };
        match self.admit(request, body, caller, connection, &config.http).await {
            Ok(response) => {
                tracing::debug!(request_id, peer, status = response.status().as_u16(), "answered {method}");
                (headers, response).into_response()
            }
            Err(refusal) => {
                tracing::warn!(request_id, peer, status = refusal.status().as_u16(), "refused {method}: {refusal}");
                (headers, refusal).into_response()
            }
        }
    }

    async fn admit(
        &self,
        mut request: Parts,
        body: Incoming,
        mut caller: Caller,
        connection: Connection,
        config: &HttpConfig,
    ) -> Result<Response, Refusal> {
        if connection.surplus {
            return Err(Refusal::Busy("connections"));
        }
        origins::check(&request, connection.local.ip(), config)?;
        if !config.path.matches(request.uri.path()) {
            return Err(Refusal::Path(config.path.as_str().to_owned()));
        }
        // A browser asks this first, and without the token.
        if request.method == Method::OPTIONS {
            return Ok(StatusCode::NO_CONTENT.into_response());
        }
        let token = self.bearer.check(&request.headers)?;
        let visit = self.sessions.visit(&request.headers, token.as_deref())?;
        let mut buffered = self.buffered.share();
        let body = message::without_null_params(body::read(body, &mut buffered, config).await?);
        let place = self.sessions.reserve(&request.headers, &body, config.max_sessions.get() as usize).await?;

        // hyper drops this future, or the response's body, when the client goes away.
        let held = (caller.gone.clone().drop_guard(), buffered, visit);
        let method = request.method.clone();
        caller.token.clone_from(&token);
        request.extensions.insert(caller);
        let mut response = self.mcp.handle(Request::from_parts(request, Full::new(body))).await.map(Body::new);
        if let Some(place) = place {
            self.sessions.seat(response.headers(), token, place);
        }
        if method == Method::DELETE && response.status() == StatusCode::ACCEPTED {
            // The session has ended by now, and the Python client reports a 202 as a failure.
            *response.status_mut() = StatusCode::OK;
        }
        if method == Method::GET {
            // This stream never ends by itself, and would hold up a shutdown.
            let drain = self.shutdown.drain.clone().cancelled_owned();
            response = response.map(|events| Body::from_stream(events.into_data_stream().take_until(drain)));
        }
        Ok(response.map(|reply| body::holding(reply, held)))
    }
}
