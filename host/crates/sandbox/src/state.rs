//! The one place that builds a `Store`.

use std::any::Any;
use std::sync::Arc;

use wasmtime::component::ResourceTable;
use wasmtime::{Engine, Store, UpdateDeadline};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use crate::format::package::Archive;
use crate::memory::MemoryBudget;
use crate::stdio::Stream;
use crate::{Call, CurrentCall, Request};

/// Each resource can hold a file descriptor or a connection.
const MAX_RESOURCES: usize = 1024;

/// One request for random bytes. Keys and seeds need far less.
const MAX_RANDOM: u64 = 1 << 20;

/// The share of its memory limit that a guest may hand to the host at once, to be copied there.
const TRANSFER_SHARE: usize = 3;

/// Everything that belongs to one instance, and ends with it.
pub struct State {
    pub call: Arc<Call>,
    current: CurrentCall,
    pub(crate) archive: Option<Arc<Archive>>,
    pub(crate) memory: MemoryBudget,
    table: ResourceTable,
    wasi: WasiCtx,
    /// The state of each capability that the instance has used.
    slots: Vec<Box<dyn Any + Send>>,
}

impl State {
    /// The call, WASI's state, and the value of type `S`, which is made on first use.
    pub fn parts<S: Any + Default + Send>(&mut self) -> (&Arc<Call>, &CurrentCall, WasiCtxView<'_>, &mut S) {
        if !self.slots.iter().any(|slot| slot.is::<S>()) {
            self.slots.push(Box::new(S::default()));
        }
        let slot = self.slots.iter_mut().find_map(|slot| slot.downcast_mut()).expect("it has just been made");
        (&self.call, &self.current, WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }, slot)
    }

    /// Lets go of the call that has ended. False if the instance holds something that must not outlast a call.
    pub(crate) fn suspend(&mut self) -> bool {
        let grants = Arc::clone(&self.call.grants);
        if !grants.all.iter().all(|grant| grant.end_call(self)) {
            return false;
        }
        self.serve(&Call::new(Arc::clone(&self.call.component), grants, Request::default(), None));
        true
    }

    fn serve(&mut self, call: &Arc<Call>) {
        (self.call, *self.current.0.lock()) = (Arc::clone(call), Arc::clone(call));
        self.memory.exceeded = None;
    }

    /// Releases everything that the instance holds outside its own memory.
    pub(crate) fn close(&mut self) {
        (self.table, self.slots) = Default::default();
        self.memory.release();
    }
}

/// A kept instance's store, ready for another call.
pub fn resume(mut store: Store<State>, call: &Arc<Call>) -> Store<State> {
    store.data_mut().serve(call);
    store.set_epoch_deadline(1);
    store
}

pub fn new_store(engine: &Engine, call: &Arc<Call>, archive: Option<Arc<Archive>>) -> Store<State> {
    let current = CurrentCall(Arc::new(Arc::clone(call).into()));
    let (grants, mut wasi) = (&call.grants, WasiCtx::builder());
    wasi.stdout(Stream { call: current.clone(), into: |call| &call.stdout })
        .stderr(Stream { call: current.clone(), into: |call| &call.stderr })
        .allow_blocking_current_thread(true)
        .max_random_size(MAX_RANDOM);
    grants.all.iter().for_each(|grant| grant.set_up(&mut wasi));
    let (mut table, memory) =
        (ResourceTable::new(), MemoryBudget::new(grants.limits.memory, call.request.memory.as_ref()));
    table.set_max_capacity(MAX_RESOURCES);

    let state =
        State { call: Arc::clone(call), current, archive, memory, table, wasi: wasi.build(), slots: Vec::new() };
    let mut store = Store::new(engine, state);
    store.limiter(|state| &mut state.memory);
    store.set_hostcall_fuel(grants.limits.memory.bytes() / TRANSFER_SHARE);
    store.set_epoch_deadline(1);
    store.epoch_deadline_callback(|store| {
        Ok(if store.data().call.is_over() { UpdateDeadline::Interrupt } else { UpdateDeadline::Yield(1) })
    });
    store
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}
