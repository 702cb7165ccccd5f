//! How many calls run at once, and how many may wait. Limits on one call multiply by this.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

use super::request::DEEPEST;
use crate::failure::{Cause, Failure};
use crate::sandbox::{Call, Limits};

/// Clients' calls running in the whole server.
const MOST_RUNNING: u32 = 64;

/// Nested calls ride on their parent's place among those, since waiting for another could deadlock.
pub const MOST_INSTANCES: u32 = MOST_RUNNING * (1 + DEEPEST);

static RUNNING: Semaphore = Semaphore::const_new(MOST_RUNNING as usize);

/// One component's share.
pub struct Gate {
    /// Its instances, whoever called. Taken last, so that no holder is waiting to start.
    running: Arc<Semaphore>,
    /// Clients' calls at the head of its queue. Only these may take a place in the whole server.
    leading: Arc<Semaphore>,
    /// Clients' calls, running and waiting together.
    present: Arc<Semaphore>,
    sizes: (usize, usize),
}

/// A place in a component's queue.
pub struct Ticket(#[expect(dead_code, reason = "held to be dropped")] OwnedSemaphorePermit);

/// The right to run.
pub struct Admission {
    _running: OwnedSemaphorePermit,
    _for_a_client: Option<(Ticket, OwnedSemaphorePermit, SemaphorePermit<'static>)>,
}

impl Gate {
    pub fn new(limits: &Limits) -> Self {
        Self {
            running: Arc::new(Semaphore::new(limits.concurrency)),
            leading: Arc::new(Semaphore::new(limits.concurrency)),
            present: Arc::new(Semaphore::new(limits.concurrency + limits.queue)),
            sizes: (limits.concurrency, limits.queue),
        }
    }

    pub fn enforces(&self, limits: &Limits) -> bool {
        self.sizes == (limits.concurrency, limits.queue)
    }

    /// Refuses at once when the queue is full.
    pub fn join(&self) -> Result<Ticket, Failure> {
        Arc::clone(&self.present).try_acquire_owned().map(Ticket).map_err(|_| {
            let (running, waiting) = self.sizes;
            Cause::Busy.saying(format!(
                "The tool is busy: {running} calls are running and its queue of {waiting} is full. Try again shortly."
            ))
        })
    }

    pub async fn admit(&self, ticket: Ticket, call: &Call) -> Result<Admission, Failure> {
        let wait = async {
            let leading = acquire(&self.leading).await;
            if let Some(backlog) = &call.request.backlog {
                backlog.until_there_is_room().await;
            }
            let places = (ticket, leading, RUNNING.acquire().await.expect("it is never closed"));
            Ok(Admission { _running: acquire(&self.running).await, _for_a_client: Some(places) })
        };
        call.bounded(wait).await.map_err(in_the_queue)
    }

    /// Needs no ticket: each client's call has at most one nested call waiting.
    pub async fn admit_nested(&self, call: &Call) -> Result<Admission, Failure> {
        let wait = async { Ok(Admission { _running: acquire(&self.running).await, _for_a_client: None }) };
        call.bounded(wait).await.map_err(in_the_queue)
    }
}

async fn acquire(places: &Arc<Semaphore>) -> OwnedSemaphorePermit {
    Arc::clone(places).acquire_owned().await.expect("it is never closed")
}

fn in_the_queue(failure: Failure) -> Failure {
    match failure.cause {
        Cause::TimedOut => Cause::TimedOut
            .saying("The call timed out in the queue, behind other calls, and did not run. Try again shortly."),
        _ => failure,
    }
}
