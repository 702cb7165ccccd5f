//! `read_file` on CSV, xlsx, JSON and YAML as people save them.

use serde_json::{Value, json};
use toolcrib_tests::{assert_has, python_output};

use super::{serve_with, utf16};

fn parse(path: &str) -> Value {
    json!({"path": path, "parse": true})
}

#[tokio::test]
async fn a_table_reads_the_same_however_it_was_saved() {
    let (home, client) = serve_with(&[]).await;
    let clean = "zip,name,card\n01067,Zoë,12345678901234567890\n75001,Bo,7\n";
    let expected = json!([
        {"zip": "01067", "name": "Zoë", "card": "12345678901234567890"},
        {"zip": "75001", "name": "Bo", "card": "7"},
    ]);
    let saved: [Vec<u8>; 7] = [
        clean.into(),
        format!("\u{feff}{}", clean.replace(',', ";").replace('\n', "\r\n")).into(),
        utf16(&clean.replace(',', "\t")),
        clean.chars().map(|letter| letter as u8).collect(),
        format!("sep=|\n{}", clean.replace(',', "|")).into(),
        format!("Customers,,\n,,\n{clean},,\n\n").into(),
        clean.replace(',', " , ").replace('\n', "\r").into(),
    ];
    for bytes in saved {
        home.write("a.csv", &bytes);
        assert_eq!(client.ok("read_file", parse("a.csv")).await["data"], expected, "{}", bytes.escape_ascii());
    }
}

#[tokio::test]
async fn what_has_two_readings_is_left_as_typed_and_named() {
    let table = "item;day;price\ntea;03/04/2026;1.234,50\njam;05/04/2026;2,00\nTotal;;1.236,50\n";
    let (_home, client) = serve_with(&[("a.csv", table)]).await;
    let result = client.ok("read_file", parse("a.csv")).await;
    assert_eq!(result["data"][0], json!({"item": "tea", "day": "03/04/2026", "price": "1.234,50"}));
    assert_has!(result["note"].as_str().unwrap(), "day or the month first", "(1.234,50)", "looks like a total");
}

#[tokio::test]
async fn a_workbook_gives_its_first_table_with_dates_and_zeros() {
    let (home, client) = serve_with(&[]).await;
    home.write("a.xlsx", include_bytes!("../../../samples/orders.xlsx"));
    let result = client.ok("read_file", json!({"path": "a.xlsx"})).await;
    let expected = json!([
        {"zip": "01067", "name": "Zoë", "due": "2026-03-01", "amount": 1234.5, "paid": true},
        {"zip": "75001", "name": null, "due": "2026-03-15T09:30:00", "amount": -7, "paid": false},
    ]);
    assert_eq!((&result["sheet"], &result["data"]), (&json!("Orders"), &expected));
    assert_has!(result["note"].as_str().unwrap(), "Exported from the till", "from row 5 on, have no saved result");
    let error = client.error("read_file", json!({"path": "a.xlsx", "sheet": "Sales"})).await;
    assert_has!(error, r#"["Cover", "Orders"]"#);
}

#[tokio::test]
async fn json_and_yaml_keep_every_digit() {
    let json = "// settings\n{\"id\": 12345678901234567890, \"zip\": \"007\", \"list\": [1.5, \"no\",],}";
    let yaml = "\u{feff}id: 12345678901234567890\r\nzip: 007\r\nlist: [1.5, no]\r\n";
    let (_home, client) = serve_with(&[("a.json", json), ("a.yml", yaml)]).await;
    for path in ["a.json", "a.yml"] {
        let expected = json!({"id": "12345678901234567890", "zip": "007", "list": [1.5, "no"]});
        assert_eq!(client.ok("read_file", parse(path)).await["data"], expected);
        assert_eq!(client.ok("read_file", json!({"path": path, "pointer": "/list/0"})).await["data"], 1.5);
    }
}

#[tokio::test]
async fn a_broken_file_gets_its_line_and_cause() {
    let (home, client) = serve_with(&[]).await;
    for (path, text, cause) in [
        ("a.json", "{\n'a': 1}", "line 2, column 1: expected a key in straight double quotes"),
        ("a.yaml", "a:\n  b: 1\n\tc: 2\n", "line 3"),
        ("a.csv", "a,b\n1,\"open\n2,x\n", "line 2 is never closed"),
        ("a.xlsx", "PK\x03\x04 cut short", "damaged"),
        ("a.conf", "a = 1", "Set `format`"),
    ] {
        home.write(path, text);
        assert_has!(client.error("read_file", parse(path)).await, cause);
    }
}

#[tokio::test]
async fn past_each_limit_the_limit_is_named() {
    let (home, client) = serve_with(&[("deep.json", &"[".repeat(100_000)), ("deep.yaml", &"- ".repeat(200))]).await;
    for path in ["deep.json", "deep.yaml"] {
        assert_has!(client.error("read_file", parse(path)).await, "over 100 levels");
    }
    std::fs::File::create(home.write("big.csv", "")).unwrap().set_len(51_000_000).unwrap();
    assert_has!(client.error("read_file", parse("big.csv")).await, "the limit is 50 MB");
    home.write("long.json", format!("[{}0]", "0,".repeat(2_000_000)));
    assert_has!(client.error("read_file", parse("long.json")).await, "over 2000000 rows, items or keys");

    let bomb = "
import io, zipfile
file = io.BytesIO()
with zipfile.ZipFile(file, 'w', zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
    archive.writestr('[Content_Types].xml', '')
    archive.writestr('xl/sharedStrings.xml', bytes(81_000_000))
out = file.getvalue()";
    home.write("bomb.xlsx", python_output(bomb));
    assert_has!(client.error("read_file", parse("bomb.xlsx")).await, "limit of 5000000 values");
}
