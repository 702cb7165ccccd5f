//! Named bearer tokens for the HTTP server. Only their hashes are stored.

use std::collections::BTreeMap;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use toolcrib_model::{Home, disk, versioned};

const VERSION: u32 = 1;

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
    pub fn path(home: &Home) -> PathBuf {
        home.data().join("tokens.json")
    }

    /// `None` if no token was ever created, which differs from all having been revoked.
    pub fn load(home: &Home) -> Result<Option<Self>> {
        versioned::load(&Self::path(home), VERSION, "restore it, or delete it and create the tokens again")
    }

    /// Stores a change. Others wait their turn, so that none can bring back a revoked token.
    pub fn change<T>(home: &Home, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let path = Self::path(home);
        let unwritable = || format!("cannot write {}", path.display());
        let turn = disk::private_file().write(true).open(path.with_extension("lock")).with_context(unwritable)?;
        turn.lock().with_context(unwritable)?;
        let mut tokens = Self::load(home)?.unwrap_or(Self { version: VERSION, tokens: BTreeMap::new() });
        let outcome = change(&mut tokens)?;
        versioned::save(&path, &tokens).map(|()| outcome)
    }

    /// Adds a token, and returns its only copy.
    pub fn create(&mut self, name: &str) -> Result<String> {
        ensure!(!self.tokens.contains_key(name), "there is a token named `{name}`; revoke it, or choose another name");
        let mut random = [0; 32];
        getrandom::fill(&mut random).ok().context("the system has no source of randomness")?;
        let token = format!("{PREFIX}{}", hex::encode(random));
        let created = format!("{:.0}", jiff::Timestamp::now());
        self.tokens.insert(name.to_owned(), Token { sha256: Hash::of(token.as_bytes()), created });
        Ok(token)
    }

    pub fn name_of(&self, hash: &Hash) -> Option<&str> {
        self.tokens.iter().find(|(_, token)| token.sha256 == *hash).map(|(name, _)| name.as_str())
    }
}
