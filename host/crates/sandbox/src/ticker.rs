//! The clock that makes running guests yield. It stops when no call is running.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// The longest that a guest holds the server's thread before it is moved to its own.
const TICK: Duration = Duration::from_millis(2);

/// Ticks with no call before the clock stops. Restarting it costs more than a quick call does.
const LINGER: u32 = 50;

/// Its thread ends when it is dropped.
pub struct Ticker {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Shared {
    running: AtomicUsize,
    started: AtomicBool,
    dropped: AtomicBool,
}

/// Keeps the clock going.
pub struct Ticking(Arc<Shared>);

impl Ticker {
    /// An OS thread, because a guest that spins on the async runtime would stop a timer there.
    pub fn start(tick: impl Fn() + Send + 'static) -> std::io::Result<Self> {
        let shared = Arc::new(Shared::default());
        let seen = Arc::clone(&shared);
        let ticking = thread::Builder::new().name("ticker".into()).stack_size(64 << 10).spawn(move || {
            let mut idle = LINGER;
            while !seen.dropped.load(SeqCst) {
                if idle >= LINGER {
                    thread::park();
                } else {
                    thread::sleep(TICK);
                    tick();
                }
                let busy = seen.started.swap(false, SeqCst) || seen.running.load(SeqCst) > 0;
                idle = if busy { 0 } else { LINGER.min(idle + 1) };
            }
        })?;
        Ok(Self { shared, thread: Some(ticking) })
    }

    pub fn keep_ticking(&self) -> Ticking {
        self.shared.running.fetch_add(1, SeqCst);
        self.shared.started.store(true, SeqCst);
        // Makes no system call unless the thread is parked.
        self.thread.iter().for_each(|ticking| ticking.thread().unpark());
        Ticking(Arc::clone(&self.shared))
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.shared.dropped.store(true, SeqCst);
        if let Some(ticking) = self.thread.take() {
            ticking.thread().unpark();
            let _ = ticking.join();
        }
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        self.0.running.fetch_sub(1, SeqCst);
    }
}
