//! The agent behind `toolcrib ask`: a model chooses tools, and an MCP client runs them.

mod api;
mod briefing;
mod settings;
mod toolbox;
mod variables;

use std::time::Duration;

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::Value;
use toolcrib_model::Object;

use self::api::{Ending, Model};
pub use self::api::{Outcome, Tokens};
pub use self::settings::{Choices, Provider, Settings};
use self::toolbox::Toolbox;
pub use self::variables::Variables;
use crate::client::{Client, Tool};

/// The person for whom the agent works.
pub trait Operator {
    fn follow(&self, step: Step);

    /// Whether a destructive call may run, or what to tell the model.
    fn approve(&self, tool: &str, arguments: &Object) -> Result<(), String>;
}

pub enum Step<'a> {
    /// These resources are part of the system prompt.
    Read(&'a [String]),
    Thinking {
        turn: u32,
    },
    /// What the model said beside its calls.
    Remarked(&'a str),
    Retrying {
        reason: &'a str,
        wait: Duration,
    },
    Warning(&'a str),
    /// The host refused a call something that it had no grant for.
    Denied,
    Calling {
        tool: &'a str,
        arguments: &'a Object,
    },
    Called {
        tool: &'a str,
        outcome: &'a Outcome,
    },
    /// The total so far.
    Spent(Tokens),
}

#[derive(Serialize)]
pub struct Report {
    pub answer: String,
    pub model: String,
    pub turns: u32,
    pub calls: Vec<Record>,
    pub usage: Tokens,
}

/// One tool call that the model asked for.
#[derive(Serialize)]
pub struct Record {
    tool: String,
    arguments: Value,
    is_error: bool,
    result: String,
}

pub async fn ask(
    question: &str,
    settings: &Settings,
    client: &Client,
    tools: &[Tool],
    operator: &dyn Operator,
) -> Result<Report> {
    let toolbox = Toolbox::new(client, tools, operator);
    let system = briefing::write(client, settings.with_resources, operator).await;
    let mut model = Model::new(settings, system, toolbox.offers(), question, operator)?;
    let (mut calls, mut usage) = (Vec::new(), Tokens::default());
    for turn in 1..=settings.max_turns {
        let is_last = turn == settings.max_turns;
        operator.follow(Step::Thinking { turn });
        let said = model.next(is_last).await?;
        usage = usage + said.tokens;
        operator.follow(Step::Spent(usage));

        let text = without_reasoning(&said.text);
        if said.ending == Ending::Refused {
            bail!(format!("the model declined to answer. {text}").trim_end().to_owned());
        }
        if said.calls.is_empty() || is_last {
            match (text.is_empty(), said.ending == Ending::CutOff) {
                _ if !said.calls.is_empty() && text.is_empty() => break,
                (true, true) => bail!("the model reached its token limit before it gave an answer"),
                (true, false) => bail!("the model gave an empty answer"),
                (false, true) => operator.follow(Step::Warning("the answer was cut short by the model's token limit")),
                (false, false) => {}
            }
            return Ok(Report { answer: text.to_owned(), model: settings.model.clone(), turns: turn, calls, usage });
        }
        if !text.is_empty() {
            operator.follow(Step::Remarked(text));
        }
        let outcomes = toolbox.run(&said.calls).await?;
        calls.extend(said.calls.iter().zip(&outcomes).map(|(call, outcome)| Record {
            tool: toolbox.real_name(&call.name).to_owned(),
            arguments: call.arguments.clone().map(Value::Object).unwrap_or_default(),
            is_error: outcome.is_error,
            result: outcome.text.clone(),
        }));
        model.report(&said.calls, &outcomes, turn + 1 == settings.max_turns);
    }
    bail!("the model still wanted tools on turn {}, its last; allow more with --max-turns", settings.max_turns)
}

/// Local reasoning models think aloud before they answer. One that is cut off never closes the tag.
fn without_reasoning(text: &str) -> &str {
    let after = |tag: &str| {
        let thoughts = text.trim_start().strip_prefix(&format!("<{tag}>"))?;
        Some(thoughts.split_once(&format!("</{tag}>")).map_or("", |(_, answer)| answer))
    };
    ["think", "thinking"].into_iter().find_map(after).unwrap_or(text).trim()
}
