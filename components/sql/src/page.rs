//! A query's rows as a result: a piece for a model, or all of them for a component.

use toolcrib_sdk::database::{Rows, Value, Window};
use toolcrib_sdk::{Result, data, fail};

use crate::cell::{self, Cell};
use crate::names::comma_list;

/// Numbers tokenise badly, and this much of them still stays within clients' 25,000 tokens.
pub const MAX_CHARACTERS: usize = 40_000;
/// More rows than a model reads with any care.
const MAX_ROWS: u32 = 1_000;
/// Rows keep a quarter of the room even when the column names take the rest.
const LEAST_SHARE_OF_ROWS: usize = 4;
/// The values and their JSON must fit in the default 256 MiB together, with room for buffers to grow.
const MAX_NESTED_BYTES: u32 = 64 << 20;

#[data]
#[derive(Debug, Default)]
pub struct Page {
    /// The database that was read.
    pub database: String,
    /// The columns' names, in order. A name may occur twice.
    pub columns: Vec<String>,
    /// One array of values for each row.
    pub rows: Vec<Vec<Cell>>,
    /// Whether rows, or the end of a long value, were left out.
    pub truncated: bool,
    /// The `offset` of the next rows, when there are more.
    pub next_offset: Option<u64>,
    /// How to get what was left out, which numbers were sent as strings, and what was assumed about a file.
    pub note: Option<String>,
}

/// The rows to ask the host for.
pub fn window(skip: u64, nested: bool) -> Window {
    if nested {
        return Window { skip, max_rows: u32::MAX, max_bytes: MAX_NESTED_BYTES };
    }
    // Enough to fill a piece even when each character takes four bytes.
    Window { skip, max_rows: MAX_ROWS, max_bytes: 4 * MAX_CHARACTERS as u32 }
}

/// Every row and every value, or an error: a program would compute a wrong answer from a part.
pub fn whole(found: Rows) -> Result<Page> {
    if found.more {
        fail!(
            "The result is too large to hold in memory: it goes on after {} rows. Select fewer columns, aggregate in \
             SQL, or read it in parts with LIMIT and OFFSET.",
            found.rows.len()
        );
    }
    let note = quoted_numbers(&found.columns, &found.rows);
    let rows = found.rows.into_iter().map(whole_row).collect();
    Ok(Page { columns: found.columns, rows, note, ..Page::default() })
}

/// As many whole rows as fit. Values are cut only in a row that is too long by itself.
pub fn piece(Rows { columns, mut rows, more }: Rows, offset: u64) -> Result<Page> {
    if more && rows.is_empty() {
        fail!("Row {} is too large to hold in memory. Select fewer columns, or parts of them with substr.", offset + 1);
    }
    let heading: usize = columns.iter().map(|name| cell::text_width(name)).sum();
    let whole = toolcrib_sdk::page::room(MAX_CHARACTERS);
    let room = whole.saturating_sub(heading).max(whole / LEAST_SHARE_OF_ROWS);
    let mut used = 0;
    let fits = |row: &&Vec<Value>| {
        used += row.iter().map(cell::width).sum::<usize>() + "[]".len();
        used <= room
    };
    let fitting = rows.iter().take_while(fits).count();
    let more = more || rows.len() > fitting.max(1);
    rows.truncate(fitting.max(1));

    let mut notes = Vec::from_iter(quoted_numbers(&columns, &rows));
    let mut cuts = Vec::new();
    let convert = |row| if fitting == 0 { cut_row(row, room, &columns, &mut cuts) } else { whole_row(row) };
    let rows: Vec<_> = rows.into_iter().map(convert).collect();
    if !cuts.is_empty() {
        notes.push(format!("Long values were cut. Read on in this row by selecting {}.", comma_list(&cuts)));
    }
    let next_offset = more.then_some(offset + rows.len() as u64);
    if let Some(next) = next_offset {
        notes.push(format!(
            "These are rows {} to {next}, and there are more: repeat the call with offset={next}.",
            offset + 1
        ));
    }
    if rows.is_empty() && offset > 0 {
        notes.push(format!("The query has no rows after offset {offset}."));
    }
    let note = (!notes.is_empty()).then(|| notes.join(" "));
    Ok(Page { columns, rows, truncated: more || !cuts.is_empty(), next_offset, note, ..Page::default() })
}

fn whole_row(row: Vec<Value>) -> Vec<Cell> {
    row.into_iter().map(cell::whole).collect()
}

