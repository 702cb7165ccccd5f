//! The `calls` grant: a component calling tools, through the one dispatcher.

use std::sync::Arc;

use wasmtime::component::{HasSelf, Linker};

use super::Access;
use crate::sandbox::State;
use crate::sandbox::wit::{calls, types};

pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    calls::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

impl calls::Host for State {
    fn available(&mut self) -> Vec<String> {
        let Some(dispatcher) = &self.call.dispatcher else { return Vec::new() };
        let served = dispatcher.catalog().current();
        self.call.grants.calls.iter().filter(|tool| served.tools.contains_key(*tool)).cloned().collect()
    }

    async fn call(&mut self, tool: String, arguments: String) -> Result<types::Output, String> {
        let parent = Arc::clone(&self.call);
        match &parent.dispatcher {
            Some(dispatcher) if parent.grants.calls.contains(&tool) => {
                dispatcher.call_nested(&parent, &tool, &arguments).await.map_err(|failure| failure.message)
            }
            _ => Err(parent.deny(Access::Call, &tool)),
        }
    }
}
