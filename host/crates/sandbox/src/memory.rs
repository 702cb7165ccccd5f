//! Holds an instance to its memory limit, and all instances together to the server's.

use toolcrib_model::{Cause, Failure, Gauge, Share, Size};
use wasmtime::ResourceLimiter;

/// The memory that all of a server's calls hold: their arguments and their instances.
#[derive(Clone)]
pub struct ServerMemory {
    pub used: Gauge,
    pub budget: Size,
}

impl ServerMemory {
    pub fn take(&self, bytes: usize) -> Result<Share, Failure> {
        let mut share = self.used.share();
        if share.grow(bytes, self.budget.bytes()) { Ok(share) } else { Err(self.spent()) }
    }

    pub fn spent(&self) -> Failure {
        Cause::Busy.saying(format!(
            "The server is busy: its calls together have reached its memory budget of {}. Try again shortly; \
             the operator can raise `memory_budget`.",
            self.budget
        ))
    }
}

/// Which limit an instance was last refused memory by.
#[derive(Clone, Copy, PartialEq)]
pub enum Exceeded {
    Call,
    Server,
}

/// One budget for all of an instance's memories and tables. Wasmtime's own limiter counts each apart.
pub struct MemoryBudget {
    size: usize,
    left: usize,
    server: Option<(Share, usize)>,
    /// A refused growth is an ordinary error to the guest, which may fail because of it or carry on.
    pub exceeded: Option<Exceeded>,
}

impl MemoryBudget {
    pub fn new(size: Size, server: Option<&ServerMemory>) -> Self {
        let server = server.map(|server| (server.used.share(), server.budget.bytes()));
        Self { size: size.bytes(), left: size.bytes(), server, exceeded: None }
    }

    pub fn used(&self) -> usize {
        self.size - self.left
    }

    /// Gives the instance's share back to the server.
    pub fn release(&mut self) {
        self.server = None;
    }

    fn take(&mut self, bytes: usize) -> bool {
        if bytes > self.left {
            self.exceeded = Some(Exceeded::Call);
        } else if self.server.as_mut().is_some_and(|(share, budget)| !share.grow(bytes, *budget)) {
            self.exceeded = Some(Exceeded::Server);
        } else {
            self.left -= bytes;
            return true;
        }
        false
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
