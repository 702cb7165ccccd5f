//! `toolcrib list`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use serde::Serialize;
use serde_json::Value;
use toolcrib_model::text;

use super::session::{Screen, ServerOptions, Session};
use super::terminal::{self, Cell, Style, Table, style};
use crate::client::{Tool, ToolList, arguments};

/// Prose is hard to read in longer lines, however wide the terminal.
const WIDEST_PROSE: usize = 100;
const NARROWEST_SUMMARY: usize = 20;

/// A maximum this high is there for the validator, and tells a person nothing.
const PRACTICALLY_UNBOUNDED: f64 = 1e6;

/// In the overview, a grant to call more tools than this is only counted.
const MAX_CALLS_NAMED: usize = 3;

const EXAMPLES: &str = "\
toolcrib list
toolcrib list read_file
toolcrib list --server http://127.0.0.1:8080/mcp --json";

/// List the tools and what each can reach, or one tool's arguments
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct List {
    /// A tool to show in full, or a component whose tools to list
    #[arg(value_name = "TOOL")]
    name: Option<String>,

    /// Print JSON, with every schema
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    server: ServerOptions,
}

/// A tool as MCP lists it, with what toolcrib adds brought to the top.
#[derive(Serialize)]
struct Entry<'a> {
    #[serde(flatten)]
    tool: &'a Tool,
    component: Option<&'a str>,
    reach: Option<Vec<&'a str>>,
}

impl<'a> Entry<'a> {
    fn of(tool: &'a Tool) -> Self {
        Self { tool, component: tool.component(), reach: tool.component().map(|_| tool.reach()) }
    }
}

