//! Hooks for a program that shows or exports what its runtime does.

use toolcrib_sandbox::Request;

use crate::audit::Record;

/// Is given a call's audit record when the call ends.
pub type CallObserver = Box<dyn FnOnce(&Record) + Send>;

/// Every method does nothing unless it is overridden, and none may block.
pub trait Observer: Send + Sync {
    /// A call to this tool or MCP method begins. The observer may give the request a span of its own.
    fn call_started(&self, _name: &str, _request: &mut Request) -> Option<CallObserver> {
        None
    }

    /// A compile that something waits for has begun, or has finished.
    fn compiling(&self, _component: &str, _finished: bool) {}

    /// A component wrote this to its stderr during a call.
    fn guest_stderr(&self, _text: &str) {}
}
