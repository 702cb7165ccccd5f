//! Gives vectors to the passages that wait for one.

use std::time::{Duration, Instant};

use toolcrib_sdk::Result;

use crate::background::Deadline;
use crate::bindings::embeddings::{self, Model, Purpose};
use crate::search::vector::Encoded;
use crate::store::Store;

/// Batches start small, so that a slow model or a busy machine commits one within the call's time, and double.
const FIRST_BATCH: u32 = 8;
const MAX_BATCH: u32 = 64;
const QUICK_BATCH: Duration = Duration::from_millis(500);

/// Commits each batch, so that a crash loses at most one.
pub fn embed_waiting(store: &Store, model: &Model, deadline: Deadline) -> Result<()> {
    store.adopt_model(&model.id)?;
    let mut size = FIRST_BATCH;
    while !deadline.has_passed() {
        let (batch, started) = (store.waiting_passages(size)?, Instant::now());
        if batch.is_empty() {
            break;
        }
        let texts: Vec<_> = batch.iter().map(|waiting| waiting.text.clone()).collect();
        let vectors = match embeddings::embed(&model.id, &texts, Purpose::Passage) {
            Ok(vectors) => vectors,
            // A text that an endpoint refuses must not block those behind it.
            Err(reason) => return store.postpone(&batch).and(Err(reason.into())),
        };
        let encoded = vectors.iter().map(|vector| Encoded::of(vector, &model.centre));
        store.save_vectors(&model.id, batch.into_iter().zip(encoded))?;
        if started.elapsed() < QUICK_BATCH {
            size = MAX_BATCH.min(size * 2);
        }
    }
    Ok(())
}
