//! Shows what a server reports while it works.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde_json::Value;
use toolcrib_model::text;

use super::form;
use crate::cli::terminal::{self, Progress, style};
use crate::client::{Answer, Audience, Notice};

#[derive(Default)]
pub struct Screen {
    verbose: bool,
    work: Mutex<Weak<Work>>,
    compiling: Mutex<HashMap<String, Progress>>,
    /// A warning can come twice: in the server's log, and over MCP.
    warned: Mutex<HashSet<String>>,
    guest_stderr: Mutex<String>,
    /// Held while a question is open, since parallel calls may each have one.
    asking: Mutex<()>,
}

/// A spinner that the server's progress reports move. It is erased when dropped.
pub struct Work {
    progress: Progress,
    verb: &'static str,
    subject: String,
}

impl Screen {
    pub fn new(verbose: bool) -> Arc<Self> {
        Arc::new(Self { verbose, ..Self::default() })
    }

    pub fn working(&self, verb: &'static str, subject: &str) -> Arc<Work> {
        let work = Arc::new(Work { progress: Progress::spinner(verb, subject), verb, subject: subject.to_owned() });
        *self.work.lock() = Arc::downgrade(&work);
        work
    }

    /// What components wrote to stderr, unless it has been shown already.
    pub fn take_guest_stderr(&self) -> String {
        std::mem::take(&mut self.guest_stderr.lock())
    }

    pub(super) fn clear(&self) {
        self.compiling.lock().clear();
    }

    fn show_if_verbose(&self, line: &str) {
        if self.verbose {
            terminal::remark(style(text::printable(line)).dim().for_stderr());
        }
    }
}

impl Audience for Screen {
    fn hear(&self, notice: Notice) {
        match notice {
            Notice::Progress { done, total, message } => {
                let count = total.map_or_else(|| done.to_string(), |total| format!("{done}/{total}"));
                self.show_if_verbose(
                    format!("progress: {count} {}", message.as_deref().unwrap_or_default()).trim_end(),
                );
                let Some(work) = self.work.lock().upgrade() else { return };
                work.progress.say(work.verb, &format!("{}: {}", work.subject, message.unwrap_or(count)));
                total.filter(|total| *total > 0.0).inspect(|total| work.progress.fill(done / total));
            }
            Notice::Warning { source, message } => {
                let message = text::one_line(&message);
                let warning = source.map_or_else(|| message.to_string(), |source| format!("{source}: {message}"));
                if self.warned.lock().insert(warning.clone()) {
                    terminal::warning(warning);
                }
            }
            Notice::Compiling { component, finished: true } => _ = self.compiling.lock().remove(&component),
            Notice::Compiling { component, finished: false } => {
                let progress = Progress::spinner("Compiling", &format!("{component} (once; the result is kept)"));
                self.compiling.lock().insert(component, progress);
            }
            // The server logs it too, which is what `verbose` shows.
            Notice::GuestStderr(text) if !self.verbose => self.guest_stderr.lock().push_str(&(text + "\n")),
            Notice::GuestStderr(_) | Notice::Failed(_) => {}
            Notice::Log(line) => self.show_if_verbose(&line),
        }
    }

    fn can_answer(&self) -> bool {
        terminal::is_interactive()
    }

    fn answer(&self, message: &str, form: &Value) -> Answer {
        let _turn = self.asking.lock();
        form::fill(message, form).unwrap_or(Answer::Cancel)
    }
}
