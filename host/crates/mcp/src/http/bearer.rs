//! Checks bearer tokens, and ends what is open for one that is revoked or has expired.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};
use http::HeaderMap;
use http::header::AUTHORIZATION;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use toolcrib_model::{Config, OauthConfig, Principal, Scope};

use super::Address;
use super::oauth::Verifier;
use super::rejection::Rejection;
use crate::Files;
use crate::tokens::{Hash, Tokens};

/// Also the name under which the audit trail records its use.
const VARIABLE: &str = "TOOLCRIB_TOKEN";

/// Guesses are not rate-limited, so anything shorter gets a warning.
const SHORTEST_SAFE: usize = 16;

/// Who sent a request, and what they may use.
#[derive(Clone, Default)]
pub struct Identity {
    pub principal: Principal,
    pub scope: Option<Arc<Scope>>,
    expires: Option<Timestamp>,
    /// Fires when whatever admitted it no longer would.
    revoked: Option<CancellationToken>,
}

impl Identity {
    pub fn new(principal: Principal, scope: Scope, expires: Option<Timestamp>) -> Result<Self, Rejection> {
        if expires.is_some_and(|time| time <= Timestamp::now()) {
            return Err(Rejection::Expired);
        }
        scope.check().map_err(|_| Rejection::BadToken)?;
        Ok(Self { principal, scope: scope.is_limited().then(|| Arc::new(scope)), expires, revoked: None })
    }

    /// Fires when `abort` does, or when the token is revoked. For a `stream`, which could last for ever, also when it expires.
    pub fn until_gone(&self, abort: &CancellationToken, stream: bool) -> CancellationToken {
        let gone = self.revoked.as_ref().unwrap_or(abort).child_token();
        if let Some(expires) = self.expires.filter(|_| stream) {
            let (left, gone) = (expires.duration_since(Timestamp::now()).try_into().unwrap_or_default(), gone.clone());
            tokio::spawn(async move { tokio::time::timeout(left, gone.cancelled()).await.map_err(|_| gone.cancel()) });
        }
        gone
    }
}

pub struct Bearer {
    files: Files,
    from_environment: Option<Hash>,
    /// Never unset, so that losing the token file or the `[oauth]` table cannot open a running server.
    required: AtomicBool,
    verifier: Verifier,
    /// For each named token that has been used, what ends its calls and streams.
    in_use: Mutex<HashMap<Arc<str>, (Hash, CancellationToken)>>,
    /// The same for all who have signed in, with the table that admitted them.
    signed_in: Mutex<Option<(OauthConfig, CancellationToken)>>,
}

impl Bearer {
    pub async fn new(files: Files, config: &Config, address: Address) -> Result<Self> {
        let from_environment = std::env::var_os(VARIABLE).map(|token| checked(token.as_encoded_bytes())).transpose()?;
        Self::with(files, config, address, from_environment).await
    }

    async fn with(files: Files, config: &Config, address: Address, from_environment: Option<Hash>) -> Result<Self> {
        // A shared store's tokens may be made later or elsewhere, and a server starts even while it is down.
        let named = if files.store.is_none() { files.load::<Tokens>().await? } else { None };
        let from_elsewhere = from_environment.is_some() || config.oauth.is_some() || files.store.is_some();
        let required = from_elsewhere || named.is_some();
        let usable = from_elsewhere || named.is_some_and(|named| !named.tokens.is_empty());
        ensure!(
            usable || address.is_loopback(),
            "{} is not loopback, so serving there needs a bearer token. \
             Run `toolcrib token create NAME` or set {VARIABLE}; or give `--http` a bare port",
            address.0
        );
        if required && !usable {
            tracing::warn!("every token has been revoked: clients are refused until `toolcrib token create NAME`");
        }
        let (verifier, in_use, signed_in) = Default::default();
        Ok(Self { files, from_environment, required: required.into(), verifier, in_use, signed_in })
    }

    /// Whether tokens can be revoked on another machine, which tells this one nothing.
    pub fn must_be_polled(&self) -> bool {
        self.files.store.is_some()
    }

