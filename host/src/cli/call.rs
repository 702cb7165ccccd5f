//! `toolcrib call`.

use std::ffi::OsString;
use std::io::{self, BufRead, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use toolcrib_model::{Object, text};
use toolcrib_runtime::code;

use super::session::{self, Screen, ServerOptions, Session, reply};
use super::terminal::{self, style, usage};
use crate::client::arguments::{self, Word};
use crate::client::{Reply, ToolList};

/// A tool that needs no arguments waits this long for some on stdin, which may be a pipe that never closes.
const STDIN_TIMEOUT: Duration = Duration::from_millis(200);

const EXAMPLES: &str = "\
toolcrib call calculate expression='2^100'
toolcrib call add_document content='Boiler due in March' tags=home,heating
toolcrib call search_documents '{\"query\": \"boiler\", \"limit\": 3}'
toolcrib call run_python code@=report.py --output chart.png
toolcrib call --component target/weather.wasm forecast city=Oslo";

/// Call one tool
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Call {
    /// The tool, as `toolcrib list` names it
    tool: String,

    /// key=value, key:=JSON or key@=FILE; or one JSON object; or - for JSON on stdin
    arguments: Vec<String>,

    /// Save the images, or other binary content, that the tool returns
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Print the whole MCP result as JSON
    #[arg(long)]
    json: bool,

    /// Try a .wasm file without installing it, under the grants that the config gives its name
    #[arg(long, value_name = "FILE", conflicts_with = "server")]
    component: Option<PathBuf>,

    /// The name to try it under [default: the file's]
    #[arg(long, requires = "component")]
    name: Option<String>,

    #[command(flatten)]
    server: ServerOptions,
}

/// Arguments as far as they can be read without the tool's schema.
enum Given<'a> {
    Nothing,
    Json(Object),
    Words(Vec<Word<'a>>),
}

impl Call {
    pub async fn run(self, home: Option<&Path>) -> Result<ExitCode> {
        let given = self.given()?;
        let trial = self.component.as_deref().map(|file| self.trial(file, home)).transpose()?;
        let (trial, serving) = trial.unzip();
        let address = self.server.address(home, serving.unwrap_or_default())?;
        let screen = Screen::new(self.server.verbose);
        let reply = Session::run(&address, &screen, async |session| self.call(session, given, trial).await).await?;

        // A crash's message quotes it already.
        let guest_stderr = screen.take_guest_stderr();
        if self.component.is_some()
            && !guest_stderr.is_empty()
            && !(reply.is_error() && reply.text().contains(guest_stderr.trim()))
        {
            terminal::remark(style(text::printable(guest_stderr.trim_end())).dim().for_stderr());
        }
        self.show(&reply)
    }

    fn given(&self) -> Result<Given<'_>> {
        match &self.arguments[..] {
            [] => Ok(Given::Nothing),
            [only] if only == "-" => json_object(&read_stdin()?).map(Given::Json),
            [only] if only.trim_start().starts_with(['{', '[']) => json_object(only).map(Given::Json),
            words => {
                let misspelt = |word| {
                    let tool = &self.tool;
                    usage(format!("`{word}` is not key=value; `toolcrib list {tool}` shows the keys"))
                };
                let words = words.iter().map(|word| Word::parse(word).ok_or_else(|| misspelt(word)));
                words.collect::<Result<_>>().map(Given::Words)
            }
        }
    }

    /// The name under which `file` is served, and the arguments that make the server do so.
    fn trial(&self, file: &Path, home: Option<&Path>) -> Result<(String, Vec<OsString>)> {
        code::read(file).with_context(|| format!("cannot try {}", file.display()))?;
        let host = crate::standard::host(home, None)?;
        let name = match &self.name {
            Some(name) => name.clone(),
            None => {
                // Cargo writes `my-tool` as `my_tool.wasm`.
                let stem = file.file_stem().unwrap_or_default().to_string_lossy();
                let tables = host.config()?.components;
                let dashed = Some(stem.replace('_', "-")).filter(|dashed| tables.contains_key(dashed));
                dashed.filter(|_| !tables.contains_key(&*stem)).unwrap_or_else(|| stem.into_owned())
            }
        };
        host.check_name(&name).map_err(|reason| usage(format!("{reason}; choose another with --name")))?;
        let serving = vec![session::option(&format!("--trial={name}"), &std::path::absolute(file)?)];
        Ok((name, serving))
    }

    async fn call(&self, session: &Session, given: Given<'_>, trial: Option<String>) -> Result<Reply> {
        let listing = session.tools(trial.is_none().then_some(&self.tool)).await?;
        let name = match trial {
            Some(component) => self.tool_of(&component, &listing)?,
            None => self.tool.clone(),
        };
        let schema = match listing.find(&name) {
            Some(tool) => tool.input_schema(),
            // Toolcrib's server knows why a tool is missing, so it is left to say.
            None if listing.tools.iter().any(|tool| tool.component().is_some()) => {
                return session.client.call(&name, Object::new()).await;
            }
            None => return Err(super::list::unknown_tool(&name, &listing)),
        };
        let arguments = match given {
            Given::Json(arguments) => arguments,
            Given::Words(words) => arguments::from_words(&words, &schema, read_file).map_err(usage)?,
            Given::Nothing => piped_arguments(&schema).await?,
        };
        let _working = session.screen.working("Calling", &name);
        session.client.call(&name, arguments).await
    }

    /// The author may leave the component's prefix out.
    fn tool_of(&self, component: &str, listing: &ToolList) -> Result<String> {
        let prefix = format!("{component}__");
        let short = |name: &str| name.strip_prefix(&prefix).unwrap_or(name).to_owned();
        let tools: Vec<_> = listing.tools.iter().filter(|tool| tool.component() == Some(component)).collect();
        if let Some(tool) = tools.iter().find(|tool| short(&tool.name) == short(&self.tool)) {
            return Ok(tool.name.clone());
        }
        let names: Vec<_> = tools.iter().map(|tool| short(&tool.name)).collect();
        if names.is_empty() {
            bail!("the component `{component}` offers no tools");
        }
        let suggestion = text::did_you_mean(&self.tool, names.iter().map(String::as_str));
        bail!("`{component}` has no tool `{}`.{suggestion} It has: {}", self.tool, names.join(", "))
    }

    fn show(&self, reply: &Reply) -> Result<ExitCode> {
        // Saved first, so that a reader who closes the pipe early costs nothing.
        let saved = self.output.as_deref().map(|path| reply::save_media(reply, path)).transpose();
        if self.json {
            terminal::print_json(reply)?;
        } else if !reply.is_error() {
            reply::print_text(reply)?;
        }
        if reply.is_error() {
            bail!(reply.text());
        }
        match (saved?, reply.media().next()) {
            (Some(()), None) => terminal::warning("nothing was saved: the tool returned only text"),
            (None, Some(_)) if !self.json => {
                for (mime_type, base64) in reply.media() {
                    let media = reply::describe_media(mime_type, base64);
                    terminal::note(format!("it returned {media}; --output FILE saves that"));
                }
            }
            _ => {}
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn json_object(json: &str) -> Result<Object> {
    match serde_json::from_str(json.trim_start_matches('\u{feff}')) {
        Ok(Value::Object(arguments)) => Ok(arguments),
        Ok(_) => Err(usage("the arguments must be a JSON object, such as {\"key\": \"value\"}")),
        Err(error) => Err(usage(format!("the arguments are not valid JSON: {error}"))),
    }
}

fn read_stdin() -> Result<String> {
    io::read_to_string(io::stdin()).context("cannot read stdin")
}

fn read_file(path: &str) -> Result<String, String> {
    let read = if path == "-" { io::read_to_string(io::stdin()) } else { std::fs::read_to_string(path) };
    read.map_err(|error| format!("cannot read {path}: {error}"))
}

/// The JSON on stdin, if the command line had no arguments and some were piped in.
async fn piped_arguments(schema: &Value) -> Result<Object> {
    let required: Vec<_> = arguments::properties(schema).map(|(.., required)| required).collect();
    if io::stdin().is_terminal() || required.is_empty() {
        return Ok(Object::new());
    }
    if !required.contains(&true) {
        let readable = tokio::task::spawn_blocking(|| io::stdin().lock().fill_buf().is_ok());
        if tokio::time::timeout(STDIN_TIMEOUT, readable).await.is_err() {
            return Ok(Object::new());
        }
    }
    Some(read_stdin()?).filter(|json| !json.trim().is_empty()).map_or(Ok(Object::new()), |json| json_object(&json))
}
