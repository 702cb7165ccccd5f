//! `toolcrib:tool/context`: progress, logs, and facts about the call. It needs no grant.

use serde_json::json;
use toolcrib_model::{ComponentConfig, GrantKey, Level, text};
use toolcrib_sandbox::{Event, Grant, State, about_request};
use wasmtime::component::Linker;

use self::toolcrib::tool::context;
use crate::capability::{Capability, GrantContext, GrantError, Has, View, view};
use crate::folders::Folders;

wasmtime::component::bindgen!({
    path: "../../../wit",
    interfaces: "import toolcrib:tool/context@1.0.0;",
    with: { "toolcrib:tool/types": toolcrib_sandbox::wit::types },
});

/// With the longest message, this bounds what one call can put in the server's log.
const MAX_LOG_MESSAGES: u32 = 200;
const LONGEST_MESSAGE: usize = 2000;

#[derive(Default)]
pub struct Context;

#[derive(Default)]
pub struct Reported {
    progress: Option<f64>,
    messages: u32,
}

impl Capability for Context {
    const KEYS: &[&GrantKey] = &[];
    type State = Reported;

    fn resolve(_: &str, _: &ComponentConfig, _: &GrantContext) -> Result<Self, GrantError> {
        Ok(Self)
    }

    fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
        context::add_to_linker::<_, Has<Self>>(linker, view)
    }
}

impl Grant for Context {
    fn end_call(&self, state: &mut State) -> bool {
        *view::<Self>(state).state = Reported::default();
        true
    }
}

impl context::Host for View<'_, Context> {
    fn progress(&mut self, done: f64, total: Option<f64>, message: Option<String>) {
        // MCP requires progress to grow, and a nested call's scale is not its parent's.
        if done.is_finite() && Some(done) > self.state.progress && self.call.request.depth == 0 {
            self.state.progress = Some(done);
            let message = message.map(|message| text::shorten(&message, LONGEST_MESSAGE).into_owned());
            self.call.request.report(Event::Progress { done, total: total.filter(|total| total.is_finite()), message });
        }
    }

    fn log(&mut self, level: context::Level, message: String) {
        if self.state.messages >= MAX_LOG_MESSAGES {
            return;
        }
        self.state.messages += 1;
        let message = text::shorten(&message, LONGEST_MESSAGE);
        let (component, request) = (&*self.call.component, &self.call.request);
        let line = text::one_line(&message);
        let level = [Level::Debug, Level::Info, Level::Warning, Level::Error][level as usize];
        match level {
            Level::Debug => about_request!(DEBUG, request, component, "{line}"),
            Level::Info => about_request!(INFO, request, component, "{line}"),
            Level::Warning => about_request!(WARN, request, component, "{line}"),
            Level::Error => about_request!(ERROR, request, component, "{line}"),
        }
        self.call.request.report(Event::Log { level, component: component.to_owned(), message: message.into_owned() });
    }

    fn time_left(&mut self) -> u64 {
        self.call.time_left().as_millis() as u64
    }

    fn info(&mut self) -> String {
        let folders: &Folders = self.call.grants.get();
        let mut info = json!({"workspace": folders.workspace, "nested": self.call.request.depth > 0});
        if let Some(home) = &folders.user_home {
            info["home"] = json!(home);
        }
        if let Some(size) = self.call.request.page_size.filter(|_| self.call.request.depth == 0) {
            info["pageSize"] = size.into();
        }
        if cfg!(windows) {
            info["windows"] = true.into();
        }
        super::client::describe(self.call, &mut info);
        info.to_string()
    }
}