impl List {
    pub async fn run(self, home: Option<&Path>) -> Result<ExitCode> {
        let (address, name) = (self.server.address(home, Vec::new())?, self.name.as_deref());
        let screen = Screen::new(self.server.verbose);
        let listing = Session::run(&address, &screen, async |session| session.tools(name).await).await?;

        let chosen = |tool: &&Tool| name.is_none() || tool.component() == name;
        let mut tools: Vec<_> = listing.tools.iter().filter(chosen).collect();
        tools.sort_by_key(|tool| tool.component());
        match (name.map(|name| (name, listing.find(name))), self.json) {
            (Some((_, Some(tool))), true) => terminal::print_json(&Entry::of(tool))?,
            (Some((_, Some(tool))), false) => terminal::print(details(tool))?,
            (Some((name, None)), _) if tools.is_empty() => return Err(unknown_tool(name, &listing)),
            (_, true) => terminal::print_json(&tools.into_iter().map(Entry::of).collect::<Vec<_>>())?,
            _ if tools.is_empty() => terminal::note("the server offers no tools"),
            _ => terminal::print(overview(&tools))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

pub fn unknown_tool(name: &str, listing: &ToolList) -> anyhow::Error {
    let suggestion = text::did_you_mean(name, listing.tools.iter().map(|tool| tool.name.as_str()));
    anyhow!("Unknown tool `{name}`.{suggestion}")
}

/// Grouped by component on a terminal. In a pipe, each line has all there is to know of one tool.
fn overview(tools: &[&Tool]) -> String {
    let sandboxed = tools.iter().all(|tool| tool.component().is_some());
    let (Some(width), true) = (terminal::width(), sandboxed) else {
        let mut table = Table::new(if sandboxed { &["tool", "component", "reach"] } else { &["tool", "description"] });
        for tool in tools {
            let rest = match tool.component() {
                Some(component) if sandboxed => vec![component.to_owned(), reach(tool, str::to_owned)],
                _ => vec![summary(tool)],
            };
            table.row([Cell::styled(&tool.name, Style::new().cyan())].into_iter().chain(rest.iter().map(Cell::from)));
        }
        return table.to_string();
    };
    let names = tools.iter().map(|tool| text::one_line(&tool.name).chars().count()).max().unwrap_or(0) + 2;
    let group = |tools: &[&Tool]| {
        let mut table = Table::default();
        let component = format!("{:names$}", tools[0].component().unwrap_or_default());
        let reach = if tools[0].reach().is_empty() { "reaches nothing".into() } else { reach(tools[0], abridged) };
        table.row([Cell::styled(component, Style::new().bold()), Cell::styled(reach, Style::new().yellow())]);
        for tool in tools {
            let summary = first_words(&summary(tool), width.saturating_sub(names + 2).max(NARROWEST_SUMMARY));
            table.row([Cell::styled(format!("  {}", tool.name), Style::new().cyan()), summary.into()]);
        }
        table.to_string()
    };
    tools.chunk_by(|a, b| a.component() == b.component()).map(group).collect::<Vec<_>>().join("\n\n")
}

fn reach(tool: &Tool, phrase: fn(&str) -> String) -> String {
    let phrases: Vec<_> = tool.reach().into_iter().map(phrase).collect();
    if phrases.is_empty() { "nothing".to_owned() } else { phrases.join("; ") }
}

fn first_words(text: &str, width: usize) -> String {
    match &terminal::wrap(text, width - 1)[..] {
        [first, _, ..] => format!("{}…", first.trim_end_matches([',', ';', ':'])),
        _ => text.to_owned(),
    }
}

fn abridged(phrase: &str) -> String {
    let home = std::env::home_dir().filter(|home| home.parent().is_some());
    match phrase.split_once(' ') {
        Some(("calls", tools)) if tools.split(',').count() > MAX_CALLS_NAMED => {
            format!("calls {} tools", tools.split(',').count())
        }
        Some((verb, path)) if let Some(rest) = home.and_then(|home| Path::new(path).strip_prefix(home).ok()) => {
            format!("{verb} {}", Path::new("~").join(rest).display())
        }
        _ => phrase.to_owned(),
    }
}

/// The first sentence of its description.
fn summary(tool: &Tool) -> String {
    let paragraph = tool.description().trim().split("\n\n").next().unwrap_or_default();
    let line = paragraph.split_whitespace().collect::<Vec<_>>().join(" ");
    let sentence = line.split(". ").next().unwrap_or_default().trim_end_matches('.');
    text::one_line(if sentence.is_empty() { tool.title().unwrap_or_default() } else { sentence }).into_owned()
}

fn details(tool: &Tool) -> String {
    let heading = |text| style(text).green().bold();
    let title = style(text::one_line(tool.title().unwrap_or_default()));
    let mut parts = vec![format!("{}  {title}", style(text::one_line(&tool.name)).cyan().bold()).trim_end().to_owned()];
    let width = terminal::width().map_or(usize::MAX, |width| width.min(WIDEST_PROSE));
    parts.push(terminal::wrap(&text::printable(tool.description().trim()), width).join("\n"));

    for (title, schema) in [("Arguments:", Some(tool.input_schema())), ("Result:", tool.output_schema())] {
        let Some(schema) = schema else { continue };
        let mut table = Table::default().indented(2);
        add_fields(&mut table, &schema, 0, title == "Arguments:");
        let rows = Some(table.to_string()).filter(|rows| !rows.is_empty());
        parts.push(format!("{}\n{}", heading(title), rows.as_deref().unwrap_or("  none")));
    }

    let mut facts = Table::default().indented(2);
    if let Some(component) = tool.component() {
        facts.row(["component", component]);
        facts.row(["reach", &reach(tool, str::to_owned)]);
    }
    facts.row(["behaviour", &behaviour(tool)]);
    parts.push(format!("{}\n{facts}", heading("About:")));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

/// A row for each property, with those of the objects that it holds below it.
fn add_fields(table: &mut Table, schema: &Value, depth: usize, is_input: bool) {
    for (name, property, required) in arguments::properties(schema) {
        let choices = Some(arguments::choices(property)).filter(|choices| !choices.is_empty());
        let notes = [
            (required && is_input).then(|| "Required.".to_owned()),
            property["description"].as_str().map(|about| about.split_whitespace().collect::<Vec<_>>().join(" ")),
            choices.map(|choices| format!("One of: {}.", choices.join(", "))),
            range(property).filter(|_| is_input),
            property.get("default").map(|default| format!("Default: {default}.")),
        ];
        table.row([
            Cell::styled(format!("{}{name}", "  ".repeat(depth)), Style::new().cyan()),
            Cell::styled(arguments::describe(property), Style::new().dim()),
            notes.into_iter().flatten().collect::<Vec<_>>().join(" ").into(),
        ]);
        add_fields(table, property.get("items").unwrap_or(property), depth + 1, is_input);
    }
}

fn range(property: &Value) -> Option<String> {
    let most = property.get("maximum").filter(|most| most.as_f64() < Some(PRACTICALLY_UNBOUNDED))?;
    Some(format!("From {} to {most}.", property.get("minimum")?))
}

fn behaviour(tool: &Tool) -> String {
    let effect = match (tool.hint("readOnlyHint"), tool.hint("destructiveHint")) {
        (Some(true), _) => "read-only",
        (_, Some(false)) => "adds, and never destroys",
        (_, Some(true)) => "destructive",
        (_, None) => "not stated, so taken as destructive",
    };
    let more = [("idempotentHint", "idempotent"), ("openWorldHint", "open-world")];
    let more = more.into_iter().filter(|(hint, _)| tool.hint(hint) == Some(true)).map(|(_, word)| word);
    [effect].into_iter().chain(more).collect::<Vec<_>>().join(", ")
}
