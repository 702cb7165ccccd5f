//! Checks bearer tokens.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use http::HeaderMap;
use http::header::AUTHORIZATION;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use toolcrib_model::{Home, Principal};

use super::Address;
use super::rejection::Rejection;
use crate::tokens::{Hash, Tokens};

/// Also the name under which the audit trail records its use.
const VARIABLE: &str = "TOOLCRIB_TOKEN";

/// Guesses are not rate-limited, so anything shorter gets a warning.
const SHORTEST_SAFE: usize = 16;

pub struct Bearer {
    home: Home,
    from_environment: Option<Hash>,
    /// Never unset, so that losing the token file cannot open a running server.
    required: AtomicBool,
    /// For each named token that has been used, what ends its calls and streams.
    in_use: Mutex<HashMap<Arc<str>, CancellationToken>>,
}

impl Bearer {
    pub fn new(home: &Home, address: Address) -> Result<Self> {
        let from_environment = std::env::var_os(VARIABLE).map(|token| checked(token.as_encoded_bytes())).transpose()?;
        Self::with(home, address, from_environment)
    }

    fn with(home: &Home, address: Address, from_environment: Option<Hash>) -> Result<Self> {
        let named = Tokens::load(home)?;
        let required = from_environment.is_some() || named.is_some();
        let usable = from_environment.is_some() || named.is_some_and(|named| !named.tokens.is_empty());
        ensure!(
            usable || address.is_loopback(),
            "{} is not loopback, so serving there needs a bearer token. \
             Run `toolcrib token create NAME` or set {VARIABLE}; or give `--http` a bare port",
            address.0
        );
        if required && !usable {
            tracing::warn!("every token has been revoked: clients are refused until `toolcrib token create NAME`");
        }
        Ok(Self { home: home.clone(), from_environment, required: required.into(), in_use: Mutex::default() })
    }

    /// Fires when `abort` does, or when the principal's token is revoked.
    pub fn until_revoked(&self, principal: &Principal, abort: &CancellationToken) -> CancellationToken {
        match principal {
            Principal::Token(name) if &**name != VARIABLE => {
                self.in_use.lock().entry(Arc::clone(name)).or_insert_with(|| abort.child_token()).child_token()
            }
            _ => abort.child_token(),
        }
    }

    /// Ends whatever is still open for tokens that are gone.
    pub fn end_revoked(&self) {
        let Ok(stored) = Tokens::load(&self.home) else { return };
        let is_gone =
            |name: &Arc<str>, _: &mut _| stored.as_ref().is_none_or(|stored| !stored.tokens.contains_key(&**name));
        self.in_use.lock().extract_if(is_gone).for_each(|(_, open)| open.cancel());
    }

    pub fn is_required(&self) -> bool {
        self.required.load(Ordering::Relaxed)
    }

    pub fn check(&self, headers: &HeaderMap) -> Result<Principal, Rejection> {
        let offered = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let offered = offered.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let offered = offered.map(|(_, token)| Hash::of(token.trim().as_bytes()));
        if offered.is_some() && offered == self.from_environment {
            return Ok(Principal::Token(VARIABLE.into()));
        }
        // Read for each request: it is small, and a revocation then holds as soon as its command returns.
        let named = Tokens::load(&self.home).map_err(|error| {
            tracing::error!("{error:#}");
            Rejection::TokensUnreadable
        })?;
        self.required.fetch_or(named.is_some(), Ordering::Relaxed);
        if !self.is_required() {
            return Ok(Principal::Local);
        }
        let offered = offered.ok_or(Rejection::NoToken)?;
        named.and_then(|named| Some(Principal::Token(named.name_of(&offered)?.into()))).ok_or(Rejection::BadToken)
    }
}

fn checked(token: &[u8]) -> Result<Hash> {
    let token = token.trim_ascii();
    // Taking this for "no token" would open a server whose secret failed to load.
    ensure!(!token.is_empty(), "{VARIABLE} is set but empty; give it a value, or unset it");
    ensure!(
        token.iter().all(|byte| matches!(byte, b' '..=b'~')),
        "{VARIABLE} must be printable ASCII, to fit a header"
    );
    if token.len() < SHORTEST_SAFE {
        tracing::warn!("{VARIABLE} is short enough to guess; use {SHORTEST_SAFE} random characters or more");
    }
    Ok(Hash::of(token))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_network_address_needs_a_token_that_can_be_used() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::open(Some(folder.path())).unwrap();
        let start =
            |token| Bearer::with(&home, "0.0.0.0:80".parse().unwrap(), token).map(|bearer| bearer.is_required());
        assert!(start(None).is_err());
        assert!(start(Some(Hash::of(b"x"))).unwrap());
        Tokens::change(&home, |stored| stored.create("a")).unwrap();
        assert!(start(None).unwrap());
        Tokens::change(&home, |stored| Ok(stored.tokens.remove("a"))).unwrap();
        assert!(start(None).is_err());
    }
}
