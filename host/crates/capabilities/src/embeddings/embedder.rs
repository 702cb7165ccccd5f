//! Embeds texts with a selected model, and keeps a local one in memory from its first use.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use toolcrib_inference::{Encoder, Threads};
use toolcrib_model::Home;

use super::{LocalModel, Provider, Purpose, Selection};
use crate::network::Network;

/// More than a small model reads, and within the limits of hosted ones.
const MAX_TEXT_BYTES: usize = 8 << 10;

/// A search waits for its query, and can go on without it. Ollama loads a model within this time.
const QUERY_TIMEOUT: Duration = Duration::from_secs(5);
const PASSAGES_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Copy)]
pub enum Priority {
    Foreground,
    Background,
}

pub struct Embedder {
    pub home: Home,
    pub network: Arc<Network>,
    pub cache: Arc<ModelCache>,
}

/// The last local model that was used. A server has one, which outlives changes to its config.
#[derive(Default)]
pub struct ModelCache(Mutex<Option<Arc<Loaded>>>);

struct Loaded {
    model: LocalModel,
    encoder: Encoder,
    /// Each kind of work has its own threads, so that a query never queues behind passages.
    query: Threads,
    foreground: Threads,
    background: Threads,
}

impl ModelCache {
    fn get(&self, model: &LocalModel) -> Result<Arc<Loaded>> {
        let mut cached = self.0.lock();
        cached.take_if(|loaded| loaded.model != *model);
        if let Some(loaded) = &*cached {
            return Ok(Arc::clone(loaded));
        }
        model.verify()?;
        let loaded = Loaded {
            model: model.clone(),
            encoder: Encoder::load(&model.folder).with_context(|| format!("cannot load {}", model.folder.display()))?,
            query: Threads::single()?,
            foreground: Threads::foreground()?,
            background: Threads::background()?,
        };
        Ok(Arc::clone(cached.insert(Arc::new(loaded))))
    }
}

impl Embedder {
    /// One vector of length 1 for each text. A local model blocks the thread.
    pub async fn embed(
        &self,
        selection: &Selection,
        texts: &[String],
        purpose: Purpose,
        priority: Priority,
    ) -> Result<Vec<Vec<f32>>> {
        let (prefix, timeout) = match purpose {
            Purpose::Query => (&selection.prefixes.query, QUERY_TIMEOUT),
            Purpose::Passage => (&selection.prefixes.passage, PASSAGES_TIMEOUT),
        };
        let prepare = |text: &String| format!("{prefix}{}", &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]);
        let texts: Vec<_> = texts.iter().map(prepare).collect();
        let mut vectors = match &selection.provider {
            Provider::Endpoint(endpoint) => endpoint.embed(self, &texts, timeout).await?,
            Provider::Local(model) => {
                let loaded = self.cache.get(model)?;
                let threads = match priority {
                    Priority::Background => &loaded.background,
                    Priority::Foreground if texts.len() == 1 => &loaded.query,
                    Priority::Foreground => &loaded.foreground,
                };
                loaded.encoder.embed(&texts, threads)?
            }
        };
        let dimensions = selection.calibration.dimensions.or(vectors.first().map(Vec::len)).unwrap_or_default();
        for vector in &mut vectors {
            ensure!(vector.len() == dimensions, "the model gave {} dimensions in place of {dimensions}", vector.len());
            let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
            ensure!(length.is_finite() && dimensions > 0, "the model gave a vector that is not valid");
            vector.iter_mut().for_each(|value| *value /= length.max(f32::MIN_POSITIVE));
        }
        Ok(vectors)
    }
}
