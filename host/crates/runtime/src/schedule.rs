//! Which thread a call runs on.
//!
//! Handing work to another thread costs more than a whole sandbox does, so a call starts on the
//! thread that read the request. If it is still running at the next tick, or waits for anything,
//! it moves to a thread of its own. One that could block in the operating system starts there.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::task::Poll;

use futures::FutureExt;
use tokio::runtime::Handle;
use toolcrib_model::{Cause, Failure};
use toolcrib_sandbox::Call;

/// Runs `work` until it ends, or until the call's deadline or cancellation.
pub async fn run<T: Send + 'static>(
    call: &Arc<Call>,
    work: impl Future<Output = Result<T, Failure>> + Send + 'static,
) -> Result<T, Failure> {
    let mut work = Box::pin(catch_panics(work));
    if call.request.depth > 0 {
        // Its parent has a thread already, and is waiting on it.
        return call.bounded(work).await;
    }
    if !call.grants.all.iter().any(|grant| grant.may_block())
        && let Poll::Ready(outcome) = futures::poll!(&mut work)
    {
        return outcome;
    }

    let _stop_when_abandoned = call.stop.drop_guard_ref();
    let (runtime, running) = (Handle::current(), Arc::clone(call));
    let thread = tokio::task::spawn_blocking(move || {
        #[cfg(target_os = "linux")]
        if running.request.principal != toolcrib_model::Principal::Local {
            give_way_to_requests();
        }
        runtime.block_on(async {
            let outcome = running.stop.run_until_cancelled(&mut work).await;
            // One more turn lets a nested call see that it was stopped, and be audited.
            outcome.or_else(|| work.now_or_never()).unwrap_or_else(|| Err(running.interruption()))
        })
    });
    // The reply does not wait for the thread, which may be stuck in a system call.
    call.bounded(async { thread.await.unwrap_or_else(|_| Err(host_fault())) }).await
}

/// Puts this thread's priority below the main thread's. On a team's server, one principal's long calls would otherwise
/// take the processor from the threads that answer everybody. Only Linux gives each thread a niceness.
#[cfg(target_os = "linux")]
fn give_way_to_requests() {
    use rustix::process::{getpid, getpriority_process, setpriority_process};

    const NICENESS: i32 = 7;
    // Not relative to this thread's own, which an earlier call or the thread that started it may have lowered.
    let _ = getpriority_process(Some(getpid())).and_then(|main| setpriority_process(None, main + NICENESS));
}

/// Turns a panic in the host into a failure of that one call.
pub async fn catch_panics<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|_| Err(host_fault()))
}

fn host_fault() -> Failure {
    Cause::Unavailable.saying("toolcrib itself failed while running the tool. The server's log has the details.")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::admission::tests::call;

    #[tokio::test]
    async fn the_deadline_does_not_wait_for_a_thread_that_is_stuck() {
        let (_release, stuck) = std::sync::mpsc::channel::<()>();
        let work = async move {
            tokio::task::yield_now().await;
            Ok(stuck.recv())
        };
        assert_eq!(run(&call(20), work).await.unwrap_err().cause, Cause::TimedOut);
    }

    #[tokio::test]
    async fn cancelling_a_request_drops_its_work() {
        let (call, (held, dropped)) = (call(60_000), tokio::sync::oneshot::channel::<()>());
        let cancel = call.request.cancel.clone();
        let work = async move {
            let _held = (held, cancel.cancel());
            std::future::pending::<Result<(), Failure>>().await
        };
        assert_eq!(run(&call, work).await.unwrap_err().cause, Cause::Cancelled);
        assert!(dropped.await.is_err());
    }

    #[tokio::test]
    async fn a_panic_fails_its_own_call_alone() {
        assert_eq!(run::<()>(&call(60_000), async { panic!() }).await.unwrap_err().cause, Cause::Unavailable);
    }
}
