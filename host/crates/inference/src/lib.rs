//! Turns text into a vector with a BERT model, laid out as sentence-transformers publishes one.
//!
//! The arithmetic is RTen's SIMD kernels. This is a crate of its own so that a development build can optimise it.
#![deny(missing_docs)]

mod bert;
mod linear;
mod threads;
mod weights;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use rayon::prelude::*;
use serde::Deserialize;
use tokenizers::{Tokenizer, TruncationParams};

use self::bert::Bert;
pub use self::threads::Threads;
use self::weights::Weights;

const CONFIG: &str = "config.json";
const TOKENIZER: &str = "tokenizer.json";
const WEIGHTS: &str = "model.safetensors";

/// What a model's folder must hold.
pub const REQUIRED_FILES: [&str; 3] = [CONFIG, TOKENIZER, WEIGHTS];
/// Without this file, a text's vector is the mean of its tokens' vectors.
pub const POOLING_FILE: &str = "1_Pooling/config.json";

/// Holds a passage with its title. The work of attention grows with the square of this.
const MAX_TOKENS: usize = 320;

/// A model in memory.
pub struct Encoder {
    tokenizer: Tokenizer,
    bert: Bert,
    pooling: Pooling,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Pooling {
    pooling_mode_cls_token: bool,
}

impl Encoder {
    /// Reads the model in a folder.
    pub fn load(folder: &Path) -> Result<Self> {
        let read = |name| fs::read(folder.join(name)).with_context(|| format!("cannot read {name}"));
        let config: bert::Config = serde_json::from_slice(&read(CONFIG)?)
            .with_context(|| format!("{CONFIG} does not describe a BERT model"))?;
        let pooling = match read(POOLING_FILE) {
            Ok(json) => serde_json::from_slice(&json).with_context(|| format!("{POOLING_FILE} is not valid"))?,
            Err(_) => Pooling::default(),
        };
        let bert = Bert::load(&config, &Weights::parse(&read(WEIGHTS)?)?)?;

        let invalid = |error| anyhow!("{TOKENIZER} is not valid: {error}");
        let mut tokenizer = Tokenizer::from_bytes(read(TOKENIZER)?).map_err(invalid)?;
        let max_length = MAX_TOKENS.min(config.max_position_embeddings);
        tokenizer.with_padding(None);
        tokenizer.with_truncation(Some(TruncationParams { max_length, ..Default::default() })).map_err(invalid)?;
        Ok(Self { tokenizer, bert, pooling })
    }

    /// One vector for each text. Each is embedded alone, so that none is padded or depends on the others.
    pub fn embed(&self, texts: &[String], threads: &Threads) -> Result<Vec<Vec<f32>>> {
        threads.0.install(|| texts.par_iter().map(|text| self.embed_one(text)).collect())
    }

    fn embed_one(&self, text: &str) -> Result<Vec<f32>> {
        let tokens =
            self.tokenizer.encode_fast(text, true).map_err(|error| anyhow!("cannot tokenize a text: {error}"))?;
        let (states, width) = (self.bert.forward(tokens.get_ids())?, self.bert.width);
        let pooled = if self.pooling.pooling_mode_cls_token { 1 } else { tokens.len() };
        let mut mean = vec![0.0; width];
        for state in states.chunks(width).take(pooled) {
            mean.iter_mut().zip(state).for_each(|(mean, value)| *mean += value / pooled as f32);
        }
        Ok(mean)
    }
}
