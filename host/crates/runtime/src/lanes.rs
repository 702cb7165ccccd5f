//! One principal's share of some places, so that its flood always leaves room for others.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use toolcrib_model::{Cause, Failure, Principal};
use toolcrib_sandbox::Call;

use crate::admission::in_the_queue;

pub struct Lanes {
    /// Of one principal's calls: those that may run, and those that may be present at all.
    sizes: (usize, usize),
    open: Mutex<HashMap<Principal, Weak<Lane>>>,
}

struct Lane {
    running: Arc<Semaphore>,
    present: Arc<Semaphore>,
}

/// A call's place in its principal's lane.
pub struct Place {
    _permits: [OwnedSemaphorePermit; 2],
    _lane: Arc<Lane>,
}

impl Lanes {
    /// For this many places to run in and to be present in, of which one principal may take three quarters.
    pub fn new(running: usize, present: usize) -> Self {
        let share = |all: usize| (all - all.div_ceil(4)).max(1);
        Self { sizes: (share(running), share(present)), open: Mutex::default() }
    }

    /// Waits behind the principal's own earlier calls alone. The local user has the server to itself, and no lane.
    pub async fn enter(&self, call: &Call) -> Result<Option<Place>, Failure> {
        if call.request.principal == Principal::Local {
            return Ok(None);
        }
        let lane = self.lane(&call.request.principal);
        let busy =
            |_| Cause::Busy.saying("The tool is busy: you have filled your share of its queue. Try again shortly.");
        let present = Arc::clone(&lane.present).try_acquire_owned().map_err(busy)?;
        let wait = async { Ok(Arc::clone(&lane.running).acquire_owned().await.expect("it is never closed")) };
        let running = call.bounded(wait).await.map_err(in_the_queue)?;
        Ok(Some(Place { _permits: [present, running], _lane: lane }))
    }

    fn lane(&self, principal: &Principal) -> Arc<Lane> {
        let mut open = self.open.lock();
        open.get(principal).and_then(Weak::upgrade).unwrap_or_else(|| {
            let lane = Arc::new(Lane {
                running: Semaphore::new(self.sizes.0).into(),
                present: Semaphore::new(self.sizes.1).into(),
            });
            open.retain(|_, lane| lane.strong_count() > 0);
            open.insert(principal.clone(), Arc::downgrade(&lane));
            lane
        })
    }
}
