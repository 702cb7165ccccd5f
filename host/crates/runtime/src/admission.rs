//! How many calls run at once, and how many may wait. Limits on one call multiply by this.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use toolcrib_model::{Cause, Failure, Gauge, Limits, Share, Size};
use toolcrib_sandbox::{Call, MAX_DEPTH};

use crate::lanes::Lanes;

/// Clients' calls running in the whole server.
pub const MAX_RUNNING: u32 = 64;

/// A nested call uses its parent's place in the server, since waiting for one of its own could deadlock.
pub const MAX_INSTANCES: u32 = MAX_RUNNING * (1 + MAX_DEPTH);

/// Large arguments being checked at once for one component. Parsed, they take many times their size.
const MAX_CHECKING: usize = 2;

/// A queue holds as many bytes of arguments as one call may have of memory, and at least two of the largest requests.
const SMALLEST_QUEUE: usize = 32 << 20;

/// One component's share.
pub struct CallQueue {
    /// Its instances, whoever called. Taken last, so that no holder is waiting to start.
    running: Arc<Semaphore>,
    /// Clients' calls at the head of its queue. Only these may take a place in the whole server.
    leading: Arc<Semaphore>,
    /// Clients' calls, running and waiting together.
    present: Arc<Semaphore>,
    /// The bytes of their arguments.
    queued: Gauge,
    pub checking: Semaphore,
    pub lanes: Lanes,
    sizes: (usize, usize),
}

/// A place in a component's queue.
pub struct QueueSlot {
    _place: OwnedSemaphorePermit,
    _bytes: Share,
}

/// The right to run.
pub struct Admission {
    _running: OwnedSemaphorePermit,
    _for_a_client: Option<(QueueSlot, OwnedSemaphorePermit, OwnedSemaphorePermit)>,
}

impl CallQueue {
    pub fn new(limits: &Limits) -> Self {
        Self {
            running: Arc::new(Semaphore::new(limits.concurrency)),
            leading: Arc::new(Semaphore::new(limits.concurrency)),
            present: Arc::new(Semaphore::new(limits.concurrency + limits.queue)),
            queued: Gauge::default(),
            checking: Semaphore::new(MAX_CHECKING),
            lanes: Lanes::new(limits.concurrency, limits.concurrency + limits.queue),
            sizes: (limits.concurrency, limits.queue),
        }
    }

    pub fn enforces(&self, limits: &Limits) -> bool {
        self.sizes == (limits.concurrency, limits.queue)
    }

    /// Refuses at once when the queue is full, of calls or of their arguments' `bytes`.
    pub fn join(&self, bytes: usize, limits: &Limits) -> Result<QueueSlot, Failure> {
        let busy = |reason: String| Cause::Busy.saying(format!("The tool is busy: {reason}. Try again shortly."));
        let ((running, waiting), room) = (self.sizes, limits.memory.bytes().max(SMALLEST_QUEUE));
        let place = Arc::clone(&self.present).try_acquire_owned();
        let _place =
            place.map_err(|_| busy(format!("{running} calls are running and its queue of {waiting} is full")))?;
        let mut _bytes = self.queued.share();
        if !_bytes.grow(bytes, room) {
            return Err(busy(format!("the arguments of the calls in its queue have reached {}", Size(room as u64))));
        }
        Ok(QueueSlot { _place, _bytes })
    }

    /// Waits for a place in the component, and for one of `server`.
    pub async fn admit(&self, server: &Arc<Semaphore>, slot: QueueSlot, call: &Call) -> Result<Admission, Failure> {
        let wait = async {
            let leading = acquire(&self.leading).await;
            if let Some(backlog) = &call.request.backlog {
                backlog.until_there_is_room().await;
            }
            let places = (slot, leading, acquire(server).await);
            Ok(Admission { _running: acquire(&self.running).await, _for_a_client: Some(places) })
        };
        call.bounded(wait).await.map_err(in_the_queue)
    }

