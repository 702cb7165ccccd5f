//! The `calls` grant: a component calling tools, through the same dispatch as a client.

use std::sync::{Arc, Weak};

use toolcrib_model::{Access, ComponentConfig, Form, GrantKey, text};
use toolcrib_sandbox::wit::types;
use toolcrib_sandbox::{Grant, State};
use wasmtime::component::Linker;

use self::toolcrib::tool::calls;
use crate::capability::{Capability, GrantContext, GrantError, Has, View, view};

wasmtime::component::bindgen!({
    path: "../../../wit",
    interfaces: "import toolcrib:tool/calls@1.0.0;",
    imports: { "toolcrib:tool/calls.call": async },
    with: { "toolcrib:tool/types": toolcrib_sandbox::wit::types },
});

pub const CALLS: &GrantKey =
    &GrantKey { meaning, ..GrantKey::new("calls", Form::List("TOOL"), "A tool that it may call") };

const CALL: Access = Access { name: "call", key: Some(CALLS), reason: Some("has no `calls` grant for the tool {}") };

fn meaning(tool: &str, standard: &[&str]) -> String {
    if tool.contains("__") || standard.contains(&tool) {
        return "with that tool's own grants, and without the client asking you".into();
    }
    format!("no standard tool has that name.{}", text::did_you_mean(tool, standard.iter().copied()))
}

#[derive(Default)]
pub struct Calls {
    pub tools: Vec<String>,
}

impl Capability for Calls {
    const KEYS: &[&GrantKey] = &[CALLS];
    const DENIALS: &[Access] = &[CALL];
    type State = ();

    fn resolve(_: &str, table: &ComponentConfig, _: &GrantContext) -> Result<Self, GrantError> {
        Ok(Self { tools: table.values(CALLS).map(Into::into).collect() })
    }

    fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
        calls::add_to_linker::<_, Has<Self>>(linker, view)
    }
}

impl Grant for Calls {
    fn summary(&self) -> Vec<String> {
        Vec::from_iter((!self.tools.is_empty()).then(|| format!("calls {}", self.tools.join(", "))))
    }

    /// The tool that it calls may.
    fn may_block(&self) -> bool {
        !self.tools.is_empty()
    }

    fn may_change(&self) -> bool {
        !self.tools.is_empty()
    }
}

impl calls::Host for View<'_, Calls> {
    fn available(&mut self) -> Vec<String> {
        let Some(tools) = self.call.tools.as_ref().and_then(Weak::upgrade) else { return Vec::new() };
        self.grant.tools.iter().filter(|tool| tools.serves(tool, &self.call.request)).cloned().collect()
    }

    async fn call(&mut self, tool: String, arguments: String) -> Result<types::Output, String> {
        let tools = self.call.tools.as_ref().and_then(Weak::upgrade).filter(|_| self.grant.tools.contains(&tool));
        let tools: Arc<_> = tools.ok_or_else(|| self.call.deny(CALL, &tool))?;
        let request = self.call.nested_request().map_err(|failure| failure.message)?;
        tools.call(tool, arguments, request).await.map(Into::into).map_err(|failure| failure.message)
    }
}
