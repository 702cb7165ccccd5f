//! The allocators: mimalloc for Rust, and the system's for SQLite. Both are made to give freed memory back, since left
//! alone they keep what the heaviest moment needed.

#![cfg_attr(all(target_os = "linux", target_env = "gnu"), expect(unsafe_code, reason = "these are C functions"))]

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Addresses are reserved this many KiB at a time. mimalloc's own 1 GiB would not fit under a limit on them.
const RESERVED_KIB: std::ffi::c_long = 64 << 10;

/// Comes before anything is allocated.
pub fn configure() {
    mimalloc::option_set(mimalloc::sys::mi_option_arena_reserve, RESERVED_KIB);
    // SAFETY: `mallopt` takes two integers, and changes only the allocator's own settings.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        // Each arena reserves 64 MiB of addresses, and keeps its own free memory.
        libc::mallopt(libc::M_ARENA_MAX, 4);
        // A fixed threshold: glibc would raise it to 32 MiB after the first large block was freed.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 << 20);
    }
}

/// Called when a thread has been idle long enough to end, which follows all heavy work.
pub fn release_free_memory() {
    mimalloc::collect(true);
    // SAFETY: `malloc_trim` touches only memory that is free, under the allocator's own locks.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}
