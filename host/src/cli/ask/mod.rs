//! `toolcrib ask`.

mod narrator;

use std::io;
use std::num::NonZeroU32;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use toolcrib_model::text;

use self::narrator::Narrator;
use super::session::{Screen, ServerOptions, Session};
use super::terminal;
use crate::agent::{self, Choices, Provider, Settings, Variables};

const EXAMPLES: &str = "\
toolcrib ask 'How many days are there until 1 March?'
toolcrib ask --workspace ~/books 'Chart sales.csv by month, as sales.png'
OPENAI_BASE_URL=http://localhost:11434/v1 toolcrib ask -m qwen3 'Work out 3^9'";

/// Let a model answer a question with the tools
///
/// It needs ANTHROPIC_API_KEY or OPENAI_API_KEY, or OPENAI_BASE_URL alone for Ollama and llama.cpp. These and the
/// other settings come from the environment, or else from a .env file in the current folder.
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Ask {
    /// The question, or - to read it from stdin
    #[arg(required = true)]
    question: Vec<String>,

    /// Whose API to use [default: the one whose key is set]
    #[arg(long, ignore_case = true)]
    provider: Option<Provider>,

    /// The model [env: ANTHROPIC_MODEL, OPENAI_MODEL]
    #[arg(short, long)]
    model: Option<String>,

    /// The most times to ask the model; the last is without tools [env: AGENT_MAX_TURNS] [default: 8]
    #[arg(long, value_name = "N")]
    max_turns: Option<NonZeroU32>,

    /// Keep the server's resources, such as your newest documents, out of the prompt
    #[arg(long)]
    no_resources: bool,

    /// Run destructive tools without asking
    #[arg(short, long)]
    yes: bool,

    /// Print the answer, the calls and the token use as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    server: ServerOptions,
}

impl Ask {
    pub async fn run(self, home: Option<&Path>) -> Result<ExitCode> {
        let question = match self.question.join(" ") {
            dash if dash == "-" => io::read_to_string(io::stdin()).context("cannot read stdin")?,
            words => words,
        };
        if question.trim().is_empty() {
            return Err(terminal::usage("the question is empty"));
        }
        let address = self.server.address(home, Vec::new())?;
        let choices = Choices {
            provider: self.provider,
            model: self.model,
            max_turns: self.max_turns,
            with_resources: !self.no_resources,
        };
        let settings = Settings::resolve(choices, &Variables::load(Path::new(".env"))?)?;
        settings.withheld.iter().for_each(terminal::warning);

        let screen = Screen::new(self.server.verbose);
        let narrator = Narrator::new(&screen, settings.max_turns, self.yes);
        let asked = Session::run(&address, &screen, async |session| {
            let tools = session.tools(None).await?.tools;
            let offered = text::counted(tools.len() as u64, "tool");
            terminal::status("Asking", format!("{} at {}, with {offered}", settings.model, settings.origin()));
            agent::ask(&question, &settings, &session.client, &tools, &narrator).await
        });
        let report = asked.await;
        // Tokens were spent even if no answer came of them.
        narrator.finish(report.is_ok());
        let report = report?;
        if self.json {
            terminal::print_json(&report)?
        } else {
            terminal::print(laid_out(&report.answer))?
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// On a terminal, the answer stands apart from the steps, and its prose is wrapped. Code and tables are not.
fn laid_out(answer: &str) -> String {
    let answer = answer.lines().map(text::printable);
    let Some(width) = terminal::width() else { return answer.collect::<Vec<_>>().join("\n") };
    let (mut lines, mut in_code) = (vec![String::new()], false);
    for line in answer {
        in_code ^= line.trim_start().starts_with("```");
        lines.extend(terminal::wrap(&line, if in_code || line.starts_with('|') { usize::MAX } else { width }));
    }
    lines.join("\n")
}