/// Short values stay whole, and the long ones share what is left. `cuts` gets the SQL for each rest.
fn cut_row(row: Vec<Value>, mut room: usize, columns: &[String], cuts: &mut Vec<String>) -> Vec<Cell> {
    let widths: Vec<_> = row.iter().map(cell::width).collect();
    let mut ascending = widths.clone();
    ascending.sort_unstable();
    let mut sharing = ascending.len();
    for width in ascending {
        if width > room / sharing || sharing == 1 {
            break;
        }
        (room, sharing) = (room - width, sharing - 1);
    }
    // Cutting a value shorter than this would only make it longer.
    let share = (room / sharing.max(1)).max(cell::LABEL_WIDTH + 8);
    let convert = |((value, width), column): ((Value, usize), &String)| {
        if width <= share {
            return cell::whole(value);
        }
        let is_name = column.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        let column = if is_name { column } else { "that value" };
        let column = if matches!(value, Value::RawText(_)) { format!("CAST({column} AS BLOB)") } else { column.into() };
        let (start, kept) = cell::start(value, share);
        cuts.push(format!("substr({column}, {})", kept + 1));
        start
    };
    row.into_iter().zip(widths).zip(columns).map(convert).collect()
}

fn quoted_numbers(columns: &[String], rows: &[Vec<Value>]) -> Option<String> {
    let affected =
        columns.iter().enumerate().filter(|(at, _)| rows.iter().any(|row| cell::is_quoted_number(&row[*at])));
    let affected: Vec<_> = affected.map(|(_, name)| name.clone()).collect();
    (!affected.is_empty())
        .then(|| format!("Numbers that JSON cannot carry exactly were sent as strings in: {}.", comma_list(&affected)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use toolcrib_sdk::json;

    use super::*;

    fn found(rows: &[Vec<Value>], more: bool) -> Rows {
        Rows { columns: vec!["a".into(), "b".into(), "c".into()], rows: rows.into(), more }
    }

    #[test]
    fn a_long_value_is_cut_and_its_neighbours_are_not() {
        let page =
            piece(found(&[vec![7.into(), "語".repeat(100_000).into(), "x".repeat(500).into()]], false), 0).unwrap();
        let row = json!(page.rows[0]);
        assert_eq!((&row[0], &row[1]["length"], &row[2]), (&json!(7), &json!(100_000), &json!("x".repeat(500))));
        let kept = row[1]["text"].as_str().unwrap().chars().count();
        assert!(kept > 39_000 && page.note.unwrap().contains(&format!("substr(b, {})", kept + 1)));
        assert_eq!((page.truncated, page.next_offset), (true, None));
    }

    #[test]
    fn a_nested_result_is_whole_or_an_error() {
        let rows = [vec![1.into(), "x".repeat(100_000).into(), Value::Null]];
        assert_eq!(whole(found(&rows, false)).unwrap().rows[0][1], Cell::Text("x".repeat(100_000)));
        assert!(whole(found(&rows, true)).unwrap_err().message().contains("too large"));
    }

    fn long_value() -> impl Strategy<Value = Value> {
        let length = || (0..17).prop_map(|power| 1_usize << power);
        prop_oneof![
            (any::<u8>(), length()).prop_map(|(byte, length)| Value::Blob(vec![byte; length])),
            (any::<u8>(), length()).prop_map(|(byte, length)| Value::RawText([byte, 0xff].repeat(length))),
            any::<u64>().prop_map(|bits| Value::Real(f64::from_bits(bits))),
            ("[a\"\u{1}😀]", length()).prop_map(|(letter, length)| Value::Text(letter.repeat(length))),
        ]
    }

    proptest! {
        #![proptest_config(crate::seeded(30))]

        #[test]
        fn pieces_are_bounded_and_hold_each_row_once(values in prop::collection::vec([long_value(), long_value()], 0..9)) {
            let rows: Vec<_> = (0..).zip(values).map(|(id, [b, c])| vec![Value::Integer(id), b, c]).collect();
            let (mut offset, mut seen) = (Some(0), Vec::new());
            while let Some(skip) = offset {
                let page = piece(found(&rows[skip as usize..], false), skip).unwrap();
                let text = json!(page.rows).to_string();
                prop_assert!(text.chars().count() <= MAX_CHARACTERS);
                prop_assert_eq!(page.truncated, page.next_offset.is_some() || text.contains(r#""truncated":true"#));
                seen.extend(page.rows.iter().map(|row| json!(row[0])));
                offset = page.next_offset;
            }
            prop_assert_eq!(json!(seen), json!((0..rows.len()).collect::<Vec<_>>()));
        }
    }
}
