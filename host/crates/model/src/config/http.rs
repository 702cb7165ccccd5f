//! The `[http]` table.

use std::num::NonZeroU32;
use std::time::Duration;

use http::uri::Authority;
use serde::Deserialize;

use super::{Size, Timeout};
use crate::Origin;

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HttpConfig {
    pub path: EndpointPath,
    /// Beside the names of loopback and the address that was dialled.
    pub allowed_hosts: Vec<AllowedHost>,
    /// The web pages that may call the server.
    pub allowed_origins: Vec<Origin>,
    pub max_body: Size,
    pub max_connections: NonZeroU32,
    pub max_sessions: NonZeroU32,
    /// One principal's requests in flight.
    pub max_requests: NonZeroU32,
    /// For each principal. Without it, there is a limit only while several are active.
    pub requests_per_second: Option<NonZeroU32>,
    /// For a request's headers, which covers an idle connection, and again for its body.
    pub read_timeout: Timeout,
    pub session_timeout: Timeout,
    pub shutdown_timeout: Timeout,
}

impl Default for HttpConfig {
    fn default() -> Self {
        Self {
            path: EndpointPath("/mcp".into()),
            allowed_hosts: Vec::new(),
            allowed_origins: Vec::new(),
            // What stdio takes in one message.
            max_body: Size(16 << 20),
            max_connections: const { NonZeroU32::new(1024).unwrap() },
            max_sessions: const { NonZeroU32::new(1024).unwrap() },
            // A quarter of the connections, and of a component's queue.
            max_requests: const { NonZeroU32::new(256).unwrap() },
            requests_per_second: None,
            read_timeout: Timeout(Duration::from_secs(30)),
            // Long, because some clients never recover from a lost session.
            session_timeout: Timeout(Duration::from_secs(3600)),
            // Past a call's default deadline, so that only calls that were given longer are cut.
            shutdown_timeout: Timeout(Duration::from_secs(35)),
        }
    }
}

/// Where MCP is served.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct EndpointPath(String);

impl EndpointPath {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Clients differ over a final slash, so it does not count.
    pub fn matches(&self, path: &str) -> bool {
        self.0.trim_end_matches('/') == path.trim_end_matches('/')
    }
}

impl TryFrom<String> for EndpointPath {
    type Error = String;

    fn try_from(path: String) -> Result<Self, String> {
        let plain = path.chars().all(|letter| letter.is_ascii_alphanumeric() || "/-._~".contains(letter));
        match path.strip_prefix('/').filter(|_| plain).and_then(|rest| rest.split('/').next()) {
            Some("health" | "actuator") => Err(format!("`{path}` is kept for the health routes; choose another path")),
            Some(_) => Ok(Self(path)),
            None => Err(format!("`{path}` is not a plain path; write one such as \"/mcp\"")),
        }
    }
}

/// A name, on any port unless it has one.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct AllowedHost(Authority);

impl AllowedHost {
    pub fn matches(&self, host: &Authority) -> bool {
        self.0.host().eq_ignore_ascii_case(host.host().trim_end_matches('.'))
            && self.0.port_u16().is_none_or(|port| host.port_u16() == Some(port))
    }
}

impl TryFrom<String> for AllowedHost {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let whole = |host: &Authority| host.host() == text || host.port_u16().is_some();
        let host = text.parse().ok().filter(|host| whole(host) && !text.contains(['*', '@']));
        host.map(Self).ok_or_else(|| {
            format!("`{text}` is not a host; write each in full, as \"mcp.example.org\" or \"mcp.example.org:8443\"")
        })
    }
}
