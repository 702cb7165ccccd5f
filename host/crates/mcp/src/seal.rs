//! The state that a 2026-07-28 client carries from one round of a request to the next.
//!
//! It is signed with a key in the home or the shared store, so any server that has that can take the next round.

use std::time::Duration;

use anyhow::{Context, Result};
use rmcp::ErrorData;
use rmcp::model::{RequestStateCodec, RequestStateError, SealOptions};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::shared_file::{Files, SharedFile};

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

#[derive(Clone, Serialize, Deserialize)]
pub struct KeyFile {
    version: u32,
    #[serde(default)]
    key: String,
}

impl SharedFile for KeyFile {
    const NAME: &str = "request-state-key.json";
    const VERSION: u32 = 1;
    const ADVICE: &str = "delete it, which only ends the questions now waiting for answers";
}

impl Seal {
    /// `request` is everything that must be the same in each round.
    pub async fn new(files: Files, mut request: Value) -> Result<Self, ErrorData> {
        let codec = codec(&files).await.map_err(|error| {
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
async fn codec(files: &Files) -> Result<RequestStateCodec> {
    let key = match files.load().await? {
        Some(KeyFile { key, .. }) => key,
        // Of servers that race to make one, the first wins.
        None => files.change(|found| found.map_or_else(new_key, Ok).map(|file| (file.clone(), file.key))).await?,
    };
    let codec = hex::decode(key).ok().and_then(|key| RequestStateCodec::try_new(key).ok());
    codec.with_context(|| format!("{} is damaged; {}", files.path::<KeyFile>().display(), KeyFile::ADVICE))
}

fn new_key() -> Result<KeyFile> {
    let mut key = [0; RequestStateCodec::MIN_KEY_LENGTH];
    getrandom::fill(&mut key).ok().context("the system has no source of randomness")?;
    Ok(KeyFile { version: KeyFile::VERSION, key: hex::encode(key) })
}
