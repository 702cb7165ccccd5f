//! Tables and wrapped text. Only a terminal has a width: in a pipe, lines stay whole for `grep`.

use std::fmt;

use console::{Style, Term, measure_text_width};
use toolcrib_model::text;

const GAP: usize = 2;

/// A last column narrower than this is harder to read than one that overflows.
const NARROWEST_COLUMN: usize = 20;

/// The columns of the terminal that stdout is, if it is one.
pub fn width() -> Option<usize> {
    Term::stdout().size_checked().map(|(_, columns)| columns.into())
}

/// Breaks plain text at spaces into lines of at most `width` columns, keeping each paragraph's indentation.
/// What a reader would copy stays whole: a path, or a command.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in text.split('\n') {
        let body = paragraph.trim_start_matches(' ');
        let indent = paragraph.len() - body.strip_prefix("- ").unwrap_or(body).len();
        let (mut line, mut used) = (paragraph[..indent].to_owned(), indent);
        for word in words(&paragraph[indent..]) {
            let visible = measure_text_width(word.trim_end());
            if visible > 0 && used + visible > width && used > indent {
                lines.push(line.trim_end().to_owned());
                (line, used) = (" ".repeat(indent), indent);
            }
            line.push_str(word);
            used += measure_text_width(word);
        }
        lines.push(line.trim_end().to_owned());
    }
    lines
}

/// Each with the space after it. One of our commands is a single word, in backticks or after a colon.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let (before, rest) = text.split_at(start);
        let whole = match rest.strip_prefix("`toolcrib ") {
            Some(command) => command.find('`').map_or(0, |end| rest.len() - command.len() + end),
            None if before.ends_with(": ") && rest.starts_with("toolcrib ") && !rest.ends_with('.') => rest.len(),
            None => 0,
        };
        let length = rest[whole..].find(' ').map_or(rest.len(), |space| whole + space + 1);
        start += length;
        (length > 0).then(|| &rest[..length])
    })
}

/// One line of plain text, and its style.
pub struct Cell {
    text: String,
    style: Style,
}

impl Cell {
    pub fn styled(text: impl AsRef<str>, style: Style) -> Self {
        Self { text: text::one_line(text.as_ref()).into_owned(), style }
    }
}

impl<T: AsRef<str>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::styled(text, Style::new())
    }
}

/// Aligned columns, of which the last wraps. It displays with no final line end, ready for `print`.
#[derive(Default)]
pub struct Table {
    rows: Vec<Vec<Cell>>,
    indent: usize,
}

impl Table {
    /// `Table::default()` has no headings.
    pub fn new(headings: &[&str]) -> Self {
        let headings = headings.iter().map(|heading| Cell::styled(heading.to_uppercase(), Style::new().dim()));
        Self { rows: vec![headings.collect()], indent: 0 }
    }

    pub fn indented(self, indent: usize) -> Self {
        Self { indent, ..self }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Into<Cell>>) {
        self.rows.push(cells.into_iter().map(Into::into).collect());
    }

    fn lines(&self, width: Option<usize>) -> Vec<String> {
        let columns = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let widest =
            |column: usize| self.rows.iter().filter_map(|row| Some(measure_text_width(&row.get(column)?.text))).max();
        let widths: Vec<_> = (0..columns).map(|column| widest(column).unwrap_or(0) + GAP).collect();
        let mut lines = Vec::new();
        for row in &self.rows {
            let Some((last, leading)) = row.split_last() else { continue };
            let mut lead = " ".repeat(self.indent);
            for (Cell { text, style }, width) in leading.iter().zip(&widths) {
                lead += &format!("{}{}", style.apply_to(text), " ".repeat(width - measure_text_width(text)));
            }
            let start = measure_text_width(&lead);
            let room = width.map_or(usize::MAX, |width| width.saturating_sub(start).max(NARROWEST_COLUMN));
            for piece in wrap(&last.text, room) {
                lines.push(format!("{lead}{}", last.style.apply_to(piece)).trim_end().to_owned());
                lead = " ".repeat(start);
            }
        }
        lines
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.lines(width()).join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_align_and_the_last_column_wraps_under_itself() {
        let mut table = Table::default();
        table.row(["語語", "one two three four five six seven"]);
        table.row(["a", "b\nc"]);
        assert_eq!(table.lines(Some(30)), ["語語  one two three four five", "      six seven", "a     b\\nc"]);
        assert_eq!(table.lines(None)[0], "語語  one two three four five six seven");
    }

    #[test]
    fn a_long_word_stays_whole_and_indentation_is_kept() {
        assert_eq!(wrap("  /a/long/path and more\n\nend", 8), ["  /a/long/path", "  and", "  more", "", "end"]);
        assert_eq!(wrap("- one two", 6), ["- one", "  two"]);
    }

    #[test]
    fn a_command_is_never_broken() {
        assert_eq!(wrap("allow it: toolcrib grant a --read b", 20), ["allow it:", "toolcrib grant a --read b"]);
        assert_eq!(wrap("run `toolcrib approve a`, then go", 12), ["run", "`toolcrib approve a`,", "then go"]);
    }
}
