//! `toolcrib:tool/context`: progress, logs, and facts about the call. It needs no grant.

use serde_json::json;
use wasmtime::component::{HasSelf, Linker};

use crate::dispatch::Event;
use crate::logging::about_request;
use crate::sandbox::State;
use crate::sandbox::wit::context::{self, Level};
use crate::text;

/// With the longest message, this bounds what one call can put in the server's log.
const MOST_LOG_MESSAGES: u32 = 200;
const LONGEST_MESSAGE: usize = 2000;

pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    context::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
}

impl context::Host for State {
    fn progress(&mut self, done: f64, total: Option<f64>, message: Option<String>) {
        // MCP requires progress to grow, and a nested call's scale is not its parent's.
        if done.is_finite() && done > self.progress && self.call.request.depth == 0 {
            self.progress = done;
            let message = message.map(|message| text::shorten(&message, LONGEST_MESSAGE).into_owned());
            self.call.request.report(Event::Progress { done, total: total.filter(|total| total.is_finite()), message });
        }
    }

    fn log(&mut self, level: Level, message: String) {
        if self.logged >= MOST_LOG_MESSAGES {
            return;
        }
        self.logged += 1;
        let message = text::shorten(&message, LONGEST_MESSAGE);
        let (component, request) = (&*self.call.component, &self.call.request);
        let line = text::one_line(&message);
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
        let folders = &self.call.grants.folders;
        let mut info = json!({"workspace": folders.workspace, "nested": self.call.request.depth > 0});
        if let Some(home) = &folders.user_home {
            info["home"] = json!(home);
        }
        super::client::describe(&self.call, &mut info);
        info.to_string()
    }
}
