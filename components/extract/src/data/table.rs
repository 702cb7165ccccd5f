//! The table in a sheet of rows: its columns and its records.
//! No row is dropped without a note that quotes it.

use std::collections::HashSet;

use serde::{Serialize, Serializer};

use super::Result;
use super::header;
use super::limits::ValueBudget;
use super::node::Node;
use super::row::{Row, is_blank};
use super::warnings::{self, MAX_WARNINGS};

/// Rows under named columns.
pub struct Table<'a> {
    /// Each column's name, and its place in a row.
    pub columns: Vec<(String, usize)>,
    pub rows: Vec<Row<'a>>,
    /// What a cell that a short row lacks is given as.
    missing: Node<'a>,
}

impl<'a> Table<'a> {
    /// `header_row` is the header's row number if the caller knows it, or 0 for no header.
    pub fn new(
        rows: Vec<Row<'a>>,
        header_row: Option<u32>,
        missing: Node<'a>,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let at = match header_row {
            Some(0) => None,
            Some(number) => Some(
                (rows.iter().position(|row| row.number == number))
                    .ok_or_else(|| format!("`header_row` is {number}, but that row is blank or past the end."))?,
            ),
            None if rows.is_empty() => None,
            None => {
                let at = header::find(&rows);
                return Self::with_found_header(rows, at, missing, notes);
            }
        };
        Self::with_header(rows, at, missing, notes)
    }

    /// `at` is the index of the row that was found to be the header.
    pub(crate) fn with_found_header(
        rows: Vec<Row<'a>>,
        at: usize,
        missing: Node<'a>,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let number = rows[at].number;
        if at > 0 {
            let quoted: Vec<_> = rows[..at].iter().take(10).map(Row::quote).collect();
            notes.push(format!(
                "Row {number} was taken as the header, leaving out what is above it: {}. If that is wrong, set \
                 `header_row`.",
                quoted.join("; ")
            ));
        } else if rows[at].has_numbers() {
            notes.push(format!(
                "Row {number} was taken as the header but looks like data. If so, set `header_row` to 0."
            ));
        }
        Self::with_header(rows, Some(at), missing, notes)
    }

    fn with_header(
        mut rows: Vec<Row<'a>>,
        at: Option<usize>,
        missing: Node<'a>,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let header = rows.drain(..at.map_or(0, |at| at + 1)).next_back();
        let table = Self { columns: name_columns(header.as_ref(), &rows, notes), rows, missing };
        ValueBudget::default().add(table.columns.len().saturating_mul(table.rows.len()))?;
        notes.extend(warnings::about(&table.columns, &table.rows, table.missing == Node::Null));
        Ok(table)
    }

    pub fn record(&self, index: usize) -> Record<'_> {
        Record { table: self, row: &self.rows[index] }
    }
}

/// Gives every column that has a name or a value a name of its own.
fn name_columns(header: Option<&Row>, rows: &[Row], notes: &mut Vec<String>) -> Vec<(String, usize)> {
    let mut first_use = vec![None; rows.iter().chain(header).map(|row| row.cells.len()).max().unwrap_or(0)];
    for row in rows.iter().rev() {
        for (column, _) in row.cells.iter().enumerate().filter(|(_, cell)| !is_blank(cell)) {
            first_use[column] = Some(row.number);
        }
    }
    let given = |column| Some(header?.cell(column)?.to_text().trim().to_owned()).filter(|name| !name.is_empty());
    let reserved: HashSet<String> = (0..first_use.len()).filter_map(given).collect();
    let (mut columns, mut taken, mut warnings) = (Vec::new(), HashSet::new(), Vec::new());
    for (column, first_use) in first_use.into_iter().enumerate() {
        let place = column + 1;
        let mut name = match (given(column), first_use) {
            (Some(name), _) if taken.insert(name.clone()) => {
                columns.push((name, column));
                continue;
            }
            (Some(name), _) => format!("{name}_{place}"),
            (None, Some(_)) => format!("column_{place}"),
            (None, None) => continue,
        };
        while reserved.contains(&name) || !taken.insert(name.clone()) {
            name.push('_');
        }
        warnings.extend(header.map(|_| match (given(column), first_use) {
            (None, Some(row)) => {
                format!("Row {row} has a value in column {place}, which has no header; it is called {name:?}.")
            }
            _ => format!("Column {place} repeats an earlier name; it is called {name:?}."),
        }));
        columns.push((name, column));
    }
    notes.extend(warnings.into_iter().take(MAX_WARNINGS));
    columns
}

/// A row as an object, made only while it is written out, so that names are not stored per row.
pub struct Record<'a> {
    table: &'a Table<'a>,
    row: &'a Row<'a>,
}

