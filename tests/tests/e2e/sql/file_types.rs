//! The types of a file's columns.

use toolcrib_tests::assert_has;

use super::*;

/// The values of a column of these cells, and the note.
async fn column(home: &Home, client: &Client, options: &str, cells: &[&str]) -> (Value, String) {
    home.write("t.csv", format!("x;y\n{}", cells.iter().map(|cell| format!("{cell};y\n")).collect::<String>()));
    let page = page(client, &format!("SELECT x FROM 't.csv?header_row=1{options}'")).await;
    let values = page["rows"].as_array().unwrap().iter().map(|row| row[0].clone()).collect();
    (values, page["note"].as_str().unwrap_or_default().into())
}

#[tokio::test]
async fn no_leading_zero_or_digit_is_lost() {
    let home = Home::new();
    let client = home.serve().await;
    for (cells, reason) in [
        (["12", "007"], ""),
        (["+4420", "12"], ""),
        (["192.168.100.200", "10.100.200.255"], ""),
        (["1", "12345678901234567890"], "lose digits"),
        (["0.5", "9007199254740993"], "lose digits"),
        (["0.5", "1234567890123456.78"], "lose digits"),
        (["12", "unknown"], "because it has \"unknown\""),
        (["1,234", "567"], "two readings"),
        (["$5.50", "€5.50"], "not all written in one way"),
        (["NA", "NA"], ""),
    ] {
        let (values, note) = column(&home, &client, "", &cells).await;
        assert_eq!(values, json!(cells));
        assert_has!(note, reason);
    }
}

#[tokio::test]
async fn numbers_are_read_as_people_write_them() {
    let home = Home::new();
    let client = home.serve().await;
    for (options, cells, expected, said) in [
        ("", ["-12", ""], json!([-12, null]), ""),
        ("", ["1", "2.50"], json!([1.0, 2.5]), ""),
        ("", [".5", "1e3"], json!([0.5, 1000.0]), ""),
        ("", ["TRUE", "false"], json!([1, 0]), ""),
        ("", ["N/A", "3"], json!([null, 3]), "\"N/A\" was read as NULL"),
        ("", ["#DIV/0!", "3"], json!([null, 3]), "was read as NULL"),
        ("", ["1.234", "2,5"], json!([1234.0, 2.5]), "\"1.234\" was read as 1234"),
        ("", ["$1,234.50", "($7.00)"], json!([1234.5, -7.0]), "\"$1,234.50\" was read as 1234.5"),
        ("", ["1\u{a0}234,50 €", "−7,00 €"], json!([1234.5, -7.0]), "was read as"),
        ("", ["1.234", "5"], json!([1.234, 5.0]), "set `decimal`"),
        ("&decimal=,", ["1.234", "5"], json!([1234, 5]), ""),
        ("&decimal=.", ["1,234", "5"], json!([1234, 5]), ""),
    ] {
        let (values, note) = column(&home, &client, options, &cells).await;
        assert_eq!(values, expected, "{cells:?}");
        assert_has!(note, said);
        assert!(!note.contains("left as typed"), "{note}");
    }
    home.write("german.csv", "Stück;Preis;Masse\n1.200;2,50;1,250\n7;3,00;2,000\n");
    assert_eq!(rows(&client, "SELECT * FROM 'german.csv'").await, json!([[1200, 2.5, 1.25], [7, 3.0, 2.0]]));
}

#[tokio::test]
async fn the_last_row_of_a_long_file_counts_for_its_types_and_columns() {
    let home = Home::new();
    home.write("long.csv", format!("code,amount,gap\n{}007,0.5,x,late\n", "7,1,NA\n".repeat(40_000)));
    home.write("long.jsonl", format!("{}{{\"Code\": true, \"code\": \"007\"}}", "{\"code\": 7}\n".repeat(40_000)));
    let client = home.serve().await;
    let ends = |file| format!("SELECT * FROM '{file}' WHERE rowid IN (1, 40001)");
    let csv = page(&client, &ends("long.csv")).await;
    assert_eq!(csv["columns"], json!(["code", "amount", "gap", "column_4"]));
    assert_eq!(csv["rows"], json!([["7", 1.0, "NA", null], ["007", 0.5, "x", "late"]]));
    let lines = page(&client, &ends("long.jsonl")).await;
    assert_eq!((&lines["columns"], &lines["rows"]), (&json!(["code", "Code_2"]), &json!([["7", null], ["007", 1]])));
}

#[tokio::test]
async fn json_and_workbooks_keep_their_own_types() {
    let home = Home::new();
    home.write(
        "t.json",
        r#"[{"s": "12", "e": "", "r": NaN, "b": true, "l": [1.10]}, {"e": "x", "r": 0.5, "b": null}]"#,
    );
    sample(&home, "orders.xlsx");
    let client = home.serve().await;
    let expected = json!([["12", "", null, 1, "[1.10]"], [null, "x", 0.5, null, null]]);
    let json = page(&client, "SELECT * FROM 't.json'").await;
    assert_eq!(json["rows"], expected);
    assert_has!(json["note"].as_str().unwrap(), "compares as text, because the file has \"12\" as a string");
    let orders = rows(&client, "SELECT zip, datetime(due), amount, paid FROM 'orders.xlsx'").await;
    assert_eq!(orders, json!([["01067", "2026-03-01 00:00:00", 1234.5, 1], ["75001", "2026-03-15 09:30:00", -7.0, 0]]));
}

#[tokio::test]
async fn every_type_of_parquet_arrives_intact() {
    let home = Home::new();
    let client = home.serve().await;
    let expected = json!([
        1, -7, "9223372036854775807", 4294967295_u32, "18446744073709551615", 0.1, -0.05, "12345678901234567890.123",
        "01067", {"type": "blob", "length": 3, "base64": "AP+A"}, "00000000-0000-0000-0000-0000000000ff", "1969-12-31",
        "09:30:00", "2026-03-15 09:30:00.25", "2026-03-15 09:30:00.25+00:00", r#"["a",null]"#,
        r#"{"name":"Zoë","born":"2000-01-02"}"#, r#"{"k":1}"#,
    ]);
    for file in ["types-snappy.parquet", "types-zstd.parquet"] {
        sample(&home, file);
        assert_eq!(rows(&client, &format!("SELECT * FROM '{file}'")).await, json!([expected, vec![Value::Null; 18]]));
    }
    sample(&home, "long.parquet");
    let totals = rows(&client, "SELECT count(*), sum(n), max(at) FROM 'long.parquet'").await;
    assert_eq!(totals, json!([[40_000, 180_000, "2026-03-15 09:30:00.25"]]));
}
