//! Tables and data files: CSV, JSON and YAML, as people really save them.
//!
//! ```ignore
//! let dialect = csv::Dialect::detect(text, b',', None, None, &mut notes);
//! let table = Table::new(csv::parse(text, dialect)?, None, Node::Text("".into()), &mut notes)?;
//! let table = Workbook::open(bytes)?.sheet(None)?.into_table(None, &mut notes)?;
//! ```
//!
//! Nothing with two readings is converted. A failure is a sentence that says how to fix the file or the call.

pub mod csv;
pub mod csv_writer;
mod dialect;
pub mod formula;
pub(crate) mod header;
pub mod json;
pub(crate) mod limits;
mod node;
mod row;
mod table;
mod warnings;
pub mod yaml;
pub mod yaml_writer;

pub use node::{Entry, Node};
pub use row::Row;
pub use table::{Record, Table};

type Result<T, E = String> = std::result::Result<T, E>;

/// The text inside a Markdown code fence, as left by copying from a chat. Line numbers are kept.
pub fn unfence(text: &str) -> &str {
    let inside = text.strip_prefix("```").and_then(|rest| rest.trim_end().strip_suffix("```"));
    inside.and_then(|inside| Some(&inside[inside.find(['\r', '\n'])?..])).unwrap_or(text)
}

/// At most about `width` bytes of `line` around the byte `focus`, with `…` where it was cut.
pub fn excerpt(line: &str, focus: usize, width: usize) -> String {
    let start = line.floor_char_boundary(focus.saturating_sub(width / 4).min(line.len().saturating_sub(width)));
    let end = line.floor_char_boundary(start + width);
    let mark = |cut| if cut { "…" } else { "" };
    format!("{}{}{}", mark(start > 0), &line[start..end], mark(end < line.len()))
}

/// How many lines end in `text`, whether with LF, CRLF or CR.
fn line_ends(text: &str) -> usize {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'\r', b'\n', bytes).filter(|at| !bytes[*at..].starts_with(b"\r\n")).count()
}

/// The same cases on every run, and no regression files in the source tree.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
