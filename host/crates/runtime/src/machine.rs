//! How much memory a server's calls may hold together, unless the config says.

use toolcrib_model::Size;

/// Where the machine's memory cannot be read.
const ASSUMED_MEMORY: u64 = 8 << 30;

/// Half of the machine's or the container's memory. Of a limited address space, the rest is for code and stacks.
pub fn default_memory_budget() -> Size {
    let number_in =
        |path| std::fs::read_to_string(path).ok()?.split_whitespace().find_map(|word| word.parse::<u64>().ok());
    let installed = number_in("/proc/meminfo").map_or(ASSUMED_MEMORY, |kibibytes| kibibytes << 10);
    let containers = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    let mut budget = containers.into_iter().filter_map(number_in).fold(installed, u64::min) / 2;
    #[cfg(unix)]
    if let Some(addresses) = rustix::process::getrlimit(rustix::process::Resource::As).current {
        budget = budget.min(addresses / 3);
    }
    Size(budget >> 20 << 20)
}
