//! The `embeddings` grant: turning text into vectors with the operator's model.

pub mod calibration;
mod embedder;
mod endpoint;
mod selection;

use std::sync::Arc;

use toolcrib_model::{Cause, ComponentConfig, Form, GrantKey};
use toolcrib_sandbox::{Grant, State};
use wasmtime::component::Linker;

pub use self::embedder::{Embedder, ModelCache, Priority};
pub use self::endpoint::Endpoint;
pub use self::selection::{LocalModel, Prefixes, Provider, Selection, hash_file};
pub use self::toolcrib::embeddings::embeddings::Purpose;
use self::toolcrib::embeddings::embeddings::{self as wit, Model};
use crate::capability::{Capability, GrantContext, GrantError, Has, View, view};
use crate::store::SharedStore;

wasmtime::component::bindgen!({
    path: "../../../wit/embeddings",
    imports: { "toolcrib:embeddings/embeddings.embed": async },
});

pub const EMBEDDINGS: &GrantKey = &GrantKey {
    meaning: |_, _| "the model of `toolcrib model use`; if that is an endpoint, its texts are sent there".into(),
    ..GrantKey::new("embeddings", Form::Switch, "Use of the embedding model")
};

/// Bounds the memory of one request, which no guest limit counts.
const MAX_TEXTS: usize = 64;

/// The model cannot be interrupted, so a call's deadline is checked after this many texts.
const TEXTS_BETWEEN_CHECKS: usize = 16;

#[derive(Default)]
pub struct Embeddings(Option<Embedder>, Option<Arc<SharedStore>>);

impl Capability for Embeddings {
    const KEYS: &[&GrantKey] = &[EMBEDDINGS];
    type State = ();

    fn resolve(component: &str, table: &ComponentConfig, context: &GrantContext) -> Result<Self, GrantError> {
        let embedder = table.entries(EMBEDDINGS).next().map(|_| Embedder {
            home: context.home.clone(),
            network: Arc::clone(&context.network),
            cache: Arc::clone(&context.models),
        });
        Ok(Self(embedder, context.store.clone().filter(|_| context.standard.contains(&component))))
    }

    fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
        wit::add_to_linker::<_, Has<Self>>(linker, view)
    }
}

impl Grant for Embeddings {
    fn summary(&self) -> Vec<String> {
        self.0.iter().map(|_| "embeddings".into()).collect()
    }

    fn may_block(&self) -> bool {
        self.0.is_some()
    }
}

impl wit::Host for View<'_, Embeddings> {
    fn current_model(&mut self) -> Result<Option<Model>, String> {
        let Some(embedder) = &self.grant.0 else { return Ok(None) };
        let selection = Selection::load(&embedder.home).map_err(|error| format!("{error:#}"))?;
        Ok(selection.map(|selection| {
            let id = selection.id();
            let calibration::Calibration { unrelated, related, centre, multilingual, .. } = selection.calibration;
            Model { id, unrelated, related, centre, multilingual }
        }))
    }

    async fn embed(&mut self, model_id: String, texts: Vec<String>, purpose: Purpose) -> Result<Vec<Vec<f32>>, String> {
        let embedder = self.grant.0.as_ref().ok_or_else(|| self.call.deny(EMBEDDINGS, "embeddings"))?;
        if texts.len() > MAX_TEXTS {
            return Err(format!("at most {MAX_TEXTS} texts can be embedded at once"));
        }
        let selection = Selection::load(&embedder.home).map_err(|error| format!("{error:#}"))?;
        let selection = selection.filter(|selection| selection.id() == model_id).ok_or("the model has been changed")?;
        let priority = if self.call.request.background { Priority::Background } else { Priority::Foreground };
        let mut vectors = Vec::new();
        for texts in texts.chunks(TEXTS_BETWEEN_CHECKS) {
            self.call.check_running().map_err(|error| error.to_string())?;
            let embed = async {
                let embedded = match self.grant.1.as_deref().filter(|_| purpose == Purpose::Passage) {
                    Some(store) => embed_once(store, embedder, &selection, texts, priority).await,
                    None => embedder.embed(&selection, texts, purpose, priority).await,
                };
                embedded.map_err(|error| Cause::ToolError.saying(format!("{error:#}")))
            };
            vectors.extend(self.call.bounded(embed).await.map_err(|failure| failure.message)?);
        }
        Ok(vectors)
    }
}

/// Embeds only the passages that no server which shares the store has embedded.
async fn embed_once(
    store: &SharedStore,
    embedder: &Embedder,
    selection: &Selection,
    texts: &[String],
    priority: Priority,
) -> anyhow::Result<Vec<Vec<f32>>> {
    let model = selection.id();
    let known = store.vectors(&model, texts).await?;
    let missing: Vec<_> =
        texts.iter().zip(&known).filter(|(_, known)| known.is_none()).map(|(text, _)| text.clone()).collect();
    let mut made = Vec::new();
    if !missing.is_empty() {
        made = embedder.embed(selection, &missing, Purpose::Passage, priority).await?;
        store.add_vectors(&model, &missing, &made).await?;
    }
    let mut made = made.into_iter();
    Ok(known.into_iter().filter_map(|known| known.or_else(|| made.next())).collect())
}
