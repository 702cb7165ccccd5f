//! Reaching a server: over HTTP, or by starting it.

use std::error::Error;
use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use tokio::time::timeout;
use toolcrib_capabilities::network::Network;
use toolcrib_model::text;
use url::Url;

use super::{Client, Handler, Process};

/// A launcher such as `npx` may have to download the server first.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(120);

pub enum Address {
    /// This binary, with the arguments that make it serve.
    Own(Vec<OsString>),
    Command {
        program: OsString,
        arguments: Vec<OsString>,
    },
    Url {
        url: Url,
        token: Option<String>,
    },
}

/// For the operator's own requests to `url`. It follows no redirect, which would take a key along.
pub fn http_client(url: &Url) -> Result<reqwest::Client> {
    Network::default().build(|builder| {
        let builder = builder.redirect(reqwest::redirect::Policy::none());
        let builder = builder.user_agent(concat!("toolcrib/", env!("CARGO_PKG_VERSION")));
        // A proxy from the environment cannot reach this machine's loopback.
        if toolcrib_model::address::is_loopback(url) { builder.no_proxy() } else { builder }
    })
}

pub async fn connect(address: &Address, handler: &Handler) -> Result<Client> {
    let newest = vec![ProtocolVersion::V_2026_07_28];
    let attempts = async {
        if let Address::Own(_) = address {
            return attempt(address, handler, ClientLifecycleMode::Discover { preferred_versions: newest }).await;
        }
        let either = ClientLifecycleMode::Auto { preferred_versions: newest, legacy_version: None };
        match attempt(address, handler, either).await {
            // Some older servers exit, or answer out of turn, when `initialize` is not the first request.
            Err(_) => attempt(address, handler, ClientLifecycleMode::Initialize).await,
            connected => connected,
        }
    };
    let waited = humantime::format_duration(HANDSHAKE_TIMEOUT);
    timeout(HANDSHAKE_TIMEOUT, attempts).await.map_err(|_| anyhow!("the server did not speak MCP within {waited}"))?
}

async fn attempt(address: &Address, handler: &Handler, lifecycle: ClientLifecycleMode) -> Result<Client> {
    let (program, arguments) = match address {
        Address::Url { url, token } => return over_http(url, token.as_deref(), handler, lifecycle).await,
        Address::Own(arguments) => (std::env::current_exe()?.into(), arguments),
        Address::Command { program, arguments } => (program.clone(), arguments),
    };
    let name = program.to_string_lossy();
    let (process, pipes) = Process::start(&program, arguments, Arc::clone(&handler.0))
        .with_context(|| format!("cannot start the server `{name}`"))?;
    match handler.clone().serve_with_lifecycle(pipes, lifecycle).await {
        Ok(mcp) => Ok(Client { mcp, process: Some(process) }),
        Err(ClientInitializeError::JsonRpcError(refusal)) => bail!("the server `{name}` refused: {}", refusal.message),
        Err(_) => {
            let exit = process.end().await;
            match (address, exit.error.clone()) {
                (Address::Own(_), Some(error)) => bail!(error),
                _ => bail!("`{name}` stopped without speaking MCP{exit}"),
            }
        }
    }
}

async fn over_http(
    url: &Url,
    token: Option<&str>,
    handler: &Handler,
    lifecycle: ClientLifecycleMode,
) -> Result<Client> {
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    config.auth_header = token.map(str::to_owned);
    let transport = StreamableHttpClientTransport::with_client(http_client(url)?, config);
    let error = match handler.clone().serve_with_lifecycle(transport, lifecycle).await {
        Ok(mcp) => return Ok(Client { mcp, process: None }),
        Err(error) => error,
    };
    let reason = match &error {
        _ if error.is_authorization_required() && token.is_some() => bail!("{url} did not accept the token"),
        _ if error.is_authorization_required() => bail!("{url} wants a bearer token; give it with --token"),
        ClientInitializeError::TransportError { error, .. } => root_cause(&*error.error),
        error => root_cause(error),
    };
    let advice = if url.path() == "/" { "; most servers answer at /mcp" } else { "" };
    bail!("cannot speak MCP with {url}: {}{advice}", text::shorten(&reason, 300))
}

/// The layers above it only name rmcp's types.
pub fn root_cause(mut error: &(dyn Error + 'static)) -> String {
    loop {
        error = match (error.downcast_ref::<StreamableHttpError<reqwest::Error>>(), error.source()) {
            (Some(StreamableHttpError::Client(inner)), _) => inner,
            (_, Some(inner)) => inner,
            (_, None) => return error.to_string(),
        };
    }
}
