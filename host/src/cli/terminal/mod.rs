//! How every command speaks: data on stdout, commentary and questions on stderr.
//!
//! Colour comes from [`style`], which is plain in a pipe and under `NO_COLOR`. Everything here escapes
//! what could drive a terminal, except [`print`] and [`write`]: before styling a component's or a
//! server's words for those, pass them through `text::printable` or `text::one_line`.

mod hidden;
mod layout;
mod progress;
mod prompt;

use std::fmt::{Display, Write as _};
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, Result};
use console::Term;
pub use console::{Style, style};
use serde::Serialize;
use toolcrib_model::text;

pub use self::hidden::ask_hidden;
pub use self::layout::{Cell, Table, width, wrap};
pub use self::progress::Progress;
pub use self::prompt::{ask, confirm, discard_typed_ahead, is_interactive};

/// Verbs are right-aligned in this many columns, as cargo's are.
const VERB_WIDTH: usize = 12;

/// The command line was wrong, rather than the work: the exit status is 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

/// Whoever was reading has had enough, as `head` does. The command unwinds, and ends in silence.
#[derive(Debug, thiserror::Error)]
#[error("stdout was closed")]
struct ClosedPipe;

/// An error that ends the command with status 2.
pub fn usage(message: impl Into<String>) -> anyhow::Error {
    Usage(message.into()).into()
}

/// Reports the error that ended a command, and gives the exit status.
pub fn conclude(failure: &anyhow::Error) -> ExitCode {
    if failure.is::<ClosedPipe>() {
        return ExitCode::SUCCESS;
    }
    error(format!("{failure:#}"));
    if failure.is::<Usage>() { ExitCode::from(2) } else { ExitCode::FAILURE }
}

/// Writes to stdout, and flushes.
pub fn write(bytes: impl AsRef<[u8]>) -> Result<()> {
    let written = progress::aside(|| {
        let mut stdout = io::stdout().lock();
        stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush())
    });
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(ClosedPipe.into()),
        written => written.context("cannot write to stdout"),
    }
}

/// Writes a line to stdout.
pub fn print(line: impl Display) -> Result<()> {
    write(format!("{line}\n"))
}

/// Writes indented JSON to stdout.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(printable_json(&serde_json::to_string_pretty(value)?))
}

/// The same JSON, with `\u` escapes for the characters that JSON allows and a terminal would act on.
pub fn printable_json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for letter in json.chars() {
        if letter != '\n' && text::is_unsafe(letter) {
            letter.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(safe, "\\u{unit:04x}"));
        } else {
            safe.push(letter);
        }
    }
    safe
}

/// `   Installed weather`, on stderr.
pub fn status(verb: &str, message: impl Display) {
    status_in(&Style::new().green(), verb, message);
}

/// Like [`status`], with the verb in another colour.
pub fn status_in(colour: &Style, verb: &str, message: impl Display) {
    let verb = colour.clone().bold().for_stderr().apply_to(verb);
    remark(format_args!("{verb:>VERB_WIDTH$} {}", text::one_line(&message.to_string())));
}

/// `error: …`, on stderr. A command that stops returns its error instead.
pub fn error(message: impl Display) {
    labelled(Style::new().red(), "error", &message.to_string());
}

/// `warning: …`, on stderr.
pub fn warning(message: impl Display) {
    labelled(Style::new().yellow(), "warning", &message.to_string());
}

/// `note: …`, on stderr.
pub fn note(message: impl Display) {
    labelled(Style::new().cyan(), "note", &message.to_string());
}

/// Later lines are indented, so that none can pass for a message of its own.
fn labelled(colour: Style, label: &str, message: &str) {
    let message = format!("{label}: {}", text::printable(message.trim_end()));
    let width = Term::stderr().size_checked().map_or(usize::MAX, |(_, columns)| usize::from(columns).saturating_sub(2));
    let message = wrap(&message, width).join("\n  ");
    remark(format_args!("{}{}", colour.bold().for_stderr().apply_to(label), &message[label.len()..]));
}

/// A line on stderr, as it is. There is nowhere to report that this failed.
pub fn remark(line: impl Display) {
    progress::aside(|| _ = io::stderr().write_all(format!("{line}\n").as_bytes()));
}
