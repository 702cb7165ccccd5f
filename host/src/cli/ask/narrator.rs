//! Tells the user, on stderr, what the agent is doing, and asks before it destroys anything.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;
use toolcrib_model::{Object, text};

use crate::agent::{Operator, Step, Tokens};
use crate::cli::session::{Screen, Work};
use crate::cli::terminal::{self, Style, style};

/// With the verb before it, a step fits 80 columns.
const STEP_WIDTH: usize = 66;

/// Lines up with the text after a verb.
const MARGIN: &str = "             ";

pub struct Narrator<'a> {
    screen: &'a Screen,
    max_turns: u32,
    approve_all: bool,
    /// The tools that the user has allowed for the rest of this question.
    approved: RefCell<HashSet<String>>,
    spinner: RefCell<Option<Arc<Work>>>,
    running: RefCell<Vec<String>>,
    turns: Cell<u32>,
    spent: Cell<Option<Tokens>>,
}

impl<'a> Narrator<'a> {
    pub fn new(screen: &'a Screen, max_turns: u32, approve_all: bool) -> Self {
        let (approved, spinner, running, turns, spent) = Default::default();
        Self { screen, max_turns, approve_all, approved, spinner, running, turns, spent }
    }

    pub fn finish(&self, answered: bool) {
        self.spinner.take();
        let Some(Tokens { input_tokens, output_tokens }) = self.spent.get() else { return };
        let turns = text::counted(self.turns.get().into(), "turn");
        let (verb, colour) =
            if answered { ("Finished", Style::new().green()) } else { ("Stopped", Style::new().red()) };
        terminal::status_in(&colour, verb, format!("after {turns}: {input_tokens} tokens in, {output_tokens} out"));
    }

    fn spin_for_calls(&self) {
        let running = self.running.borrow();
        self.spinner.replace((!running.is_empty()).then(|| self.screen.working("Running", &running.join(", "))));
    }
}

impl Operator for Narrator<'_> {
    fn follow(&self, step: Step) {
        match step {
            Step::Read(uris) => {
                let count = text::counted(uris.len() as u64, "resource");
                terminal::status("Read", brief(&format!("{count}: {}", uris.join(", "))));
            }
            Step::Thinking { turn } => {
                self.turns.set(turn);
                self.spinner
                    .replace(Some(self.screen.working("Thinking", &format!("turn {turn} of {}", self.max_turns))));
            }
            Step::Spent(tokens) => {
                self.spinner.take();
                self.spent.set(Some(tokens));
            }
            Step::Remarked(remark) => terminal::status_in(&Style::new().dim(), "Model", brief(remark)),
            Step::Retrying { reason, wait } => {
                terminal::status_in(
                    &Style::new().yellow(),
                    "Retrying",
                    format!("in {:.1} s: {reason}", wait.as_secs_f64()),
                );
            }
            Step::Denied => {
                terminal::status_in(&Style::new().yellow(), "Denied", "`toolcrib log` shows why, and how to allow it");
            }
            Step::Warning(warning) => terminal::warning(warning),
            Step::Calling { tool, arguments } => {
                let arguments: String = arguments.iter().map(|(key, value)| format!(" {key}={value}")).collect();
                terminal::status_in(&Style::new().cyan(), "Calling", brief(&format!("{tool}{arguments}")));
                self.running.borrow_mut().push(tool.to_owned());
                self.spin_for_calls();
            }
            Step::Called { tool, outcome } => {
                let (verb, colour) =
                    if outcome.is_error { ("Failed", Style::new().red()) } else { ("Got", Style::new().dim()) };
                let summary = format!("{tool}: {}", outcome.text);
                terminal::status_in(&colour, verb, brief(&summary));
                let position = self.running.borrow().iter().position(|name| name == tool);
                position.map(|position| self.running.borrow_mut().remove(position));
                self.spin_for_calls();
            }
        }
    }

    fn approve(&self, tool: &str, arguments: &Object) -> Result<(), String> {
        if self.approve_all || self.approved.borrow().contains(tool) {
            return Ok(());
        }
        if !terminal::is_interactive() {
            terminal::warning(format!("`{tool}` is destructive, and there is no terminal to ask on; --yes allows it"));
            return Err(
                "Refused: this tool is destructive, and the user did not pass --yes. Do not try it again.".into()
            );
        }
        terminal::status_in(&Style::new().yellow(), "Confirm", format!("{tool}, which can change or delete things"));
        // In full: what is not shown cannot be approved.
        for (key, value) in arguments {
            let value = if let Value::String(text) = value { text.clone() } else { value.to_string() };
            let key = style(format!("{}:", text::one_line(key))).cyan().for_stderr();
            // The bar keeps a line of one value from passing for another argument.
            let value = text::printable(&value).replace('\n', &format!("\n{MARGIN}| "));
            let gap = if value.contains('\n') { format!("\n{MARGIN}| ") } else { " ".to_owned() };
            terminal::remark(format!("{MARGIN}{key}{gap}{value}"));
        }
        terminal::discard_typed_ahead();
        let answer = terminal::ask(&format!("Run {tool}?"), "y/N, or a for always").ok().flatten().unwrap_or_default();
        match answer.to_lowercase().as_str() {
            "y" | "yes" => {}
            "a" | "always" => _ = self.approved.borrow_mut().insert(tool.to_owned()),
            _ => return Err("The user declined this call. Do not try it again, or work around it.".into()),
        }
        Ok(())
    }
}

/// As much as fits on a line. A log gets more than a narrow terminal.
fn brief(text: &str) -> String {
    let width = console::Term::stderr()
        .size_checked()
        .map_or(3 * STEP_WIDTH, |(_, columns)| (usize::from(columns) + STEP_WIDTH).saturating_sub(80).max(20));
    let line = text::shorten(text, 4 * width).split_whitespace().collect::<Vec<_>>().join(" ");
    console::truncate_str(&text::one_line(&line), width, "…").into_owned()
}
