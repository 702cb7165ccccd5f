//! Takes one request through the checks, and hands it to rmcp.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use http::request::Parts;
use http::{Method, Request, StatusCode};
use http_body_util::{BodyExt, Full};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio_util::task::TaskTracker;
use toolcrib_model::{Config, Principal};
use toolcrib_runtime::Runtime;

use super::bearer::Bearer;
use super::rejection::Rejection;
use super::sessions::Sessions;
use super::{Shutdown, body, message, origins};
use crate::caller::Caller;
use crate::{Correlation, Server, large};
use toolcrib_model::Gauge;

/// Where a request came from. It travels in the request's extensions.
#[derive(Clone, Copy)]
pub struct Connection {
    pub peer: SocketAddr,
    pub local: SocketAddr,
    /// It came when the server was full.
    pub surplus: bool,
}

pub struct Endpoint {
    /// Connections, and the handlers of their requests.
    pub in_flight: TaskTracker,
    runtime: Arc<Runtime>,
    bearer: Bearer,
    buffered: Gauge,
    sessions: Sessions,
    mcp: StreamableHttpService<Server, LocalSessionManager>,
    shutdown: Shutdown,
}

impl Endpoint {
    pub fn new(runtime: Arc<Runtime>, bearer: Bearer, shutdown: Shutdown) -> Self {
        let sessions = Sessions::new(&runtime.catalog().current().config.http);
        // Hosts and sizes are checked here instead, against the config of the moment.
        let options = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_max_request_body_bytes(usize::MAX)
            .with_sse_retry(None)
            .with_json_response(true);
        let server = {
            let (runtime, drain) = (Arc::clone(&runtime), shutdown.drain.clone());
            move || Ok(Server::new(Arc::clone(&runtime), &drain, None))
        };
        let mcp = StreamableHttpService::new(server, Arc::clone(&sessions.running), options);

        Self { in_flight: TaskTracker::new(), runtime, bearer, buffered: Gauge::default(), sessions, mcp, shutdown }
    }

    /// `token revoke` makes the catalog reload, and each new snapshot is a reason to look at the tokens.
    pub async fn follow_revocations(&self) {
        let mut snapshots = self.runtime.catalog().subscribe();
        while snapshots.changed().await.is_ok() {
            self.bearer.end_revoked();
        }
    }

    pub fn config(&self) -> Arc<Config> {
        Arc::clone(&self.runtime.catalog().current().config)
    }

    pub async fn respond(&self, request: Request<Body>) -> Response {
        let (mut request, body) = request.into_parts();
        let (correlation, id): (Correlation, Arc<str>) = request.extensions.remove().expect("`identify` adds them");
        let (request_id, method) = (&*id, request.method.clone());
        let peer = tracing::field::display(connection(&request).peer);
        let (gone, _in_flight) = (self.shutdown.abort.child_token(), self.in_flight.token());
        let caller = Caller { correlation, id: Arc::clone(&id), principal: Principal::Local, gone, _in_flight };
        match self.admit(request, body, caller).await {
            Ok(response) => {
                tracing::debug!(request_id, peer, status = response.status().as_u16(), "answered {method}");
                response
            }
            Err(rejection) => {
                tracing::warn!(request_id, peer, status = rejection.status().as_u16(), "refused {method}: {rejection}");
                rejection.into_response()
            }
        }
    }

    /// The checks that need no token, which a browser's preflight never has.
    pub fn check_target(&self, request: &Parts) -> Result<(), Rejection> {
        let (connection, config) = (connection(request), &self.config().http);
        if connection.surplus {
            return Err(Rejection::Busy("connections"));
        }
        origins::check(request, connection.local.ip(), config)?;
        config
            .path
            .matches(request.uri.path())
            .then_some(())
            .ok_or_else(|| Rejection::Path(config.path.as_str().into()))
    }

    async fn admit(&self, mut request: Parts, body: Body, mut caller: Caller) -> Result<Response, Rejection> {
        self.check_target(&request)?;
        let (principal, config) = (self.bearer.check(&request.headers)?, &self.config().http);
        caller.gone = self.bearer.until_revoked(&principal, &self.shutdown.abort);
        let session = self.sessions.enter(&request.headers, &principal)?;
        let mut buffered = self.buffered.share();
        let mut body = body::read(body, &mut buffered, config).await?;
        if body.len() > large::SMALL {
            let split = tokio::task::spawn_blocking(|| large::split(body)).await;
            let (rest, arguments) = split.ok().flatten().ok_or(Rejection::TooManyValues)?;
            arguments.into_iter().for_each(|arguments| _ = request.extensions.insert(arguments));
            body = rest;
        }
        let body = message::without_null_params(body);
        let place = self.sessions.reserve(&request.headers, &body, config.max_sessions.get() as usize).await?;

        // hyper drops this future, or the response's body, when the client goes away.
        let held = (caller.gone.clone().drop_guard(), buffered, session);
        let (method, gone) = (request.method.clone(), caller.gone.clone());
        caller.principal = principal.clone();
        request.extensions.insert(caller);
        let mut response = self.mcp.handle(Request::from_parts(request, Full::new(body))).await.map(Body::new);
        if let Some(place) = place {
            self.sessions.register(response.headers(), principal, place);
        }
        if method == Method::DELETE && response.status() == StatusCode::ACCEPTED {
            // The session has ended by now, and the Python client reports a 202 as a failure.
            *response.status_mut() = StatusCode::OK;
        }
        if method == Method::GET {
            // This stream never ends by itself, and would hold up a shutdown.
            let drain = self.shutdown.drain.clone().run_until_cancelled_owned(gone.cancelled_owned());
            response = response.map(|events| Body::from_stream(events.into_data_stream().take_until(drain)));
        }
        // The closure keeps `held` until the body has been sent. Unlike `map_frame`, this keeps the body's length.
        Ok(response.map(|reply| Body::new(reply.map_err(move |error| (error, &held).0))))
    }
}

fn connection(request: &Parts) -> Connection {
    *request.extensions.get().expect("`connections` adds it")
}
