//! Spreadsheets, as tables and as text.

use serde_json::{Value, json};
use toolcrib_extract::{Error, Format, Workbook};

use crate::docx::archive;
use crate::{cases, damaged_copies, read_as, sample, sample_bytes, sample_pages};

const STOCKS: [&str; 4] = ["stock.xlsx", "stock.ods", "stock.xls", "stock.xlsb"];

fn table(bytes: &[u8], sheet: Option<&str>) -> (Value, String) {
    let mut notes = Vec::new();
    let table = Workbook::open(bytes).unwrap().sheet(sheet).unwrap().into_table(None, &mut notes).unwrap();
    ((0..table.rows.len()).map(|index| json!(table.record(index))).collect(), notes.join(" "))
}

/// An xlsx file of one sheet, whose style 1 has the number format `format`.
fn xlsx(rows: &str, after: &str, format: &str, settings: &str) -> Vec<u8> {
    let relation = |kind, target| {
        let kind = format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!("<Relationships><Relationship Id='r1' Type='{kind}' Target='{target}'/></Relationships>")
    };
    let book = format!("<workbook><sheets><sheet name='S' sheetId='1' r:id='r1'/></sheets>{settings}</workbook>");
    let styles = format!(
        "<styleSheet><numFmts><numFmt numFmtId='165' formatCode='{format}'/></numFmts>\
         <cellXfs><xf numFmtId='0'/><xf numFmtId='165'/></cellXfs></styleSheet>"
    );
    archive(&[
        ("_rels/.rels", relation("officeDocument", "xl/workbook.xml").as_bytes()),
        ("xl/_rels/workbook.xml.rels", relation("worksheet", "s.xml").as_bytes()),
        ("xl/workbook.xml", book.as_bytes()),
        ("xl/styles.xml", styles.as_bytes()),
        ("xl/s.xml", format!("<worksheet><sheetData>{rows}</sheetData>{after}</worksheet>").as_bytes()),
    ])
}

/// Rows from text such as `a,b/1,2`, in which numbers have style 1.
fn rows(text: &str) -> String {
    let cell = |cell: &str| match cell.parse::<f64>() {
        Ok(_) => format!("<c s='1'><v>{cell}</v></c>"),
        Err(_) => format!("<c t='inlineStr'><is><t>{cell}</t></is></c>"),
    };
    text.split('/').map(|row| format!("<row>{}</row>", row.split(',').map(cell).collect::<String>())).collect()
}

fn merged(text: &str, areas: &[&str]) -> Vec<u8> {
    xlsx(&rows(text), &areas.iter().map(|area| format!("<mergeCell ref='{area}'/>")).collect::<String>(), "0", "")
}

fn ods(rows: &str) -> Vec<u8> {
    let content =
        format!("<document><body><spreadsheet><table name='S'>{rows}</table></spreadsheet></body></document>");
    archive(&[("content.xml", content.as_bytes())])
}

fn refusal(bytes: &[u8]) -> String {
    read_as(Format::Workbook, bytes).unwrap_err().to_string()
}

#[test]
fn one_workbook_reads_the_same_in_each_format() {
    for name in STOCKS {
        assert_eq!(Format::detect(&sample_bytes(name), "download"), Some(Format::Workbook), "{name}");
        let (mut data, notes) = table(&sample_bytes(name), None);
        data[1].as_object_mut().unwrap().remove("memo");
        let expected = json!({
            "barn": "North", "zip": "02134-0011", "2025 fee": 0.5, "2025 cost": 1234.5, "2026 fee": 2.5, "2026 cost": 4,
            "due": "2026-03-04",
        });
        assert_eq!(data[1], expected, "{name}");
        for note in [
            "given here: row 5 (\"North, 02134-0011",
            "given here: column F (\"2026 cost\")",
            "0.045 shows as 4.5%",
            "1234.5 shows as 1,234.50",
            "2.5 shows as 2.5 kg",
            "[\"Codes\"] are hidden",
            "above it: \"Stock of the barns\"",
        ] {
            assert!(notes.contains(note), "{name}: {note}: {notes}");
        }
        let (data, notes) = table(&sample_bytes(name), Some("codes"));
        let codes = ["phone", "order", "zip", "opens"].map(|column| &data[0][column]);
        assert_eq!(codes, ["(212) 555-0123", "INV-0042", "75001", "09:30:00"], "{name}");
        assert!(notes.contains("1234567 shows as 1,235") && notes.contains("sheet is hidden"), "{name}: {notes}");
    }
}

