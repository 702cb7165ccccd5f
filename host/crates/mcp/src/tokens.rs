//! Named bearer tokens for the HTTP server. Only their hashes are stored.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use toolcrib_model::Scope;

use crate::shared_file::{Files, SharedFile};

/// Lets people and secret scanners tell what a stray token is.
const PREFIX: &str = "toolcrib_";

/// The contents of `data/tokens.json`.
#[derive(Serialize, Deserialize)]
pub struct Tokens {
    version: u32,
    pub tokens: BTreeMap<String, Token>,
}

#[derive(Serialize, Deserialize)]
pub struct Token {
    pub sha256: Hash,
    pub created: String,
    #[serde(flatten)]
    pub scope: Scope,
    /// In RFC 3339.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<String>,
}

impl Token {
    /// A time that cannot be read has passed.
    pub fn expiry(&self) -> Option<Timestamp> {
        self.expires.as_ref().map(|time| time.parse().unwrap_or(Timestamp::MIN))
    }
}

impl SharedFile for Tokens {
    const NAME: &str = "tokens.json";
    /// Version 2 adds limits, which an earlier release must not ignore. Without any, the file stays version 1.
    const VERSION: u32 = 2;
    const ADVICE: &str = "restore it, or delete it and create the tokens again";
}

/// A token is too random to guess from its hash, so the hash need be neither slow nor salted.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hash(String);

impl Hash {
    pub fn of(token: &[u8]) -> Self {
        Self(hex::encode(Sha256::digest(token)))
    }
}

impl PartialEq for Hash {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_bytes().ct_eq(other.0.as_bytes()).into()
    }
}

impl Tokens {
    /// Stores a change. There is no file until the first, which differs from all tokens having been revoked.
    pub async fn change<T>(files: &Files, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let changed = |stored: Option<Self>| {
            let mut stored = stored.unwrap_or(Self { version: 1, tokens: BTreeMap::new() });
            let outcome = change(&mut stored)?;
            let has_limits = stored.tokens.values().any(|token| token.scope.is_limited() || token.expires.is_some());
            Ok((Self { version: if has_limits { Self::VERSION } else { 1 }, ..stored }, outcome))
        };
        files.change(changed).await
    }

    /// Adds a token, and returns its only copy.
    pub fn create(&mut self, name: &str, scope: Scope, expires: Option<Timestamp>) -> Result<String> {
        ensure!(!self.tokens.contains_key(name), "there is a token named `{name}`; revoke it, or choose another name");
        let mut random = [0; 32];
        getrandom::fill(&mut random).ok().context("the system has no source of randomness")?;
        let token = format!("{PREFIX}{}", hex::encode(random));
        let (created, expires) = (format!("{:.0}", Timestamp::now()), expires.map(|time| format!("{time:.0}")));
        self.tokens.insert(name.to_owned(), Token { sha256: Hash::of(token.as_bytes()), created, scope, expires });
        Ok(token)
    }

    pub fn take(self, hash: &Hash) -> Option<(String, Token)> {
        self.tokens.into_iter().find(|(_, token)| token.sha256 == *hash)
    }
}
