//! Reads a secret without showing it.

use std::io;

use anyhow::{Context, Result};
use console::style;
use toolcrib_model::text;

/// The trimmed line typed after `question`. Check `is_interactive` first.
pub fn ask_hidden(question: &str) -> Result<String> {
    let show =
        || console::Term::stderr().write_str(&format!("{}: ", style(text::one_line(question)).bold().for_stderr()));
    let line = super::progress::aside(|| read(show)).context("cannot read an answer from the terminal")?;
    Ok(line.trim().to_owned())
}

/// Echo goes off before the question appears, so that an instant paste is neither shown nor lost.
/// Ctrl-C ends the line rather than the process, so that echo always comes back on.
#[cfg(unix)]
fn read(show: impl FnOnce() -> io::Result<()>) -> io::Result<String> {
    use std::io::BufRead;

    use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, tcgetattr, tcsetattr};

    let mut stdin = io::stdin().lock();
    let usual = tcgetattr(&stdin)?;
    let (mut quiet, interrupt) = (usual.clone(), usual.special_codes[SpecialCodeIndex::VINTR]);
    quiet.local_modes -= LocalModes::ECHO | LocalModes::ISIG;
    quiet.special_codes[SpecialCodeIndex::VEOL] = interrupt;
    tcsetattr(&stdin, OptionalActions::Now, &quiet)?;
    let line = show().and_then(|()| Ok(stdin.fill_buf()?.to_vec()));
    tcsetattr(&stdin, OptionalActions::Now, &usual)?;
    console::Term::stderr().write_line("")?;

    let line = line?;
    stdin.consume(line.len());
    if line.last() == Some(&interrupt) {
        return Err(io::Error::other("it was interrupted"));
    }
    String::from_utf8(line).map_err(io::Error::other)
}

#[cfg(not(unix))]
fn read(show: impl FnOnce() -> io::Result<()>) -> io::Result<String> {
    show().and_then(|()| console::Term::stderr().read_secure_line())
}
