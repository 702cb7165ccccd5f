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
use toolcrib_model::{Config, Principal, Scope};
use toolcrib_runtime::Runtime;

use super::bearer::Bearer;
use super::fairness::{self, Fairness};
use super::rejection::Rejection;
use super::sessions::Sessions;
use super::{Shutdown, body, message, oauth, origins};
use crate::caller::Caller;
use crate::{Correlation, Server, large};
use toolcrib_model::Gauge;

/// How soon a token that was revoked on another machine loses its open calls and streams.
const POLL_TOKENS: std::time::Duration = std::time::Duration::from_secs(1);

/// Where clients look when they find no metadata for the resource.
const OTHER_OAUTH_PATHS: [&str; 5] = [
    "/.well-known/oauth-authorization-server",
    "/.well-known/openid-configuration",
    "/register",
    "/authorize",
    "/token",
];

tokio::task_local! {
    /// Of the request that rmcp is handling. rmcp makes a handler without showing it the request.
    static SCOPE: Option<Arc<Scope>>;
}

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
    fairness: Fairness,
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
            move || {
                let scope = SCOPE.try_with(Clone::clone).map_err(std::io::Error::other)?;
                Ok(Server::new(Arc::clone(&runtime), &drain, None).limited_to(scope))
            }
        };
        let mcp = StreamableHttpService::new(server, Arc::clone(&sessions.running), options);

        let (in_flight, fairness, buffered) = Default::default();
        Self { in_flight, runtime, bearer, fairness, buffered, sessions, mcp, shutdown }
    }

    /// `token revoke` makes the catalog reload, and each new snapshot is a reason to look at the tokens.
    pub async fn follow_revocations(&self) {
        let mut snapshots = self.runtime.catalog().subscribe();
        loop {
            tokio::select! {
                changed = snapshots.changed() => if changed.is_err() { return },
                () = tokio::time::sleep(POLL_TOKENS), if self.bearer.must_be_polled() => {}
            }
            for principal in self.bearer.end_revoked(&self.config()).await {
                self.runtime.end_instances_of(&principal);
            }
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
        let caller =
            Caller { correlation, id: Arc::clone(&id), principal: Principal::Local, scope: None, gone, _in_flight };
        match self.admit(request, body, caller).await {
            Ok(response) => {
                tracing::debug!(request_id, peer, status = response.status().as_u16(), "answered {method}");
                response
            }
            // A flood must not fill the log too.
            Err(rejection @ Rejection::TooMany(_)) => {
                tracing::debug!(
                    request_id,
                    peer,
                    status = rejection.status().as_u16(),
                    "refused {method}: {rejection}"
                );
                self.shutdown.drain.run_until_cancelled(fairness::slow_down()).await;
                rejection.into_response()
            }
            Err(rejection) => {
                tracing::warn!(request_id, peer, status = rejection.status().as_u16(), "refused {method}: {rejection}");
                rejection.respond(&self.config().oauth.as_ref().map(oauth::challenge).unwrap_or_default())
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
        let path = request.uri.path();
        (config.path.matches(path) || path.starts_with(oauth::METADATA_PATH) || is_for_a_provider(path))
            .then_some(())
            .ok_or_else(|| Rejection::Path(config.path.as_str().into()))
    }

    async fn admit(&self, mut request: Parts, body: Body, mut caller: Caller) -> Result<Response, Rejection> {
        self.check_target(&request)?;
        let (whole, path) = (self.config(), request.uri.path());
        if !whole.http.path.matches(path) {
            return match &whole.oauth {
                None => Err(Rejection::NoOauth),
                Some(_) if is_for_a_provider(path) => Err(Rejection::Path(whole.http.path.as_str().into())),
                Some(table) => Ok(axum::Json(oauth::metadata(table)).into_response()),
            };
        }
        let (identity, config) =
            (self.bearer.check(&request.headers, &whole, &self.shutdown.abort).await?, &whole.http);
        let is_stream = request.method == Method::GET;
        // A session's stream is bounded by the sessions.
        let share = if is_stream { None } else { self.fairness.admit(&identity.principal, config)? };
        let listens = request.headers.get("mcp-method").is_some_and(|method| method == "subscriptions/listen");
        caller.gone = identity.until_gone(&self.shutdown.abort, is_stream || listens);
        let session = self.sessions.enter(&request.headers, &identity)?;
        let mut buffered = self.buffered.share();
        let mut body = body::read(body, &mut buffered, config).await?;
        if body.len() > large::SMALL {
            let split = tokio::task::spawn_blocking(|| large::split(body)).await;
            let (rest, arguments) = split.ok().flatten().ok_or(Rejection::TooManyValues)?;
            arguments.into_iter().for_each(|arguments| _ = request.extensions.insert(arguments));
            body = rest;
        }
        let body = message::without_null_params(body);
        let place = self
            .sessions
            .reserve(&request.headers, &body, &identity.principal, config.max_sessions.get() as usize)
            .await?;

        // hyper drops this future, or the response's body, when the client goes away.
        let held = (caller.gone.clone().drop_guard(), buffered, session, share);
        let (method, gone) = (request.method.clone(), caller.gone.clone());
        (caller.principal, caller.scope) = (identity.principal.clone(), identity.scope.clone());
        request.extensions.insert(caller);
        let handled = self.mcp.handle(Request::from_parts(request, Full::new(body)));
        let mut response = SCOPE.scope(identity.scope.clone(), handled).await.map(Body::new);
        if let Some(place) = place {
            self.sessions.register(response.headers(), identity, place);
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

fn is_for_a_provider(path: &str) -> bool {
    OTHER_OAUTH_PATHS
        .iter()
        .any(|known| path.strip_prefix(known).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')))
}

fn connection(request: &Parts) -> Connection {
    *request.extensions.get().expect("`connections` adds it")
}
