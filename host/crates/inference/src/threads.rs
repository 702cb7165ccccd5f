//! The threads that a model runs on.

use std::num::NonZero;

use anyhow::Result;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// More would heat a laptop for little gain.
const MAX_THREADS: usize = 4;

/// About a tenth of a busy core. At 19, one batch could outlast its deadline on a busy machine.
#[cfg(target_os = "linux")]
const BACKGROUND_NICENESS: i32 = 10;

/// A pool of threads, which end when it is dropped.
pub struct Threads(pub(crate) ThreadPool);

impl Threads {
    /// For a question. It is too short to gain from a second thread, and loses much if that one's core is busy.
    pub fn single() -> Result<Self> {
        Self::start(1, || {})
    }

    /// For many texts that someone is waiting for.
    pub fn foreground() -> Result<Self> {
        Self::start(cores(), || {})
    }

    /// For many texts that can wait. Only Linux gives each thread a niceness; elsewhere half of the cores stay free.
    pub fn background() -> Result<Self> {
        #[cfg(target_os = "linux")]
        return Self::start(cores(), || {
            let _ = rustix::process::nice(BACKGROUND_NICENESS);
        });
        #[cfg(not(target_os = "linux"))]
        Self::start(cores().div_ceil(2), || {})
    }

    fn start(count: usize, prepare: fn()) -> Result<Self> {
        let builder = ThreadPoolBuilder::new().num_threads(count).thread_name(|_| "embedding".into());
        Ok(Self(builder.start_handler(move |_| prepare()).build()?))
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS)
}
