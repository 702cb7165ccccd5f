//! Finding the delimiter and the quoting of delimited text.

use std::collections::HashMap;

use super::csv::{Dialect, Quoting, Rows, declared_delimiter};
use super::row::SAMPLE_ROWS;

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];

impl Dialect {
    /// `usual` is the delimiter that the file's name suggests. `delimiter` and `quoting` are the caller's choice.
    pub fn detect(
        text: &str,
        usual: u8,
        delimiter: Option<u8>,
        quoting: Option<Quoting>,
        notes: &mut Vec<String>,
    ) -> Self {
        let delimiter = delimiter.or(declared_delimiter(text));
        let delimiter = delimiter.unwrap_or_else(|| detect_delimiter(text, usual, quoting.unwrap_or_default()));
        Self { delimiter, quoting: quoting.unwrap_or_else(|| detect_quoting(text, delimiter, notes)) }
    }
}

/// The delimiter that leaves no stray quotes and splits the most rows into the same number of cells.
fn detect_delimiter(text: &str, usual: u8, quoting: Quoting) -> u8 {
    let score = |delimiter: u8| {
        let mut sample = Rows::new(text, Dialect { delimiter, quoting });
        let widths: Vec<usize> =
            sample.by_ref().take(SAMPLE_ROWS).map_while(Result::ok).map(|row| row.cells.len()).collect();
        let agreeing = |width: usize| widths.iter().filter(|other| **other == width).count();
        let (rows, width) = widths.iter().filter(|width| **width > 1).map(|&width| (agreeing(width), width)).max()?;
        // In a single column of `a;b` values, the header is the one row that does not split.
        let single_column = widths[0] == 1 && width == 2 && rows + 1 >= widths.len() && !has_title(text);
        let plausible = delimiter == usual || (rows * 2 >= widths.len() && !single_column);
        // On a tie the comma loses: it is common inside cells, and the others are not.
        plausible.then_some((!sample.seen.stray_quotes, rows, delimiter == b'\t', width, delimiter != b','))
    };
    let scored = DELIMITERS.into_iter().filter_map(|delimiter| Some((score(delimiter)?, delimiter)));
    // Text that is quoted without fault under the usual delimiter is not to be split with faults under another.
    let mut usual_rows = Rows::new(text, Dialect { delimiter: usual, quoting });
    let faultless = usual_rows.by_ref().take(SAMPLE_ROWS).all(|row| row.is_ok()) && !usual_rows.seen.stray_quotes;
    scored.filter(|(score, _)| score.0 || !faultless).max().map_or(usual, |(_, delimiter)| delimiter)
}

fn has_title(text: &str) -> bool {
    text.starts_with('#') || text.lines().nth(1).is_some_and(|line| line.trim().is_empty())
}

/// How well the whole text reads in one dialect.
struct Survey {
    rows: usize,
    first_width: usize,
    /// The rows that are not of the commonest width. All of them, if a quote is never closed.
    misfits: usize,
    is_faulty: bool,
    quoted_cells: usize,
}

fn survey(text: &str, delimiter: u8, quoting: Quoting) -> Survey {
    let (mut reader, mut widths, mut is_cut) = (Rows::new(text, Dialect { delimiter, quoting }), HashMap::new(), false);
    let mut first_width = None;
    for row in reader.by_ref() {
        first_width.get_or_insert(row.as_ref().map_or(0, |row| row.cells.len()));
        match row {
            Ok(row) => *widths.entry(row.cells.len()).or_insert(0) += 1,
            Err(_) => is_cut = true,
        }
    }
    let rows: usize = widths.values().sum();
    let misfits = if is_cut { usize::MAX } else { rows - widths.values().max().unwrap_or(&0) };
    Survey {
        rows,
        first_width: first_width.unwrap_or(0),
        misfits,
        is_faulty: is_cut || reader.seen.broken_quotes,
        quoted_cells: reader.seen.quoted_cells,
    }
}

/// Standard quoting, unless the text reads better another way.
fn detect_quoting(text: &str, delimiter: u8, notes: &mut Vec<String>) -> Quoting {
    let holds = |bytes: &[u8]| memchr::memmem::find(text.as_bytes(), bytes).is_some();
    let opens_cell = |quote| [delimiter, b'\n', b'\r', b' '].iter().any(|before| holds(&[*before, quote]));
    let has_quoted = text.starts_with('"') || opens_cell(b'"');
    let may_be_single = holds(&[b'\'', delimiter]) || holds(&[delimiter, b'\'']);
    // A survey costs as much as reading the file, so the usual file, with its quotes in pairs on each line, is spared it.
    let is_unpaired = |line: &str| memchr::memchr_iter(b'"', line.as_bytes()).count() % 2 == 1;
    let is_doubtful =
        || matches!(delimiter, b'\t' | b'|') || holds(b"\\\"") || text.split(['\r', '\n']).any(is_unpaired);
    if !(may_be_single || (has_quoted && is_doubtful())) {
        return Quoting::Double;
    }
    let (standard, try_as) = (survey(text, delimiter, Quoting::Double), |quoting| survey(text, delimiter, quoting));
    let mut found = |quoting, what: &str| {
        notes.push(format!("{what}. If that is wrong, set `quoting`."));
        quoting
    };
    if standard.is_faulty && holds(b"\\\"") && !try_as(Quoting::Backslash).is_faulty {
        return found(Quoting::Backslash, "\\\" inside quotes was read as a quote");
    }
    if may_be_single && standard.quoted_cells == 0 {
        let single = try_as(Quoting::Single);
        let is_better = single.misfits < standard.misfits || single.quoted_cells >= single.rows.max(2);
        if is_better && !single.is_faulty && single.misfits <= standard.misfits {
            return found(Quoting::Single, "Cells were read as quoted with '");
        }
    }
    let spans_lines = standard.rows < super::line_ends(text.trim()) + 1;
    if has_quoted && (standard.is_faulty || spans_lines) {
        let plain = try_as(Quoting::None);
        let has_more_rows = plain.rows > standard.rows && plain.first_width == standard.first_width;
        if plain.misfits <= standard.misfits && (standard.is_faulty || has_more_rows) {
            // Tabs and bars are chosen so that nothing needs quotes. With commas, such a cell is likelier an address.
            if matches!(delimiter, b'\t' | b'|') && (standard.is_faulty || standard.first_width > 1) {
                return found(Quoting::None, "Quotes were read as part of the text");
            } else if !standard.is_faulty && standard.first_width > 1 {
                return found(Quoting::Double, "Lines between quotes were read as one cell, though they could be rows");
            }
        }
    }
    Quoting::Double
}
