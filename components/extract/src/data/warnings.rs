//! Naming what would make a sum or a sort over a table's column wrong. Cells are never rewritten:
//! `1.234` and `03/04/2026` each have two readings, and only the caller can know which is meant.

use super::excerpt;
use super::node::Node;
use super::row::{Row, SAMPLE_ROWS, is_blank, is_numeric_cell};
use super::{formula, json};

/// More warnings of one kind than this would bury the others.
pub const MAX_WARNINGS: usize = 3;
const TOTALS: [&str; 8] = ["total", "totals", "grand total", "sum", "summe", "gesamt", "合计", "合計"];
/// A spreadsheet's day numbers for 1954 to 2118.
const SERIAL_DATES: std::ops::Range<f64> = 20_000.0..80_000.0;

/// `typed` says that the format has numbers of its own, so that one stored as text is remarkable.
pub fn about(columns: &[(String, usize)], rows: &[Row], typed: bool) -> Vec<String> {
    let (mut outliers, mut spellings) = (Vec::new(), Vec::new());
    for (name, column) in columns {
        let cells = rows.iter().filter_map(|row| Some((row.number, row.cell(*column)?)));
        let is_numeric = |cell: &Node| is_numeric_cell(cell) || text_of(cell).is_some_and(is_formatted_number);
        let sample = cells.clone().take(SAMPLE_ROWS);
        let figures = sample.clone().filter(|(_, cell)| is_numeric(cell)).count();
        if figures < 2 || figures * 2 <= sample.count() {
            continue;
        }
        if let Some((number, cell)) = cells.clone().find(|(_, cell)| !is_numeric(cell)) {
            let cell = excerpt(&cell.to_text(), 0, 40);
            outliers.push(format!("Column {name:?} is mostly figures, but row {number} has {cell:?}."));
        }
        let spelling = spelling(name, cells.map(|(_, cell)| cell), typed);
        spellings.extend(spelling.map(|what| format!("Column {name:?} has {what}.")));
    }
    let some = |notes: Vec<String>| notes.into_iter().take(MAX_WARNINGS);
    some(outliers).chain(some(spellings)).chain(guarded_formula(rows)).chain(total(rows)).collect()
}

fn guarded_formula(rows: &[Row]) -> Option<String> {
    let is_guarded = |cell| text_of(cell).is_some_and(|text| text.starts_with('\'') && formula::keeps_guard(text));
    let number = rows.iter().find(|row| row.cells.iter().any(is_guarded))?.number;
    Some(format!("Row {number} has a ' before a formula. It is kept, so that a spreadsheet will not run the text."))
}

fn text_of<'n>(cell: &'n Node) -> Option<&'n str> {
    if let Node::Text(text) = cell { Some(text) } else { None }
}

/// What is unusual about the way that a column of figures is written.
fn spelling<'n>(name: &str, cells: impl Iterator<Item = &'n Node<'n>> + Clone, typed: bool) -> Option<String> {
    let texts = || cells.clone().filter_map(text_of);
    let shown = |cell: &str| excerpt(cell, 0, 40);
    if let Some(first) = texts().next().filter(|cell| day_and_month(cell).is_some()) {
        let dates = || texts().filter_map(day_and_month);
        let order = match (dates().any(|(first, _)| first > 12), dates().any(|(_, second)| second > 12)) {
            (true, false) => "with the day first",
            (false, true) => "with the month first",
            (true, true) => "with the day first in some rows and the month first in others",
            (false, false) => "that could have the day or the month first",
        };
        return Some(format!("dates {order}, left as typed ({})", shown(first)));
    }
    if let Some(cell) = texts().find(|cell| is_formatted_number(cell)) {
        return Some(format!("numbers with commas, spaces, signs or units, left as typed ({})", shown(cell)));
    }
    let is_serial = |cell: &Node| cell.to_text().parse().is_ok_and(|days| SERIAL_DATES.contains(&days));
    if name.to_lowercase().contains("date") && cells.clone().all(is_serial) {
        return Some("what look like spreadsheet dates, in days since 1899-12-30".into());
    }
    let as_text = texts().next().filter(|_| typed && texts().all(json::is_number))?;
    Some(format!("numbers stored as text, which are given as strings ({})", shown(as_text)))
}

