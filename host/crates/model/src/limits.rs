//! What one call may use. Each limit is a key of the component's table.

use std::time::Duration;

use crate::{ComponentConfig, Size, Timeout};

#[derive(Clone, Copy)]
pub struct Limits {
    /// Covers queueing, instantiation and the call.
    pub timeout: Timeout,
    pub memory: Size,
    pub max_result: Size,
    /// Stdout and stderr together.
    pub max_log: Size,
    pub write_quota: Size,
    pub database_quota: Size,
    pub concurrency: usize,
    pub queue: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            // Clients give up at 60 s.
            timeout: Timeout(Duration::from_secs(30)),
            memory: Size(256 << 20),
            // Claude Desktop refuses more.
            max_result: Size(1_000_000),
            // Only the two ends are kept, so this is where talkative becomes runaway.
            max_log: Size(16 << 20),
            // Room to write out all of the default memory.
            write_quota: Size(256 << 20),
            // About ten times what 50,000 documents take.
            database_quota: Size(2 << 30),
            // A quarter of the server's, so that one stuck component leaves room for the rest.
            concurrency: 16,
            queue: 1024,
        }
    }
}

impl Limits {
    pub fn from_config(config: &ComponentConfig) -> Self {
        let default = Self::default();
        Self {
            timeout: config.timeout.unwrap_or(default.timeout),
            memory: config.memory.unwrap_or(default.memory),
            max_result: config.max_result.unwrap_or(default.max_result),
            max_log: config.max_log.unwrap_or(default.max_log),
            write_quota: config.write_quota.unwrap_or(default.write_quota),
            database_quota: config.database_quota.unwrap_or(default.database_quota),
            concurrency: config.concurrency.map_or(default.concurrency, |calls| calls.get().into()),
            queue: config.queue.map_or(default.queue, |calls| calls as usize),
        }
    }
}