    /// Ends whatever is still open for tokens that are gone, and returns their principals.
    pub async fn end_revoked(&self, config: &Config) -> Vec<Principal> {
        let changed = self.signed_in.lock().take_if(|(admitted_by, _)| config.oauth.as_ref() != Some(admitted_by));
        changed.iter().for_each(|(_, open)| open.cancel());
        // Those from before the file is read, since one that is made meanwhile would seem to be gone.
        let used: Vec<_> =
            self.in_use.lock().iter().map(|(name, (hash, _))| (Arc::clone(name), hash.clone())).collect();
        if used.is_empty() {
            return Vec::new();
        }
        let Ok(stored) = self.files.load::<Tokens>().await else { return Vec::new() };
        let is_stored = |name: &str, hash: &Hash| {
            stored.as_ref().and_then(|it| it.tokens.get(name)).is_some_and(|it| it.sha256 == *hash)
        };
        let is_gone = |name: &Arc<str>, (hash, _): &mut (Hash, _)| {
            !is_stored(name, hash) && used.contains(&(Arc::clone(name), hash.clone()))
        };
        let mut in_use = self.in_use.lock();
        in_use
            .extract_if(is_gone)
            .inspect(|(_, (_, open))| open.cancel())
            .map(|(name, _)| Principal::Token(name))
            .collect()
    }

    pub fn is_required(&self) -> bool {
        self.required.load(Ordering::Relaxed)
    }

    /// What the identity has open ends when `abort` fires, at the latest.
    pub async fn check(
        &self,
        headers: &HeaderMap,
        config: &Config,
        abort: &CancellationToken,
    ) -> Result<Identity, Rejection> {
        let offered = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let offered =
            offered.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
        let hash = offered.map(|token| Hash::of(token.as_bytes()));
        if hash.is_some() && hash == self.from_environment {
            return Ok(Identity { principal: Principal::Token(VARIABLE.into()), ..Identity::default() });
        }
        self.required.fetch_or(config.oauth.is_some(), Ordering::Relaxed);
        // A JWT has dots, and a named token has none.
        if let (Some(oauth), Some(token)) = (&config.oauth, offered.filter(|token| token.contains('.'))) {
            let identity = Box::pin(self.verifier.check(token, oauth, config)).await?;
            let open = self.signed_in.lock().get_or_insert_with(|| (oauth.clone(), abort.child_token())).1.clone();
            return Ok(Identity { revoked: Some(open), ..identity });
        } else if offered.is_none() && self.is_required() {
            return Err(Rejection::NoToken);
        }

        // Read for each request: it is small, and a revocation then holds as soon as its command returns.
        let named = self.files.load::<Tokens>().await.map_err(|error| {
            tracing::error!("{error:#}");
            Rejection::TokensUnreadable
        })?;
        self.required.fetch_or(named.is_some(), Ordering::Relaxed);
        if !self.is_required() {
            return Ok(Identity::default());
        }
        let hash = hash.ok_or(Rejection::NoToken)?;
        let (name, token) = named.and_then(|named| named.take(&hash)).ok_or(Rejection::BadToken)?;
        let (name, expires, mut in_use) = (Arc::<str>::from(name), token.expiry(), self.in_use.lock());
        let (known, open) = in_use.entry(Arc::clone(&name)).or_insert_with(|| (hash.clone(), abort.child_token()));
        if *known != hash {
            // The name has been given to a new token.
            std::mem::replace(open, abort.child_token()).cancel();
            *known = hash;
        }
        Ok(Identity { revoked: Some(open.clone()), ..Identity::new(Principal::Token(name), token.scope, expires)? })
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
    use toolcrib_model::Home;

    use super::*;

    #[tokio::test]
    async fn a_network_address_needs_a_token_that_can_be_used() {
        let folder = tempfile::tempdir().unwrap();
        let files = Files { home: Home::open(Some(folder.path())).unwrap(), store: None };
        let start = async |token| {
            let started = Bearer::with(files.clone(), &Config::default(), "0.0.0.0:80".parse().unwrap(), token).await;
            started.map(|bearer| bearer.is_required())
        };
        assert!(start(None).await.is_err());
        assert!(start(Some(Hash::of(b"x"))).await.unwrap());
        Tokens::change(&files, |stored| stored.create("a", Scope::default(), None)).await.unwrap();
        assert!(start(None).await.unwrap());
        Tokens::change(&files, |stored| Ok(stored.tokens.remove("a"))).await.unwrap();
        assert!(start(None).await.is_err());
    }
}