/// The first two numbers of a date that ends in its year, such as `31/01/2026 09:30`.
fn day_and_month(cell: &str) -> Option<(u8, u8)> {
    let mut parts = cell.split(' ').next()?.split(['/', '.', '-']);
    let (first, second, year) = (parts.next()?, parts.next()?, parts.next()?);
    // `1.2.10` is likelier to be a version.
    let is_year = year.parse::<u16>().is_ok() && (year.len() == 4 || (year.len() == 2 && !cell.contains('.')));
    let numbers = (first.parse().ok()?, second.parse().ok()?);
    (is_year && parts.next().is_none() && matches!(numbers, (1..=31, 1..=12) | (1..=12, 1..=31))).then_some(numbers)
}

/// A number that a program would not parse: `1,5`, `1 234`, `$5`, `(7)`, `7-`, `12 kg`, `15%`.
fn is_formatted_number(cell: &str) -> bool {
    /// The longest unit or currency code, with its space.
    const UNIT_CHARS: usize = 4;
    if cell.parse::<f64>().is_ok() {
        return false;
    }
    let signed = cell.trim_start_matches(|letter: char| letter.is_whitespace() || "$€£¥₹(−-".contains(letter));
    let digits = signed.trim_end_matches(|letter: char| !letter.is_ascii_digit());
    let is_separator = |letter: char| letter.is_whitespace() || matches!(letter, ',' | '\'' | '’');
    let is_grouped = digits.contains(is_separator);
    digits.starts_with(|letter: char| letter.is_ascii_digit())
        && digits.chars().all(|letter| letter.is_ascii_digit() || letter == '.' || is_separator(letter))
        && signed[digits.len()..].chars().count() <= UNIT_CHARS
        && (is_grouped || (digits.len() < cell.len() && json::is_number(digits)))
}

fn total(rows: &[Row]) -> Option<String> {
    let [_, .., last] = rows else { return None };
    let label = text_of(last.cells.iter().find(|cell| !is_blank(cell))?)?.to_lowercase();
    let is_total = TOTALS.contains(&label.trim_end_matches(':'));
    is_total.then(|| format!("The last row ({}) looks like a total of the others.", last.number))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::data::csv;

    fn notes(name: &str, cells: [&str; 2], typed: bool) -> String {
        let text = format!("{name}\t\n{}\t\n{}\t\n", cells[0], cells[1]);
        let rows = csv::parse(&text, csv::Dialect { delimiter: b'\t', ..Default::default() }).unwrap();
        about(&[(name.into(), 0)], &rows[1..], typed).join(" ")
    }

    #[test]
    fn a_number_that_a_program_would_misread_is_quoted() {
        for cell in ["1,5", "1.234,50", "1\u{a0}234", "$5.50", "(7)", "7.00-", "−7", "12 kg", "15%", "1'000"] {
            assert!(notes("n", ["3", cell], false).contains(&format!("left as typed ({cell})")), "{cell}");
        }
        assert!(notes("n", ["3", "4"], true).contains("stored as text"));
    }

    #[test]
    fn the_order_of_day_and_month_is_named_or_called_open() {
        assert!(notes("d", ["01/03/2026", "15/03/2026"], false).contains("with the day first"));
        assert!(notes("d", ["3/1/26 9:00", "3/15/26 9:00"], false).contains("with the month first"));
        assert!(notes("d", ["01.03.2026", "02.03.2026"], false).contains("day or the month first"));
        assert!(notes("Due date", ["46082", "46096"], false).contains("days since"));
    }

    #[test]
    fn plain_columns_get_no_warning() {
        for cells in [["-1.5", "2e3"], ["007", "12"], ["2026-03-01", "2026-03-02 09:00"], ["1.2.10", "1.2.11"]] {
            assert_eq!(notes("n", cells, false), "");
        }
        assert_eq!(notes("n", ["12 High Street", "7 Mill Lane"], false), "");
    }

    proptest! {
        #![proptest_config(crate::data::seeded())]

        #[test]
        fn a_cell_that_is_called_formatted_never_parses_as_it_stands(cell in "[12,.$€()−\u{a0} %k-]{0,7}") {
            prop_assert!(!is_formatted_number(&cell) || cell.parse::<f64>().is_err());
        }
    }
}