impl Serialize for Record<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let cell = |column: usize| self.row.cells.get(column).unwrap_or(&self.table.missing);
        serializer.collect_map(self.table.columns.iter().map(|(name, column)| (name, cell(*column))))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::data::csv;

    fn read(text: &str, header_row: Option<u32>) -> (Value, String) {
        let mut notes = Vec::new();
        let table = Table::new(
            csv::parse(text, csv::Dialect::detect(text, b',', None, None, &mut Vec::new())).unwrap(),
            header_row,
            Node::Text("".into()),
            &mut notes,
        )
        .unwrap();
        ((0..table.rows.len()).map(|index| json!(table.record(index))).collect(), notes.join(" "))
    }

    #[test]
    fn rows_above_the_header_are_left_out_and_quoted() {
        for above in
            ["Sales,,\n,,\n", "Sales\n", "# Sales\n# Source: till, front\n", "Sales,,Values\n", "Sales:,2026\n\n"]
        {
            let (data, notes) = read(&format!("{above}id,item,cost\n007,tea,1.50\n8,jam,2\n"), None);
            assert_eq!(
                data,
                json!([{"id": "007", "item": "tea", "cost": "1.50"}, {"id": "8", "item": "jam", "cost": "2"}])
            );
            assert!(notes.contains("Sales"), "{notes}");
        }
    }

    #[test]
    fn details_as_wide_as_the_table_are_not_its_header() {
        let table = "Date,Payee,Amount,Balance\n2026-01-02,Baker,-4.50,95.50\n2026-01-03,Grocer,-10.00,85.50\n";
        for above in [
            "Account,12345,Currency,EUR\nFrom,2026-01-01,To,2026-01-31\n\n",
            "Account,12345,Currency,EUR\n",
            "Account,Ann Lee,Currency,EUR\nBranch,York,Kind,Savings\n,,,\n",
            "Account:,Ann Lee,Currency:,EUR\n",
            "Account,Ann Lee,Currency,EUR,Kind,Savings\n\n",
            "Account,Currency,Opening,Closing\nAnn Lee,EUR,100,85.50\n\n",
        ] {
            let (data, notes) = read(&format!("{above}{table}"), None);
            assert_eq!((&data[0]["Payee"], data.as_array().unwrap().len()), (&json!("Baker"), 2), "{above}");
            assert!(notes.contains("Account"), "{notes}");
        }
    }

    #[test]
    fn a_row_without_numbers_is_no_second_header() {
        for text in
            ["name,age\n\nAnn,unknown\nBo,3\n", "name,age\nCy,4\n\nAnn,unknown\nBo,3\n", "name,10\nAnn,x\nBo,3\n"]
        {
            assert!(read(text, None).0[0].get("name").is_some(), "{text}");
        }
    }

    #[test]
    fn an_odd_first_row_is_still_the_header() {
        assert_eq!(read(",value\n0,7\n1,8\n", None).0[0], json!({"column_1": "0", "value": "7"}));
        assert_eq!(read("#,name\n1,Ann\n", None).0, json!([{"#": "1", "name": "Ann"}]));
        assert_eq!(read("name,,city\nAnn,x,Rome\nBo,y,Oslo\n", None).0[0]["name"], "Ann");
        assert_eq!(read("a,b\n1,2,3,4\n", None).0, json!([{"a": "1", "b": "2", "column_3": "3", "column_4": "4"}]));
    }

    #[test]
    fn repeated_names_and_ragged_rows_lose_nothing() {
        let (data, notes) = read("a,a,\n1,2,\n3\n4,5,6\n", None);
        assert_eq!(data[1], json!({"a": "3", "a_2": "", "column_3": ""}));
        assert_eq!(data[2], json!({"a": "4", "a_2": "5", "column_3": "6"}));
        assert!(notes.contains("repeats") && notes.contains("Row 4 has a value in column 3"), "{notes}");
    }

    #[test]
    fn a_file_with_no_header_is_noticed() {
        assert!(read("1,Ann\n2,Bo\n", None).1.contains("set `header_row` to 0"));
        assert_eq!(read("1,Ann\n", Some(0)), (json!([{"column_1": "1", "column_2": "Ann"}]), String::new()));
    }

    #[test]
    fn what_would_spoil_a_sum_is_named() {
        let (_, notes) = read("item;mass\n;kg\ntea;1,5\njam;2\nTotal;3,5\n", None);
        assert!(notes.contains("row 2 has \"kg\"") && notes.contains("(1,5)") && notes.contains("total"), "{notes}");
    }

    proptest! {
        #![proptest_config(crate::data::seeded())]

        #[test]
        fn every_cell_reaches_the_data_a_name_or_a_note(shape in "([x7]?(,[x7]?){0,4}\n){1,8}") {
            let mut cells = Vec::new();
            let text: String = shape.chars().map(|letter| match letter {
                'x' | '7' => {
                    cells.push(format!("{letter}{}", 100 + cells.len()));
                    cells[cells.len() - 1].clone()
                }
                other => other.into(),
            }).collect();
            let (data, notes) = read(&text, None);
            let shown = format!("{data} {notes}");
            prop_assert!(data == json!([]) || cells.iter().all(|cell| shown.contains(cell)), "{}", shown);
        }
    }
}
