//! Instances that last from one call to the next: one for each component and principal, serving one call at a time.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;
use toolcrib_model::{Digest, Principal, Scope};
use toolcrib_sandbox::{Call, KeptInstance};

/// Idle instances in the whole server. The one that has waited longest makes room for a new one.
pub const MAX_KEPT: u32 = 64;
/// Idle instances may hold one part in this many of the server's memory budget, so that calls can still run.
const BUDGET_SHARE: usize = 2;

const STOPPED: &str = "an earlier call crashed, was stopped, or left a database open";
const CHANGED: &str = "the operator changed the component, its grants or its settings";
const EVICTED: &str = "the server needed the memory";

/// One principal can sign in with several scopes, and an instance holds what its scope let it open.
type Key = (Arc<str>, Principal, Option<Arc<Scope>>);

#[derive(Default)]
pub struct KeptInstances(Mutex<Registry>);

#[derive(Default)]
struct Registry {
    slots: HashMap<Key, Slot>,
    /// The terms that each component's instances must have been made under: see `Component::kept_terms`.
    terms: HashMap<Arc<str>, Digest>,
}

#[derive(Default)]
struct Slot {
    turn: Arc<tokio::sync::Mutex<()>>,
    idle: Option<Idle>,
    /// Why the last instance was ended, until a caller has been told.
    lost: Option<&'static str>,
}

struct Idle {
    instance: KeptInstance,
    terms: Digest,
    since: Instant,
}

/// One call's use of a slot. Dropping it takes back the instance that the call has left, and lets the next call in.
pub struct Turn {
    owner: Arc<KeptInstances>,
    key: Key,
    call: Arc<Call>,
    terms: Digest,
    had_instance: bool,
    lost: Option<&'static str>,
    _guard: OwnedMutexGuard<()>,
}

impl KeptInstances {
    /// Waits for the principal's earlier calls to the component, and gives this one their instance.
    pub async fn take_turn(self: &Arc<Self>, call: &Arc<Call>, terms: &Digest) -> Turn {
        let key = (Arc::clone(&call.component), call.request.principal.clone(), call.request.scope.clone());
        let turn = Arc::clone(&self.0.lock().slots.entry(key.clone()).or_default().turn);
        let _guard = turn.lock_owned().await;
        let (idle, lost) = {
            let mut registry = self.0.lock();
            let slot = registry.slots.entry(key.clone()).or_default();
            (slot.idle.take_if(|idle| idle.terms == *terms), slot.lost)
        };
        let had_instance = idle.is_some();
        call.kept.get_or_init(|| Mutex::new(idle.map(|idle| idle.instance)));
        Turn { owner: Arc::clone(self), key, call: Arc::clone(call), terms: terms.clone(), had_instance, lost, _guard }
    }

    pub fn forget(&self, principal: &Principal) {
        self.0.lock().slots.retain(|(_, owner, _), _| owner != principal);
    }

    /// Ends every idle instance that was made under other terms. One that is in a call ends with that call.
    pub fn renew(&self, terms: HashMap<Arc<str>, Digest>) {
        let mut registry = self.0.lock();
        for ((component, ..), slot) in &mut registry.slots {
            if slot.idle.take_if(|idle| terms.get(component) != Some(&idle.terms)).is_some() {
                slot.lost = Some(CHANGED);
            }
        }
        registry.terms = terms;
    }
}

impl Turn {
    fn has_instance(&self) -> bool {
        self.call.kept.get().is_some_and(|kept| kept.lock().is_some())
    }

    /// What the caller should know about lost state, once the call has run.
    pub fn note(&self, failed: bool) -> Option<String> {
        if let Some(slot) = self.owner.0.lock().slots.get_mut(&self.key) {
            slot.lost = None;
        }
        match self.lost {
            _ if failed && self.had_instance && !self.has_instance() => {
                Some("The tool's instance was ended, and the state that it held in memory is lost.".into())
            }
            Some(reason) => Some(format!(
                "Note: this call ran in a new instance of the tool. The state that it held in memory was lost, because {reason}."
            )),
            None => None,
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let instance = self.call.kept.get().and_then(|kept| kept.lock().take());
        let mut registry = self.owner.0.lock();
        let is_current = registry.terms.get(&self.key.0) == Some(&self.terms);
        let slot = registry.slots.entry(self.key.clone()).or_default();
        match instance {
            Some(instance) if is_current => {
                slot.idle = Some(Idle { instance, terms: self.terms.clone(), since: Instant::now() });
            }
            Some(_) => slot.lost = Some(CHANGED),
            None if self.had_instance => slot.lost = Some(if is_current { STOPPED } else { CHANGED }),
            None => {}
        }
        let budget = self.call.request.memory.as_ref().map_or(usize::MAX, |memory| memory.budget.bytes());
        registry.make_room(budget / BUDGET_SHARE);
    }
}

impl Registry {
    /// The instance that was used last always stays.
    fn make_room(&mut self, most_memory: usize) {
        let mut idle: Vec<_> = self.slots.values_mut().filter(|slot| slot.idle.is_some()).collect();
        idle.sort_by_key(|slot| std::cmp::Reverse(slot.idle.as_ref().map(|idle| idle.since)));
        let mut memory = 0;
        for (newer, slot) in idle.into_iter().enumerate() {
            memory += slot.idle.as_ref().map_or(0, |idle| idle.instance.memory());
            if newer > 0 && (newer >= MAX_KEPT as usize || memory > most_memory) {
                (slot.idle, slot.lost) = (None, Some(EVICTED));
            }
        }
    }
}
