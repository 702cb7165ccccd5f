//! Paragraphs, headings, list items and tables, one after the other.

use super::table;
use crate::bounds;

/// What a paragraph is, beside its text.
#[derive(Default)]
pub struct Role {
    /// From 0.
    pub heading: Option<usize>,
    /// Its depth in a list, from 0, and the label that a reader sees: `-`, `7.`, `(b)`, `2.1`.
    pub item: Option<(usize, String)>,
}

#[derive(Default)]
pub struct Blocks {
    text: String,
    /// The first top-level heading.
    pub headline: Option<String>,
    after_item: bool,
    /// In a table's cell or a note, where Markdown has no blocks.
    is_one_line: bool,
}

impl Blocks {
    pub fn one_line() -> Self {
        Self { is_one_line: true, ..Self::default() }
    }

    pub fn paragraph(&mut self, role: &Role, text: &str) {
        if text.is_empty() {
            return;
        }
        let (depth, label) = role.item.as_ref().map_or((0, ""), |(depth, label)| (*depth, label.as_str()));
        let label = if role.heading.is_some() && label == "-" { "" } else { label };
        let line = format!("{label}{}{text}", if label.is_empty() { "" } else { " " });
        match role.heading {
            _ if self.is_one_line => self.add(&line, false),
            Some(level) => {
                if level == 0 && self.headline.is_none() {
                    self.headline = bounds::title(text);
                }
                self.add(&format!("{} {}", "#".repeat(level.min(5) + 1), line.replace('\n', " ")), false);
            }
            None => self.add(&format!("{}{line}", "   ".repeat(depth.min(8))), role.item.is_some()),
        }
    }

    pub fn table(&mut self, rows: &[Vec<String>]) {
        if !self.is_one_line {
            return self.block(&table::lines(rows).join("\n"));
        }
        // Markdown cannot nest tables.
        let rows = rows.iter().filter(|row| row.iter().any(|cell| !cell.is_empty()));
        self.block(&rows.map(|row| row.join(", ")).collect::<Vec<_>>().join("; "));
    }

    /// Adds Markdown as it is.
    pub fn block(&mut self, text: &str) {
        self.add(text, false);
    }

    fn add(&mut self, block: &str, is_item: bool) {
        if block.is_empty() {
            return;
        }
        self.text.push_str(match () {
            () if self.text.is_empty() => "",
            () if self.is_one_line => " ",
            () if is_item && self.after_item => "\n",
            () => "\n\n",
        });
        self.text.push_str(block);
        self.after_item = is_item;
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// The headers and footers that say something. A bare page number does not, and odd and even pages often share one.
pub fn distinct_margins(texts: Vec<String>) -> impl Iterator<Item = String> {
    let mut seen = std::collections::HashSet::new();
    texts.into_iter().filter(move |text| text.contains(char::is_alphabetic) && seen.insert(text.clone()))
}