    /// Needs no slot: each client's call has at most one nested call waiting.
    pub async fn admit_nested(&self, call: &Call) -> Result<Admission, Failure> {
        let wait = async { Ok(Admission { _running: acquire(&self.running).await, _for_a_client: None }) };
        call.bounded(wait).await.map_err(in_the_queue)
    }
}

async fn acquire(places: &Arc<Semaphore>) -> OwnedSemaphorePermit {
    Arc::clone(places).acquire_owned().await.expect("it is never closed")
}

pub fn in_the_queue(failure: Failure) -> Failure {
    match failure.cause {
        Cause::TimedOut => Cause::TimedOut
            .saying("The call timed out in the queue, behind other calls, and did not run. Try again shortly."),
        _ => failure,
    }
}

#[cfg(test)]
pub mod tests {
    use std::time::Duration;

    use futures::FutureExt;
    use toolcrib_model::Timeout;
    use toolcrib_sandbox::Request;

    use super::*;

    pub fn call(milliseconds: u64) -> Arc<Call> {
        let limits = Limits { timeout: Timeout(Duration::from_millis(milliseconds)), ..Limits::default() };
        Call::new("a".into(), toolcrib_capabilities::no_grants(limits).into(), Request::default(), None)
    }

    fn join(queue: &CallQueue) -> Result<QueueSlot, Failure> {
        queue.join(0, &Limits::default())
    }

    #[test]
    fn a_queue_is_bounded_in_bytes() {
        let (limits, queue) =
            (Limits { memory: Size(64 << 20), ..Limits::default() }, CallQueue::new(&Limits::default()));
        let first = queue.join(40 << 20, &limits).unwrap();
        assert_eq!(queue.join(40 << 20, &limits).err().unwrap().cause, Cause::Busy);
        drop(first);
        assert!(queue.join(40 << 20, &limits).is_ok());
    }

    /// A queue with one place to run in, which is taken, and one to wait in.
    async fn occupied(server: &Arc<Semaphore>) -> (CallQueue, Admission) {
        let queue = CallQueue::new(&Limits { concurrency: 1, queue: 1, ..Limits::default() });
        let running = queue.admit(server, join(&queue).unwrap(), &call(60_000)).await.unwrap();
        (queue, running)
    }

    #[tokio::test]
    async fn a_full_queue_refuses_at_once_and_a_waiting_call_gets_the_next_place() {
        let (server, next) = (Arc::new(Semaphore::new(8)), call(60_000));
        let (queue, running) = occupied(&server).await;
        let mut waiting = Box::pin(queue.admit(&server, join(&queue).unwrap(), &next));
        assert!((&mut waiting).now_or_never().is_none());
        assert_eq!(server.available_permits(), 7, "a waiting call holds no place in the server");
        assert_eq!(join(&queue).err().unwrap().cause, Cause::Busy);
        drop(running);
        assert!(waiting.await.is_ok());
    }

    #[tokio::test]
    async fn a_call_that_times_out_or_is_cancelled_while_waiting_gives_its_slot_back() {
        let (server, cancelled) = (Arc::new(Semaphore::new(8)), call(60_000));
        let (queue, _running) = occupied(&server).await;
        cancelled.request.cancel.cancel();
        for (call, cause) in [(call(5), Cause::TimedOut), (cancelled, Cause::Cancelled)] {
            assert_eq!(queue.admit(&server, join(&queue).unwrap(), &call).await.err().unwrap().cause, cause);
        }
    }

    #[tokio::test]
    async fn a_full_server_holds_up_a_clients_call_but_not_a_nested_one() {
        let (server, queue) = (Arc::new(Semaphore::new(0)), CallQueue::new(&Limits::default()));
        assert!(queue.admit(&server, join(&queue).unwrap(), &call(60_000)).now_or_never().is_none());
        assert!(queue.admit_nested(&call(60_000)).await.is_ok());
    }
}
