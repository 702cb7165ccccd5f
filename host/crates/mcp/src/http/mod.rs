//! MCP over streamable HTTP.
//!
//! rmcp speaks the protocol. What a request must pass before it gets there is here, in this order:
//! `connections`, `health`, `origins`, `bearer`, `fairness`, `body`, `sessions`.

mod address;
mod bearer;
mod body;
mod connections;
mod endpoint;
mod fairness;
mod health;
mod message;
mod oauth;
mod origins;
mod rejection;
mod routes;
mod sessions;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::LocalBoxFuture;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use toolcrib_runtime::Runtime;

pub use self::address::Address;
use self::bearer::Bearer;
use self::endpoint::Endpoint;
use crate::Files;

/// How long the calls that a shutdown cuts short have to say so, and to be audited.
const CANCEL_TIMEOUT: Duration = Duration::from_secs(1);

/// How a server is told to end.
#[derive(Clone, Default)]
pub struct Shutdown {
    /// Take no more requests, and let those in flight finish.
    pub drain: CancellationToken,
    /// Cancel those too.
    pub abort: CancellationToken,
}

/// A bound socket that is not yet served.
pub struct Listener {
    socket: TcpListener,
    bearer: Bearer,
}

impl Listener {
    /// Refuses, before it binds, to face a network without a token.
    pub async fn bind(address: Address, runtime: &Runtime) -> Result<Self> {
        let bearer = Bearer::new(Files::of(runtime), &runtime.catalog().current().config, address).await?;
        let socket = TcpListener::bind(address.0).await.with_context(|| format!("cannot listen on {}", address.0))?;
        Ok(Self { socket, bearer })
    }

    /// Serves until `shutdown`. `deployment` is a label for `/actuator/info`.
    pub fn serve(
        self,
        runtime: Arc<Runtime>,
        deployment: Option<String>,
        shutdown: Shutdown,
    ) -> LocalBoxFuture<'static, Result<()>> {
        Box::pin(self.run(runtime, deployment, shutdown))
    }

    async fn run(self, runtime: Arc<Runtime>, deployment: Option<String>, shutdown: Shutdown) -> Result<()> {
        let Self { socket, bearer } = self;
        let config = Arc::clone(&runtime.catalog().current().config);
        tracing::info!("listening on http://{}{}", socket.local_addr()?, config.http.path.as_str());
        if !bearer.is_required() && !config.http.allowed_hosts.is_empty() {
            tracing::warn!("no token is set: whoever reaches a proxy to this server can call its tools");
        }
        let endpoint = Arc::new(Endpoint::new(Arc::clone(&runtime), bearer, shutdown.clone()));
        let routes = routes::all(health::routes(runtime, deployment), Arc::clone(&endpoint));
        let accepting = connections::accept(socket, &endpoint, routes, &shutdown.drain);
        tokio::join!(accepting, shutdown.drain.run_until_cancelled(endpoint.follow_revocations()));
        let open = &endpoint.in_flight;
        open.close();

        let timeout = endpoint.config().http.shutdown_timeout;
        tracing::info!("stopping: calls in flight have {timeout} to finish");
        let drained = shutdown.abort.run_until_cancelled(tokio::time::timeout(timeout.0, open.wait())).await;
        if !matches!(drained, Some(Ok(()))) {
            tracing::warn!("cancelling the calls that are still in flight");
            shutdown.abort.cancel();
            let _ = tokio::time::timeout(CANCEL_TIMEOUT, open.wait()).await;
        }
        Ok(())
    }
}
