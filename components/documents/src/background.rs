//! The work that no client waits for: mirroring followed folders, indexing and embedding.

use std::time::{Duration, Instant};

use toolcrib_sdk::{Result, context};

use crate::bindings::scheduler::{self, Job, Status};
use crate::bindings::worker::{Guest, Plan};
use crate::bindings::{Worker, embeddings};
use crate::store::Store;
use crate::{embedding, import};

/// Short, so that a changed model or config soon takes effect.
const SHARED_ROUND: Duration = Duration::from_secs(1);
/// Each round begins by listing the folders, which this must dwarf.
const FOLDERS_ROUND: Duration = Duration::from_secs(20);
/// What a search or a list spends on work that the background has not done, as in a server that has just started.
const CATCH_UP: Duration = Duration::from_secs(3);

/// A time to stop at, which is never after the call's own deadline.
#[derive(Clone, Copy)]
pub struct Deadline(Instant);

impl Deadline {
    pub fn of_the_call() -> Self {
        Self(Instant::now() + context::time_left())
    }

    /// Leaves half of the call's time for whatever follows.
    pub fn within(most: Duration) -> Self {
        Self(Instant::now() + most.min(context::time_left() / 2))
    }

    pub fn time_left(self) -> Duration {
        self.0.saturating_duration_since(Instant::now())
    }

    pub fn has_passed(self) -> bool {
        self.time_left().is_zero()
    }
}

impl Guest for Worker {
    fn work(job: Job) -> Result<Plan, String> {
        let round = |store: Store| {
            store.require_index()?;
            if job == Job::Folders { mirror_folders(&store) } else { index_and_embed(&store) }
        };
        Store::open().and_then(round).map_err(|error| error.message().into())
    }
}

fn mirror_folders(store: &Store) -> Result<Plan> {
    let (deadline, mut plan) =
        (Deadline::within(FOLDERS_ROUND), Plan { remaining: 0, watch: Vec::new(), problem: None });
    for folder in store.followed()? {
        match import::mirror(store, &folder, deadline) {
            Ok(complete) => plan.remaining += u64::from(!complete),
            Err(error) => plan.problem = Some(format!("{}: {}", folder.path, error.message())),
        }
        plan.watch.push(folder.path);
    }
    request_embedding(store);
    Ok(plan)
}

fn index_and_embed(store: &Store) -> Result<Plan> {
    let deadline = Deadline::within(SHARED_ROUND);
    store.index_waiting(deadline)?;
    let model = embeddings::current_model()?;
    let embedded = model.as_ref().map_or(Ok(()), |model| embedding::embed_waiting(store, model, deadline));
    let remaining = model.map_or_else(|| store.unindexed_count(), |model| store.pending(&model.id))?;
    Ok(Plan { remaining, watch: Vec::new(), problem: embedded.err().map(|error| error.message().into()) })
}

/// Brings the store up to date for a reader, unless this server's background work is doing that.
/// The error says why results may be stale, and need not stop the reader.
pub fn catch_up(store: &Store) -> Result<()> {
    let status = scheduler::current_status();
    if status == Status::ReadOnly {
        return Ok(());
    }
    store.require_index()?;
    let deadline = Deadline::within(CATCH_UP);
    if status != Status::Watching {
        let followed = store.followed()?;
        if !followed.is_empty() {
            wake(Job::Folders);
        }
        for folder in followed {
            if !import::mirror(store, &folder, deadline)? {
                return Err(format!("The changes in {} are still being read.", folder.path).into());
            }
        }
    }
    if store.unindexed_count()? > 0 {
        wake(Job::Shared);
        // One batch, so that a store used only from the command line gets there too.
        store.index_batch()?;
    }
    Ok(())
}

/// Call it after a write. A failure costs only time, since the next search asks again.
pub fn request_embedding(store: &Store) {
    if let Ok(Some(model)) = embeddings::current_model()
        && store.has_pending(&model.id).unwrap_or(false)
    {
        wake(Job::Shared);
    }
}

pub fn wake(job: Job) {
    if matches!(scheduler::current_status(), Status::Watching | Status::Idle)
        && let Err(reason) = scheduler::wake(job)
    {
        context::log(context::Level::Warning, &reason);
    }
}

pub fn is_read_only() -> bool {
    scheduler::current_status() == Status::ReadOnly
}
