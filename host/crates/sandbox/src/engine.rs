//! How Wasmtime is set up.

use std::hash::{DefaultHasher, Hash, Hasher};

use wasmtime::{Config, Enabled, Engine, InstanceAllocationStrategy, PoolingAllocationConfig};

/// Native stack for guest code, and with it the stack that host calls such as SQLite run on.
/// Python takes about 2 KB for each call that passes through C, and allows 1,000 of them.
const WASM_STACK: usize = 4 << 20;
const FIBER_STACK: usize = WASM_STACK + (2 << 20);

/// Dirty memory up to this is wiped in place, which is quicker than faulting it in again. Each slot of the pool
/// that was ever used keeps this much, so it also bounds what an idle server holds after heavy use.
const KEEP_RESIDENT: usize = 256 << 10;
const KEEP_RESIDENT_OF_STACK: usize = 32 << 10;

/// Instances are pooled if they have the shape that Rust, Python and JavaScript guests have.
const POOLED_MODULES: u32 = 128;
const POOLED_TABLES: u32 = 4;
const POOLED_TABLE_ELEMENTS: usize = 100_000;

/// The settings that compiled code depends on. Every engine and the compiler share them.
fn config() -> Config {
    let mut config = Config::new();
    config.epoch_interruption(true).max_wasm_stack(WASM_STACK).async_stack_size(FIBER_STACK);
    // Guests report their own panics, and the address map is a fifth of the compiled size.
    config.generate_address_map(false);
    if address_space_is_limited() {
        // Explicit bounds checks, in place of 4 GiB of reserved addresses for each memory.
        config.memory_reservation(0).memory_reservation_for_growth(16 << 20).memory_guard_size(64 << 10);
    }
    config
}

/// Allocates each instance as it is needed: slower, but it fits anything.
pub fn on_demand() -> wasmtime::Result<Engine> {
    Engine::new(&config())
}

/// Compiles a component. Parallel compiling uses a pool of threads that lasts as long as the process.
pub fn compile(bytes: &[u8], parallel: bool) -> anyhow::Result<Result<Vec<u8>, String>> {
    let compiled = Engine::new(config().parallel_compilation(parallel))?.precompile_component(bytes);
    Ok(compiled.map_err(|error| {
        let missing = error
            .chain()
            .find_map(|cause| cause.downcast_ref::<wasmparser::BinaryReaderError>()?.missing_wasm_feature());
        let advice = if wasmparser::Parser::new(0).parse_all(bytes).any(|section| section.is_err()) {
            "it is cut short or damaged; copy it again"
        } else if missing.is_some_and(|feature| feature.cm_async()) {
            "it uses the async features of WASI 0.3, but toolcrib serves WASI 0.2; build it for wasm32-wasip2"
        } else {
            "it is not a valid component; copy or build it again"
        };
        format!("{advice} ({})", error.root_cause())
    }))
}

/// Keeps `slots` instances' memory mapped between calls. `None` where that much cannot be reserved.
pub fn pooled(slots: u32) -> Option<Engine> {
    if address_space_is_limited() {
        return None;
    }
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(slots).total_stacks(slots);
    pool.max_memories_per_component(1).total_memories(slots);
    pool.max_core_instances_per_component(POOLED_MODULES).total_core_instances(slots * POOLED_MODULES);
    pool.max_tables_per_component(POOLED_TABLES)
        .max_tables_per_module(POOLED_TABLES)
        .total_tables(slots * POOLED_TABLES);
    pool.table_elements(POOLED_TABLE_ELEMENTS).max_component_instance_size(16 << 20).max_core_instance_size(16 << 20);
    pool.linear_memory_keep_resident(KEEP_RESIDENT).table_keep_resident(64 << 10).pagemap_scan(Enabled::Auto);
    // Warm slots beyond these are reused before a cold one is touched, which bounds idle memory.
    pool.max_unused_warm_slots(16);
    // Without zeroing, a stack that once went deep would stay resident.
    pool.async_stack_keep_resident(KEEP_RESIDENT_OF_STACK);
    Engine::new(config().async_stack_zeroing(true).allocation_strategy(InstanceAllocationStrategy::Pooling(pool))).ok()
}

/// Differs between engines that cannot run each other's compiled code.
pub fn fingerprint(engine: &Engine) -> String {
    let mut hasher = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

fn address_space_is_limited() -> bool {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::As).current.is_some();
    #[cfg(not(unix))]
    false
}