#[test]
fn marks_comments_and_links_are_given_or_said_to_be_missing() {
    for (names, expected) in [
        (
            &STOCKS[..2],
            &["| 10^6 litres |", "| ~~sold~~ |", "| ✓ |", "Roof leaks]", "G2: [Link](https://example.org/plan)"][..],
        ),
        (&STOCKS[2..3], &["| ~~sold~~ |", "| ✓ |", "10^6 may read as 106"]),
        (&STOCKS[2..], &["comments and link targets were not read"]),
    ] {
        for text in names.iter().map(|name| sample(name)) {
            assert!(expected.iter().all(|part| text.contains(part)), "{text}");
        }
    }
}

#[test]
fn each_sheet_is_a_part() {
    let document = sample_pages("stock.xlsx", "2").unwrap();
    assert!(document.text().starts_with("[Sheet 2: Codes]\n| phone | order |") && document.parts.len() == 1);
    assert!(sample("stock.ods").starts_with("[Sheet 1: Stock]\nStock of the barns\n\n| barn | zip | 2025 fee |"));
}

#[test]
fn a_format_makes_a_code_or_a_note_or_nothing() {
    for (format, number, value, note) in [
        (r"000\-00\-0000", "12345678", json!("012-34-5678"), ""),
        (r"0#\ ##\ ##\ ##\ ##", "612345678", json!("06 12 34 56 78"), ""),
        (r"000\.000\.000\-00", "1234567890", json!("012.345.678-90"), ""),
        ("00000", "1.5", json!(1.5), "number format"),
        ("0%", "0.25", json!(0.25), "shows as 25%"),
        (r##""$"#,##0.00_);\("$"#,##0.00\)"##, "5", json!(5), "currency format in row 2, so that 5 shows as $5.00"),
        (r#"_-* #,##0.00\ [$CHF-807]_-"#, "5", json!(5), "CHF"),
        (r#""Yes";"Yes";"No""#, "1", json!(1), "shows as Yes"),
        (";;;", "7", json!(7), "hidden"),
        (r"#\ ##0", "12345", json!(12345), ""),
        ("#,##0.00;[Red](#,##0.00)", "-1.005", json!(-1.005), ""),
        ("0.00E+00", "12345", json!(12345), ""),
    ] {
        let (data, notes) = table(&xlsx(&rows(&format!("a,b/x,{number}")), "", format, ""), None);
        assert_eq!(data[0]["b"], value, "{format}");
        assert!(notes.contains(note) && notes.is_empty() == note.is_empty(), "{format}: {notes}");
    }
}

#[test]
fn a_formula_that_was_never_calculated_is_no_plain_zero() {
    let stale = "<calcPr fullCalcOnLoad='1'/>";
    for (results, settings, first, note) in [
        (["<v>0</v>", "<v>0</v>"], stale, json!(null), "from B2 on, were never calculated"),
        (["<v/>", ""], "", json!(null), "from row 2 on, have no saved result"),
        (["<v>0</v>", "<v>0</v>"], "", json!(0), "may never have been calculated"),
        (["<v>0</v>", "<v>7</v>"], stale, json!(0), "is 0 may never have been calculated"),
        (["<v>0</v>", "<v>7</v>"], "", json!(0), ""),
    ] {
        let body = results.map(|result| format!("<row><c><v>1</v></c><c><f>A2</f>{result}</c></row>")).concat();
        let (data, notes) = table(&xlsx(&(rows("a,b") + &body), "", "0", settings), None);
        assert_eq!(data[0]["b"], first, "{results:?} {settings}");
        assert!(notes.contains(note) && notes.is_empty() == note.is_empty(), "{notes}");
    }
}

#[test]
fn merged_headers_name_each_column_and_merged_titles_name_none() {
    for (text, areas, expected) in [
        ("barn,crop,/N,oats,4", &["B1:C1"][..], json!({"barn": "N", "crop": "oats", "crop_3": 4})),
        ("name,,city/Ann,Lee,Rome/Bo,Ek,Oslo", &["A1:B1"], json!({"name": "Ann", "name_2": "Lee", "city": "Rome"})),
        (",Q1,/barn,plan,real/N,1,2", &["B1:C1"], json!({"barn": "N", "Q1 plan": 1, "Q1 real": 2})),
        ("barn,oats,/,2025,2026/N,1,2", &["A1:A2", "B1:C1"], json!({"barn": "N", "oats 2025": 1, "oats 2026": 2})),
        ("Stock/Spring/barn,crop/N,oats", &["A1:D1", "A2:B2"], json!({"barn": "N", "crop": "oats"})),
    ] {
        assert_eq!(table(&merged(text, areas), None).0[0], expected, "{text}");
    }
}

#[test]
fn text_under_a_workbooks_name_is_no_workbook() {
    assert_eq!(Format::detect(b"<html><TABLE><tr><td>1", "export.xls"), Some(Format::Html));
    assert_eq!(Format::detect(b"a\tb\n1\t2\n", "export.xls"), None);
}

#[test]
fn small_files_that_stand_for_huge_sheets_are_refused_or_cost_nothing() {
    let repeated = |cell| {
        ods(&format!(
            "<table-row number-rows-repeated='999999'><table-cell number-columns-repeated='9999' {cell}/></table-row>"
        ))
    };
    assert!(refusal(&repeated("value-type='float' value='1'")).contains("limit of 5000000 values"));
    assert_eq!(read_as(Format::Workbook, &repeated("")), Ok(String::new()));
    let tall = "1/".repeat(400);
    assert!(refusal(&merged(&tall, &["A1:XFD1048576"])).contains("limit of 5000000 values"));
    assert!(refusal(&merged(&tall, &["A1:Z400"; 600])).contains("limit of 5000000 values"));
}

/// Changes the size that an archive states for its last part.
fn with_stated_size(mut bytes: Vec<u8>, size: u32) -> Vec<u8> {
    let entry = bytes.windows(4).rposition(|window| window == b"PK\x01\x02").unwrap();
    bytes[entry + 24..entry + 28].copy_from_slice(&size.to_le_bytes());
    bytes
}

#[test]
fn a_zip_bomb_is_refused_whether_or_not_it_states_its_size() {
    let sheet = || xlsx(&rows(&"1/".repeat(400)), "", "0", "");
    assert!(refusal(&with_stated_size(sheet(), 401_000_000)).contains("unpacks to over 400 MB"));
    assert!(refusal(&with_stated_size(sheet(), 100)).contains("corrupt"));
    assert!(refusal(&with_stated_size(ods(""), 101 << 20)).contains("over 100 MiB"));
    let xlsb = |part: &[u8]| archive(&[("xl/workbook.bin", b""), ("xl/sharedStrings.bin", part)]);
    assert!(refusal(&with_stated_size(xlsb(b""), 90_000_000)).contains("limit of 5000000 values"));
    assert!(refusal(&xlsb(b"\x13\xFF\xFF\xFF\x7F")).contains("wrong length"));
}

#[test]
fn an_xls_record_of_merged_cells_that_is_cut_short_is_refused() {
    let mut bytes = sample_bytes("stock.xls");
    let is_merge = |head: &[u8]| head[..2] == [0xE5, 0] && head[2] == 2 + 8 * (head[4] % 16) && head[3] == 0;
    let record = bytes.windows(5).position(is_merge).unwrap();
    bytes[record + 2] = 1;
    assert!(refusal(&bytes).contains("merged cells"));
}

#[test]
fn a_locked_workbook_is_named_as_that() {
    let manifest = ("META-INF/manifest.xml", &b"<manifest><encryption-data/></manifest>"[..]);
    assert_eq!(read_as(Format::Workbook, &archive(&[manifest, ("content.xml", b"")])), Err(Error::Encrypted));
}

#[test]
fn damage_gives_a_table_or_an_error_and_never_a_panic() {
    for name in STOCKS {
        let read = |bytes: Vec<u8>| read_as(Format::Workbook, &bytes).ok();
        assert!(damaged_copies(&sample_bytes(name), 100).filter_map(read).count() > 0, "{name}");
    }
}

#[test]
fn merging_loses_no_other_cell() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..cases(200) {
        let (top, left) = (random.usize(..4), random.usize(..4));
        let (bottom, right) = (random.usize(top..4), random.usize(left..4));
        let is_covered = |row, column| {
            (top..=bottom).contains(&row) && (left..=right).contains(&column) && (row, column) != (top, left)
        };
        let mut cell = |row, column| match random.u8(..3) {
            _ if is_covered(row, column) => String::new(),
            kind => [format!("x{row}{column}"), format!("7{row}{column}"), String::new()][usize::from(kind)].clone(),
        };
        let grid: Vec<Vec<_>> = (0..5).map(|row| (0..4).map(|column| cell(row, column)).collect()).collect();
        let area = format!("{}{}:{}{}", &"ABCD"[left..=left], top + 1, &"ABCD"[right..=right], bottom + 1);
        let bytes = merged(&grid.iter().map(|row| row.join(",")).collect::<Vec<_>>().join("/"), &[&area]);
        let text = read_as(Format::Workbook, &bytes).unwrap();
        assert!(grid.iter().flatten().all(|cell| text.contains(cell)), "{grid:?} {area}\n{text}");
    }
}
