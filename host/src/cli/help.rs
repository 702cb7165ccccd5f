//! The look of `--help`.

use std::fmt::Write;

use clap::builder::StyledStr;
use clap::builder::styling::{AnsiColor, Style, Styles};

const HEADING: Style = AnsiColor::Green.on_default().bold();
const LITERAL: Style = AnsiColor::Cyan.on_default().bold();

/// Cargo's colours.
pub const STYLES: Styles = Styles::styled()
    .header(HEADING)
    .usage(HEADING)
    .literal(LITERAL)
    .placeholder(AnsiColor::Cyan.on_default())
    .valid(LITERAL)
    .invalid(AnsiColor::Yellow.on_default().bold());

/// A section for the end of a command's help, from one example a line.
pub fn examples(lines: &str) -> StyledStr {
    let mut help = StyledStr::new();
    let _ = write!(help, "{HEADING}Examples:{HEADING:#}");
    lines.lines().for_each(|line| _ = write!(help, "\n  {line}"));
    help
}
