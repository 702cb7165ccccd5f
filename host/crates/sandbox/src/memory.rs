//! Holds an instance to its memory limit.

use toolcrib_model::Size;
use wasmtime::ResourceLimiter;

/// One budget for all of an instance's memories and tables. Wasmtime's own limiter counts each apart.
pub struct MemoryBudget {
    size: usize,
    left: usize,
    /// A refused growth is an ordinary error to the guest, so a failure that follows is reported as out of memory.
    pub exceeded: bool,
}

impl MemoryBudget {
    pub fn new(size: Size) -> Self {
        Self { size: size.bytes(), left: size.bytes(), exceeded: false }
    }

    pub fn used(&self) -> usize {
        self.size - self.left
    }

    fn take(&mut self, bytes: usize) -> bool {
        let left = self.left.checked_sub(bytes);
        self.exceeded |= left.is_none();
        self.left = left.unwrap_or(self.left);
        left.is_some()
    }
}

impl ResourceLimiter for MemoryBudget {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(self.take(desired - current))
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(self.take((desired - current).saturating_mul(size_of::<usize>())))
    }

    /// Each memory reserves gigabytes of address space, however little it uses.
    fn memories(&self) -> usize {
        16
    }

    /// Python guests link about fifty modules.
    fn instances(&self) -> usize {
        512
    }

    fn tables(&self) -> usize {
        512
    }
}
