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

use crate::failure::{Cause, Failure};
use crate::sandbox::Call;

/// Runs `work` until it ends, or until the call's deadline or cancellation.
pub async fn run<T: Send + 'static>(
    call: &Arc<Call>,
    work: impl Future<Output = Result<T, Failure>> + Send + 'static,
) -> Result<T, Failure> {
    let mut work = Box::pin(surviving_panics(work));
    if call.request.depth > 0 {
        // Its parent has a thread already, and is waiting on it.
        return call.bounded(work).await;
    }
    if !call.grants.may_block()
        && let Poll::Ready(outcome) = futures::poll!(&mut work)
    {
        return outcome;
    }

    let _stop_when_abandoned = call.stop.drop_guard_ref();
    let (runtime, running) = (Handle::current(), Arc::clone(call));
    let thread = tokio::task::spawn_blocking(move || {
        runtime.block_on(async {
            let outcome = running.stop.run_until_cancelled(&mut work).await;
            // One more turn lets a nested call see that it was stopped, and be audited.
            outcome.or_else(|| work.now_or_never()).unwrap_or_else(|| Err(running.interruption()))
        })
    });
    // The reply does not wait for the thread, which may be stuck in a system call.
    call.bounded(async { thread.await.unwrap_or_else(|_| Err(host_fault())) }).await
}

/// Turns a panic in the host into a failure of that one call.
pub async fn surviving_panics<T>(work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|_| Err(host_fault()))
}

fn host_fault() -> Failure {
    Cause::Unavailable.saying("toolcrib itself failed while running the tool. The server's log has the details.")
}
