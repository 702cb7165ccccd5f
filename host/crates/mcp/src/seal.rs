//! The state that a 2026-07-28 client carries from one round of a request to the next.
//!
//! It is signed with a key in the home, so any server on that home can take the next round.

use std::io::{ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use rmcp::ErrorData;
use rmcp::model::{RequestStateCodec, RequestStateError, SealOptions};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toolcrib_model::{Home, versioned};

/// Of the key's file.
const VERSION: u32 = 1;

/// How long a person has to answer, in either protocol version.
pub const ANSWER_TIME: Duration = Duration::from_secs(30 * 60);

#[derive(Default, Serialize, Deserialize)]
pub struct RoundState {
    /// How many times the client has been asked.
    pub rounds: u32,
    pub answers: Map<String, Value>,
    pub state: Option<String>,
}

/// Signs and checks state for one request alone.
pub struct Seal {
    codec: RequestStateCodec,
    request: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct KeyFile {
    version: u32,
    #[serde(default)]
    key: String,
}

impl Seal {
    /// `request` is everything that must be the same in each round.
    pub fn new(home: &Home, mut request: Value) -> Result<Self, ErrorData> {
        let codec = codec(&home.data().join("request-state-key.json")).map_err(|error| {
            tracing::error!("{error:#}");
            ErrorData::internal_error("The server cannot sign or check `requestState`. Its log has the details.", None)
        })?;
        request.sort_all_objects();
        Ok(Self { codec, request: request.to_string().into_bytes() })
    }

    pub fn close(&self, carried: &RoundState) -> String {
        let options = SealOptions::new().associated_data(&self.request).ttl(ANSWER_TIME);
        self.codec.seal_json_with(carried, &options).expect("it is plain data")
    }

    pub fn open(&self, sealed: &str) -> Result<RoundState, ErrorData> {
        self.codec.open_json_with(sealed, &self.request).map_err(|error| {
            let reason = match error {
                RequestStateError::Expired => "has expired",
                _ => "was altered, or belongs to another request",
            };
            ErrorData::invalid_params(format!("The `requestState` {reason}. Make the request again without it."), None)
        })
    }
}

/// Read on each use, so that deleting the file changes the key for every server at once.
fn codec(path: &Path) -> Result<RequestStateCodec> {
    let shown = path.display();
    if !path.exists() {
        create_key(path).with_context(|| format!("cannot write {shown}"))?;
    }
    let advice = "delete it, which only ends the questions now waiting for answers";
    let key = versioned::load(path, VERSION, advice)?.and_then(|KeyFile { key, .. }| hex::decode(key).ok());
    key.and_then(|key| RequestStateCodec::try_new(key).ok()).with_context(|| format!("{shown} is damaged; {advice}"))
}

/// Of servers that race to do this, the first wins.
fn create_key(path: &Path) -> Result<()> {
    let mut key = [0; RequestStateCodec::MIN_KEY_LENGTH];
    getrandom::fill(&mut key).ok().context("the system has no source of randomness")?;
    // A temporary file is private to the user.
    let mut staged = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    staged.write_all(&serde_json::to_vec(&KeyFile { version: VERSION, key: hex::encode(key) })?)?;
    staged.as_file().sync_all()?;
    match staged.persist_noclobber(path) {
        Err(failed) if failed.error.kind() != ErrorKind::AlreadyExists => Err(failed.error.into()),
        _ => Ok(()),
    }
}
