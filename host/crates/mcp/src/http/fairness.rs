//! Bounds each principal's requests, in number and in rate, so that one cannot crowd out the others.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use toolcrib_model::{Gauge, HttpConfig, Principal, Share};

use super::rejection::Rejection;

/// Unless the config has a rate, this holds while another principal is active. It is a small part of what a server can do.
const CONTENDED_RATE: u32 = 1000;
/// A principal counts as active for this long after a request. Its allowance has been full again for longer.
const ACTIVE_FOR: Duration = Duration::from_secs(5);

/// The longest that a refusal is held back, which is what its `Retry-After` asks for.
const MAX_DELAY_MS: u64 = 1000;

/// Comes before a 429. A client that ignores `Retry-After` would otherwise keep the server busy with refusing it.
/// The time is random, so that its connections do not all come back at once.
pub async fn slow_down() {
    tokio::time::sleep(Duration::from_millis(fastrand::u64(..MAX_DELAY_MS))).await;
}

#[derive(Default)]
pub struct Fairness(Mutex<Usage>);

#[derive(Default)]
struct Usage {
    principals: HashMap<Principal, Allowance>,
    /// The latest requests of the two principals that were seen last, newest first.
    latest: [Option<(Principal, Instant)>; 2],
}

struct Allowance {
    in_flight: Gauge,
    /// How many of its requests have not yet been paid for by time passing.
    owed: f64,
    seen: Instant,
}

impl Fairness {
    /// A place for one request. The local user has the server to itself.
    pub fn admit(&self, principal: &Principal, config: &HttpConfig) -> Result<Option<Share>, Rejection> {
        if *principal == Principal::Local {
            return Ok(None);
        }
        let (Usage { principals, latest }, now) = (&mut *self.0.lock(), Instant::now());
        if latest[0].as_ref().is_some_and(|(last, _)| last != principal) {
            latest.swap(0, 1);
        }
        latest[0] = Some((principal.clone(), now));
        let is_contended = latest[1].as_ref().is_some_and(|(_, seen)| now - *seen < ACTIVE_FOR);

        if !principals.contains_key(principal) {
            principals.retain(|_, known| known.in_flight.total() > 0 || now - known.seen < ACTIVE_FOR);
        }
        let own = principals.entry(principal.clone()).or_insert_with(|| Allowance {
            in_flight: Gauge::default(),
            owed: 0.0,
            seen: now,
        });
        let passed = (now - std::mem::replace(&mut own.seen, now)).as_secs_f64();
        if let Some(rate) = config.requests_per_second.map(u32::from).or(is_contended.then_some(CONTENDED_RATE)) {
            // One second's worth may come at once.
            own.owed = (own.owed - passed * f64::from(rate)).max(0.0);
            if own.owed + 1.0 > f64::from(rate) {
                return Err(Rejection::TooMany("requests a second"));
            }
            own.owed += 1.0;
        }
        own.in_flight
            .take_one(config.max_requests.get() as usize)
            .map(Some)
            .ok_or(Rejection::TooMany("requests in flight"))
    }
}
