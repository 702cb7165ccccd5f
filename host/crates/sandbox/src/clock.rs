//! The time that a request's deadlines are measured in.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// Real time, less what the request has spent waiting for the compiler. Without it, a script would
/// pay for the first compile of each tool that it calls.
#[derive(Default)]
pub struct Clock(Mutex<Pauses>);

#[derive(Default)]
struct Pauses {
    /// The total length of the pauses that have ended.
    past: Duration,
    /// When the present pause began, and how many waits share it.
    present: Option<(Instant, usize)>,
}

struct Stopped<'a>(&'a Clock);

impl Clock {
    pub fn now(&self) -> Instant {
        let stops = self.0.lock();
        stops.present.map_or_else(Instant::now, |(since, _)| since) - stops.past
    }

    /// Stands still until `wait` ends or is dropped.
    pub async fn stopped_for<T>(&self, wait: impl Future<Output = T>) -> T {
        self.0.lock().present.get_or_insert_with(|| (Instant::now(), 0)).1 += 1;
        let _stopped = Stopped(self);
        wait.await
    }
}

impl Drop for Stopped<'_> {
    fn drop(&mut self) {
        let mut stops = self.0.0.lock();
        match stops.present.take() {
            Some((since, 1)) => stops.past += since.elapsed(),
            others => stops.present = others.map(|(since, waits)| (since, waits - 1)),
        }
    }
}
