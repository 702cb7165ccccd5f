//! The one place that builds a `Store`.

use std::fs::File;
use std::sync::Arc;

use wasmtime::component::ResourceTable;
use wasmtime::{Engine, Store, UpdateDeadline};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use super::Call;
use super::limits::MemoryBudget;
use super::streams::Stream;
use crate::capability::{folders, net};

/// Each resource can hold a file descriptor or a connection.
const MOST_RESOURCES: usize = 1024;

/// One request for random bytes. Keys and seeds need far less.
const MOST_RANDOM: u64 = 1 << 20;

/// One set of HTTP headers.
const LARGEST_HEADERS: usize = 64 << 10;

/// The share of its memory limit that a guest may hand to the host at once, to be copied there.
const TRANSFER_SHARE: usize = 3;

/// Everything that belongs to one instance, and ends with it.
pub struct State {
    pub call: Arc<Call>,
    pub table: ResourceTable,
    pub memory: MemoryBudget,
    pub folders: folders::Usage,
    pub empty_folder: Arc<File>,
    pub open_databases: usize,
    /// The last progress reported, and the number of messages logged.
    pub progress: f64,
    pub logged: u32,
    wasi: WasiCtx,
    http: WasiHttpCtx,
    sender: net::Sender,
}

pub fn new_store(engine: &Engine, call: &Arc<Call>, empty_folder: &Arc<File>) -> Store<State> {
    let grants = &call.grants;
    let wasi = WasiCtx::builder()
        .stdout(Stream { call: Arc::clone(call), into: |call| &call.stdout })
        .stderr(Stream { call: Arc::clone(call), into: |call| &call.stderr })
        .envs(&grants.env)
        .allow_blocking_current_thread(true)
        .max_random_size(MOST_RANDOM)
        .build();
    let mut http = WasiHttpCtx::new();
    http.set_field_size_limit(LARGEST_HEADERS);
    let mut table = ResourceTable::new();
    table.set_max_capacity(MOST_RESOURCES);

    let state = State {
        call: Arc::clone(call),
        table,
        memory: MemoryBudget::new(grants.limits.memory),
        folders: folders::Usage::new(&grants.limits),
        empty_folder: Arc::clone(empty_folder),
        open_databases: 0,
        progress: f64::NEG_INFINITY,
        logged: 0,
        wasi,
        http,
        sender: net::Sender::new(Arc::clone(call)),
    };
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

impl WasiHttpView for State {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { ctx: &mut self.http, table: &mut self.table, hooks: &mut self.sender }
    }
}
