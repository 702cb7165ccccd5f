//! Questions for the person at the terminal. They read whole lines, so Ctrl-C leaves the terminal as it was.

use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result};
use console::style;
use toolcrib_model::text;

use super::progress;

/// Whether someone can both see a question and answer it.
pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Before a question that comes unannounced, so that keys pressed while waiting cannot answer it.
pub fn discard_typed_ahead() {
    #[cfg(unix)]
    let _ = rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush);
}

/// The trimmed answer to `question [hint]`, or `None` at the end of input. Check [`is_interactive`] first.
pub fn ask(question: &str, hint: &str) -> Result<Option<String>> {
    let question = style(text::one_line(question)).bold().for_stderr();
    let hint = if hint.is_empty() { String::new() } else { format!("[{}] ", text::one_line(hint)) };
    let read = || {
        let mut answer = String::new();
        write!(io::stderr(), "{question} {}", style(hint).dim().for_stderr())?;
        if io::stdin().read_line(&mut answer)? == 0 {
            return writeln!(io::stderr()).map(|()| None);
        }
        Ok(Some(answer.trim().to_owned()))
    };
    progress::aside(read).context("cannot read an answer from the terminal")
}

/// Asks until the answer is yes or no. Enter means `default`, and the end of input means no.
pub fn confirm(question: &str, default: bool) -> Result<bool> {
    while let Some(answer) = ask(question, if default { "Y/n" } else { "y/N" })? {
        match answer.to_lowercase().as_str() {
            "" => return Ok(default),
            "y" | "yes" => return Ok(true),
            "n" | "no" => break,
            _ => {}
        }
    }
    Ok(false)
}
