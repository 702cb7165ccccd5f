//! The clock that makes running guests yield. It stops when no call is running.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// The longest that a guest holds the server's thread before it is moved to its own.
const TICK: Duration = Duration::from_millis(2);

/// Ticks with no call before the clock stops. Restarting it costs more than a quick call does.
const LINGER: u32 = 50;

/// How much longer there must be no call before the server counts as idle.
const REST: Duration = Duration::from_millis(400);

pub struct Ticker {
    shared: Arc<Shared>,
    thread: Thread,
}

#[derive(Default)]
struct Shared {
    running: AtomicUsize,
    started: AtomicBool,
}

/// Keeps the clock going.
pub struct Ticking(Arc<Shared>);

impl Ticker {
    /// An OS thread, because a guest that spins on the async runtime would stop a timer there.
    pub fn start(tick: impl Fn() + Send + 'static, on_idle: impl Fn() + Send + 'static) -> std::io::Result<Self> {
        let shared = Arc::new(Shared::default());
        let seen = Arc::clone(&shared);
        let ticking = thread::Builder::new().name("ticker".into()).stack_size(64 << 10).spawn(move || {
            thread::park();
            loop {
                let mut idle = 0;
                while idle < LINGER {
                    thread::sleep(TICK);
                    tick();
                    let busy = seen.started.swap(false, SeqCst) || seen.running.load(SeqCst) > 0;
                    idle = if busy { 0 } else { idle + 1 };
                }
                // A wake-up can be left over from a call that began while the clock ran.
                let started = || seen.started.load(SeqCst);
                let rested = Instant::now() + REST;
                while !started() && Instant::now() < rested {
                    thread::park_timeout(rested.saturating_duration_since(Instant::now()));
                }
                if !started() {
                    on_idle();
                    thread::park();
                }
            }
        })?;
        Ok(Self { shared, thread: ticking.thread().clone() })
    }

    pub fn keep_ticking(&self) -> Ticking {
        self.shared.running.fetch_add(1, SeqCst);
        self.shared.started.store(true, SeqCst);
        // Makes no system call unless the thread is parked.
        self.thread.unpark();
        Ticking(Arc::clone(&self.shared))
    }
}

impl Drop for Ticking {
    fn drop(&mut self) {
        self.0.running.fetch_sub(1, SeqCst);
    }
}
