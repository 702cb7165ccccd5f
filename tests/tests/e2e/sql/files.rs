//! A quoted path is a table.

use toolcrib_tests::assert_has;

use super::*;

const VISITS: &str = "pet,cost\n1,20.5\n2,10\n1,4.5\n";

#[tokio::test]
async fn files_of_every_format_join_each_other_and_a_database() {
    let home = Home::new();
    pets(&home, "pets.db");
    sample(&home, "orders.xlsx");
    sample(&home, "types-snappy.parquet");
    home.write("my data/visits.csv", VISITS);
    home.write("homes.tsv", "pet\tzip\n1\t01067\n");
    home.write("toys.json", r#"[{"pet": 1, "toy": {"kind": "ball"}}]"#);
    home.write("vet's.jsonl", "{\"pet\": 2}\n{\"pet\": 1, \"vet\": \"Bo\"}\n");
    let query = "SELECT pets.name, sum(cost), orders.name, toy ->> 'kind', vet, small
                 FROM pets JOIN 'my data/visits.csv' ON pet = pets.id JOIN 'homes.tsv' USING (pet)
                 JOIN 'orders.xlsx?sheet=Orders' orders USING (zip) JOIN \"toys.json\" USING (pet)
                 JOIN 'vet''s.jsonl' USING (pet) JOIN 'types-snappy.parquet' USING (zip)";
    assert_eq!(rows(&home.serve().await, query).await, json!([["Rex", 25.0, "Zoë", "ball", "Bo", -7]]));
}

#[tokio::test]
async fn a_file_outside_the_grants_or_excluded_is_denied_and_none_is_changed() {
    let home = Home::new();
    home.write(home.user().join("private.csv"), VISITS);
    home.write("salaries.csv", VISITS);
    home.write("visits.csv", VISITS);
    let client = home.configure("exclude = ['salaries.*']").serve().await;
    assert_has!(refusal(&client, "SELECT * FROM '~/private.csv'").await, "no `read` grant");
    assert_has!(refusal(&client, "SELECT * FROM 'salaries.csv'").await, "exclude");
    assert_has!(refusal(&client, "DELETE FROM 'visits.csv'").await, "only reads");
    assert_eq!(client.ok("describe_database", json!({})).await["files"], json!(["visits.csv"]));
    assert_eq!(home.read("visits.csv"), VISITS);
}

#[tokio::test]
async fn a_query_on_files_alone_needs_no_choice_of_database() {
    for databases in ["a = '~/a.db', b = '~/b.db'", "a = 'postgresql://app@127.0.0.1:9/shop'"] {
        let home = Home::new();
        home.write("visits.csv", VISITS);
        let client = home.configure(&format!("[components.sql]\ndatabases = {{ {databases} }}")).serve().await;
        let query = json!({"query": "SELECT count(*) FROM 'visits.csv' WHERE pet = ?", "parameters": [1]});
        assert_eq!(client.ok("query_sql", query).await["rows"], json!([[2]]));
        assert_has!(refusal(&client, "SELECT cots FROM 'visits.csv'").await, "'visits.csv' are: cost, pet");
        let needs = if databases.contains("b.db") { "Say which database" } else { "cannot connect to 127.0.0.1:9" };
        for query in ["SELECT * FROM 'visits.csv', pets", "SELECT * FROM sqlite_schema WHERE name = 'visits.csv'"] {
            assert_has!(refusal(&client, query).await, needs);
        }
    }
}

#[tokio::test]
async fn a_table_of_the_database_outranks_a_file_of_its_name() {
    let home = Home::new();
    pets(&home, "pets.db").execute_batch("CREATE TABLE 'visits.csv' AS SELECT 7 AS cost").unwrap();
    home.write("visits.csv", VISITS);
    let query = "SELECT (SELECT sum(cost) FROM 'visits.csv'), (SELECT sum(cost) FROM './visits.csv')";
    assert_eq!(rows(&home.serve().await, query).await, json!([[7, 35.0]]));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn two_files_whose_names_differ_in_case_are_not_taken_for_one() {
    let home = Home::new();
    home.write("a.csv", "n\n1\n");
    home.write("A.csv", "n\n22\n");
    let client = home.serve().await;
    assert_has!(refusal(&client, "SELECT * FROM 'a.csv', 'A.csv'").await, "'./A.csv'");
    assert_eq!(rows(&client, "SELECT * FROM 'a.csv', './A.csv'").await, json!([[1, 22]]));
}

#[tokio::test]
async fn a_file_is_read_as_read_file_reads_it() {
    let home = Home::new();
    let text = "Till export\r\n\r\nname;note;;name\r\nZoë;\"a;\r\nb\";;x\r\n;;;\r\nRené;\"say \"\"hi\"\"\";extra;y\r\n";
    home.write(
        "wide.csv",
        [0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    home.write("latin.csv", text.chars().map(|letter| letter as u8).collect::<Vec<_>>());
    home.write("export.xls", text.replace(';', "\t"));
    let client = home.serve().await;
    for file in ["wide.csv", "latin.csv", "export.xls"] {
        let read = client.ok("read_file", json!({"path": file, "parse": true})).await;
        let page = page(&client, &format!("SELECT * FROM '{file}'")).await;
        let record = |row: &Value| {
            let names = page["columns"].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
            Value::from_iter(names.zip(row.as_array().unwrap().iter().map(|cell| cell.as_str().unwrap_or_default())))
        };
        assert_eq!(Value::from_iter(page["rows"].as_array().unwrap().iter().map(record)), read["data"], "{file}");
        assert_has!(page["note"].as_str().unwrap(), "Till export", &format!("Options follow the path: '{file}?"));
    }
}

#[tokio::test]
async fn options_follow_the_path() {
    let home = Home::new();
    home.write("a&b.txt", "1:2\n3:4\n");
    home.write("api.json", r#"{"page": 1, "data": {"items": [{"n": 1}, {"n": 2}]}}"#);
    home.write("two.json", r#"{"cats": [{"n": 1}], "dogs": [{"n": 2}]}"#);
    let client = home.serve().await;
    for (name, expected) in [
        ("a&b.txt?delimiter=:&header_row=0", json!([[1, 2], [3, 4]])),
        ("a&b.txt?delimiter=:&types=text", json!([["3", "4"]])),
        ("api.json", json!([[1], [2]])),
        ("two.json?pointer=/dogs", json!([[2]])),
    ] {
        assert_eq!(rows(&client, &format!("SELECT * FROM '{name}'")).await, expected, "{name}");
    }
    for (name, reason) in [
        ("a&b.txt", "'a&b.txt?format=…'"),
        ("two.json", "/cats, /dogs"),
        ("two.json?sheet=cats", "does not apply"),
        ("two.json?colour=red", "The options are: sheet"),
    ] {
        assert_has!(refusal(&client, &format!("SELECT * FROM '{name}'")).await, reason);
    }
}

#[tokio::test]
async fn a_file_that_is_malformed_gives_no_rows_and_names_the_place() {
    let home = Home::new();
    let lines = |line: &str| line.repeat(20_000);
    home.write("open.csv", format!("a,b\n{}3,\"x\n4,y\n", lines("1,2\n")));
    home.write("bad.jsonl", format!("{}{{\"a\": }}\n{{\"a\": 1}}\n", lines("{\"a\": 1}\n")));
    home.write("cut.json", format!("[\n{}", lines("{\"a\": 1},\n")));
    home.write("empty.csv", "");
    sample(&home, "intervals.parquet");
    home.write("cut.parquet", b"PAR1\0\0\0\0\0\0\0\0\0\0\0\0");
    sample(&home, "orders.xlsx");
    let client = home.serve().await;
    for (name, reason) in [
        ("open.csv", "line 20002 is never closed"),
        ("bad.jsonl", "line 20001, column 7"),
        ("cut.json", "cut short"),
        ("empty.csv", "empty"),
        ("cut.parquet", "damaged"),
        ("intervals.parquet", "an interval inside the column \"waits\""),
        ("orders.xlsx?sheet=P&L", r#"no sheet "P&L"; its sheets are ["Cover", "Orders"]"#),
        ("opne.csv", "no such file. These files are tables, by their quoted paths: 'open.csv'"),
    ] {
        assert_has!(refusal(&client, &format!("SELECT count(*) FROM '{name}'")).await, reason);
    }
}

/// The component holds 64 MiB of text at a time.
#[tokio::test]
async fn rows_that_straddle_a_window_of_a_large_file_stay_whole() {
    let (home, text) = (Home::new(), "x".repeat(5_000));
    let rows_of = |row: &dyn Fn(i32) -> String| (0..7_000).map(row).collect::<String>();
    home.write("large.csv", format!("n,text\n{}", rows_of(&|n| format!("{n},\"{text}\n{text}\"\n"))));
    home.write("large.json", format!("[{}]", rows_of(&|n| format!("{{\"n\": {n}, \"text\": \"{text}\\n{text}\"}},"))));
    let client = home.configure("[components.sql]\ntimeout = '280s'").serve().await;
    for file in ["large.csv", "large.json"] {
        let query = format!("SELECT count(*), sum(n), min(length(text)), max(length(text)) FROM '{file}'");
        assert_eq!(rows(&client, &query).await, json!([[7_000, 7_000 * 6_999 / 2, 10_001, 10_001]]));
    }
}

#[tokio::test]
async fn a_description_shows_files_and_sheets() {
    let home = Home::new();
    home.write("visits.csv", VISITS);
    home.write("package.json", "{}");
    sample(&home, "orders.xlsx");
    let client = home.serve().await;
    let columns = json!([{"name": "pet", "type": "INTEGER"}, {"name": "cost", "type": "REAL"}]);
    let visits = json!({"name": "visits.csv", "kind": "file", "row_count": 3, "columns": columns});
    let all = client.ok("describe_database", json!({})).await;
    assert_eq!(
        (&all["files"], &all["tables"][0]["name"]),
        (&json!(["orders.xlsx", "visits.csv"]), &json!("orders.xlsx"))
    );

    pets(&home, "pets.db");
    let all = client.ok("describe_database", json!({})).await;
    assert_eq!((&all["files"][1], &all["tables"][0]["name"]), (&json!("visits.csv"), &json!("owners")));
    for key in ["table", "database"] {
        assert_eq!(client.ok("describe_database", json!({key: "visits.csv"})).await["tables"], json!([visits]));
    }
    let sheet = client.ok("describe_database", json!({"table": "orders.xlsx"})).await["tables"][1].take();
    assert_eq!((&sheet["name"], &sheet["row_count"]), (&json!("orders.xlsx?sheet=Orders"), &json!(2)));
}
