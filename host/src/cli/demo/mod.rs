//! `toolcrib demo`.

mod scratch;
mod tour;

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use toolcrib_capabilities::journal::{Difference, Journal, Selection};
use toolcrib_model::{Home, JournalConfig, text};

use self::scratch::Scratch;
use self::tour::{Expect, FOUND_URL, STEPS, Step};
use super::changes;
use super::session::{self, Screen, Session};
use super::terminal::{self, Style, style};
use crate::client::Reply;
use crate::client::arguments::{self, Word};

/// Commands are folded, and results wrapped, to fit this even in a pipe.
const WIDTH: usize = 80;

/// Stands for the scratch home in what is shown.
const SCRATCH: &str = "$DEMO";

const EXAMPLES: &str = "\
toolcrib demo
toolcrib demo --online";

/// Tour the standard tools in a scratch home
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Demo {
    /// Also search the web, fetch a page and ask GitHub
    #[arg(long)]
    online: bool,

    /// Print each call and its whole result as JSON
    #[arg(long)]
    json: bool,
}

impl Demo {
    pub async fn run(self, home: Option<&Path>) -> Result<ExitCode> {
        let scratch = Scratch::new(Home::open(home).ok().as_ref(), self.online);
        let scratch = scratch.context("cannot prepare the demo's scratch home")?;
        let (address, screen) = (session::own_server(Some(&scratch.root), Vec::new()), Screen::new(false));
        let tour = Session::run(&address, &screen, async |session| self.tour(session, &scratch.root).await);
        // Caught, so that the scratch home is still removed.
        let calls = tokio::select! {
            biased;
            Ok(()) = tokio::signal::ctrl_c() => bail!("interrupted"),
            calls = tour => calls?,
        };
        if self.json {
            terminal::print_json(&calls)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    async fn tour(&self, session: &Session, root: &Path) -> Result<Vec<Value>> {
        let listing = session.tools(None).await?;
        let count = format!("{} tools", listing.tools.len());
        self.say(format!(
            "{} serves {count} over MCP. Each call runs in a fresh WASI sandbox.",
            style("toolcrib").bold()
        ))?;
        self.say(style(format!("This tour uses a scratch home, {SCRATCH}, and removes it afterwards.")).dim())?;

        let (mut calls, mut found) = (Vec::new(), None);
        for step in STEPS.iter().filter(|step| self.online || step.expect != Expect::Network) {
            // The server has said why a tool is missing.
            let Some(tool) = listing.find(step.tool) else { continue };
            let words =
                step.words.iter().map(|&word| if word == FOUND_URL { found.clone() } else { Some(word.to_owned()) });
            let Some(words) = words.collect::<Option<Vec<String>>>() else { continue };
            let words: Vec<_> = words.iter().filter_map(|word| Word::parse(word)).collect();
            let arguments = arguments::from_words(&words, &tool.input_schema(), |path| Err(path.to_owned()));
            let arguments = arguments.map_err(anyhow::Error::msg)?;
            if !step.heading.is_empty() {
                self.say(format!("\n{}", style(format!("# {}", step.heading)).green().bold()))?;
            }
            self.say(command(step.tool, &words))?;

            let working = session.screen.working("Calling", step.tool);
            let reply = session.client.call(step.tool, arguments.clone()).await?;
            drop(working);
            self.show(step, &reply, root)?;
            if step.expect == Expect::Undo {
                self.undo(root)?;
            }
            if step.tool == "web_search" {
                found = reply
                    .structured()
                    .and_then(|data| data["results"][0]["url"].as_str())
                    .map(|url| format!("url={url}"));
            }
            calls.push(json!({"tool": step.tool, "arguments": arguments, "result": reply}));
        }

        let next = |command: &str, purpose| format!("  {:32} {purpose}", style(command).cyan());
        self.say(format!("\n{}", style("# Next").green().bold()))?;
        if !self.online {
            self.say(next("toolcrib demo --online", "adds web search, fetch and GitHub"))?;
        }
        self.say(next("toolcrib list", "shows every tool and what it can reach"))?;
        self.say(next("toolcrib install npm:PACKAGE", "puts an npm MCP server in the sandbox"))?;
        self.say(next("toolcrib connect claude-desktop", "gives the tools to an MCP client"))?;
        Ok(calls)
    }

    /// Does what `toolcrib changes ID` and `toolcrib undo --yes` do.
    fn undo(&self, root: &Path) -> Result<()> {
        let (journal, settings) = (Journal::new(&Home::open(Some(root))?), JournalConfig::default());
        let undo = journal.plan_undo(Selection::Last, false, &settings)?;
        let change = undo.changes.first().context("the edit is not in the journal")?;
        let differences = journal.differences(change)?;
        let command = |words: &str| self.say(format!("{} toolcrib {}", style("$").dim(), style(words).cyan().bold()));
        let output = |text: &str| {
            text.replace(&*root.to_string_lossy(), SCRATCH).lines().try_for_each(|line| self.say(format!("  {line}")))
        };
        command(&format!("changes {}", change.id))?;
        differences.iter().try_for_each(|difference| output(&changes::diff(&journal, difference)))?;
        command("undo --yes")?;
        journal.undo(&undo, &settings)?;
        for Difference { path, .. } in &differences {
            let text = std::fs::read_to_string(path)?;
            output(&format!("{} ends in {} again", path.display(), text.lines().last().unwrap_or_default()))?;
        }
        Ok(())
    }

    fn show(&self, step: &Step, reply: &Reply, root: &Path) -> Result<()> {
        let (lines, colour) = match (step.expect, reply.is_error()) {
            (Expect::Success | Expect::Undo, true) => bail!("{} failed: {}", step.tool, reply.text()),
            (Expect::Denial, false) => bail!("{} should have been denied, and was not", step.tool),
            (Expect::Denial, true) => (vec![reply.text()], Style::new().red()),
            (Expect::Network, true) => (vec![reply.text()], Style::new().yellow()),
            (_, false) => ((step.sum_up)(reply, reply.structured().unwrap_or_default()), Style::new()),
        };
        let text = lines.join("\n").replace(&*root.to_string_lossy(), SCRATCH);
        let lines = terminal::wrap(&text::printable(&text), terminal::width().unwrap_or(WIDTH).clamp(20, WIDTH) - 2);
        lines
            .iter()
            .filter(|line| !line.is_empty())
            .try_for_each(|line| self.say(format!("  {}", colour.apply_to(line))))
    }

    fn say(&self, line: impl std::fmt::Display) -> Result<()> {
        if self.json { Ok(()) } else { terminal::print(line) }
    }
}

/// The call as it would be typed, folded where it is too long.
fn command(tool: &str, words: &[Word]) -> String {
    let mut command = format!("{} toolcrib call {}", style("$").dim(), style(tool).cyan().bold());
    for word in words {
        let Word::Text(key, value) = word else { continue };
        let is_plain = value.chars().all(|letter| letter.is_ascii_alphanumeric() || "./,:_-".contains(letter));
        let value = if is_plain { value.to_string() } else { format!("'{}'", value.replace('\'', r"'\''")) };
        // A script starts on a line of its own.
        let value = if value.contains('\n') { value.replacen('\'', "'\n", 1) } else { value };
        let used = console::measure_text_width(command.lines().last().unwrap_or_default());
        let wanted = key.len() + value.lines().next().unwrap_or_default().len() + " = \\".len();
        let value = text::printable(&value).lines().map(|line| style(line).yellow().to_string()).collect::<Vec<_>>();
        command += &format!("{}{key}={}", if used + wanted > WIDTH { " \\\n    " } else { " " }, value.join("\n"));
    }
    command
}
