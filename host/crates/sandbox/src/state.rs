//! The one place that builds a `Store`.

use std::any::Any;
use std::sync::Arc;

use wasmtime::component::ResourceTable;
use wasmtime::{Engine, Store, UpdateDeadline};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use crate::Call;
use crate::memory::MemoryBudget;
use crate::stdio::Stream;

/// Each resource can hold a file descriptor or a connection.
const MAX_RESOURCES: usize = 1024;

/// One request for random bytes. Keys and seeds need far less.
const MAX_RANDOM: u64 = 1 << 20;

/// The share of its memory limit that a guest may hand to the host at once, to be copied there.
const TRANSFER_SHARE: usize = 3;

/// Everything that belongs to one instance, and ends with it.
pub struct State {
    pub call: Arc<Call>,
    pub(crate) memory: MemoryBudget,
    table: ResourceTable,
    wasi: WasiCtx,
    /// The state of each capability that the instance has used.
    slots: Vec<Box<dyn Any + Send>>,
}

impl State {
    /// The call, WASI's state, and the value of type `S`, which is made on first use.
    pub fn parts<S: Any + Default + Send>(&mut self) -> (&Arc<Call>, WasiCtxView<'_>, &mut S) {
        if !self.slots.iter().any(|slot| slot.is::<S>()) {
            self.slots.push(Box::new(S::default()));
        }
        let slot = self.slots.iter_mut().find_map(|slot| slot.downcast_mut()).expect("it has just been made");
        (&self.call, WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }, slot)
    }

    /// Releases everything that the instance holds outside its own memory.
    pub(crate) fn close(&mut self) {
        (self.table, self.slots) = Default::default();
        self.memory.release();
    }
}

pub fn new_store(engine: &Engine, call: &Arc<Call>) -> Store<State> {
    let (grants, mut wasi) = (&call.grants, WasiCtx::builder());
    wasi.stdout(Stream { call: Arc::clone(call), into: |call| &call.stdout })
        .stderr(Stream { call: Arc::clone(call), into: |call| &call.stderr })
        .allow_blocking_current_thread(true)
        .max_random_size(MAX_RANDOM);
    grants.all.iter().for_each(|grant| grant.set_up(&mut wasi));
    let (mut table, memory) =
        (ResourceTable::new(), MemoryBudget::new(grants.limits.memory, call.request.memory.as_ref()));
    table.set_max_capacity(MAX_RESOURCES);

    let state = State { call: Arc::clone(call), memory, table, wasi: wasi.build(), slots: Vec::new() };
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
