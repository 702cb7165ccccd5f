use toolcrib_tests::assert_has;

use super::*;

#[tokio::test]
async fn any_statement_that_only_reads_is_run() {
    let home = Home::new();
    let more = r#"CREATE VIRTUAL TABLE notes USING fts5 (body); INSERT INTO notes VALUES ('Rex bit the vet');
                  CREATE VIEW cats AS SELECT age FROM pets WHERE name = "Tom";"#;
    pets(&home, "pets.db").execute_batch(more).unwrap();
    let client = home.serve().await;
    for (query, expected) in [
        ("WITH k(n) AS (VALUES (4),(5)) SELECT sum(n) FROM k", json!([[9]])),
        ("/* update */ select 'DROP TABLE pets; --' AS \"delete\"; -- done", json!([["DROP TABLE pets; --"]])),
        ("VALUES (replace('a', 'a', 'b'))", json!([["b"]])),
        ("PRAGMA table_info(owners)", json!([[0, "id", "INTEGER", 0, null, 1], [1, "name", "TEXT", 1, null, 0]])),
        ("SELECT value FROM json_each('[1, 2]')", json!([[1], [2]])),
        ("SELECT body FROM notes WHERE notes MATCH 'vet'", json!([["Rex bit the vet"]])),
        ("SELECT * FROM cats", json!([[5]])),
    ] {
        assert_eq!(rows(&client, query).await, expected, "{query}");
    }
}

#[tokio::test]
async fn the_math_functions_are_those_of_the_usual_sqlite() {
    let home = Home::new();
    let client = home.serve().await;
    let query = "SELECT sqrt(16), pow(2, '10'), log(100), log(2, 8), mod(7, 4), floor(-2.5), ceil(3), round(pi(), 2)";
    assert_eq!(rows(&client, query).await, json!([[4.0, 1024.0, 2.0, 3.0, 3.0, -3.0, 3, 314.0 / 100.0]]));
    let undefined = "SELECT sqrt(-1), ln(0), log(1, 5), mod(1, 0), exp('inf'), floor('x'), sin(NULL)";
    assert_eq!(rows(&client, undefined).await, json!([vec![Value::Null; 7]]));
}

#[tokio::test]
async fn every_value_reaches_a_javascript_client_intact() {
    let home = Home::new();
    let client = home.serve().await;
    let blob = json!({"type": "blob", "length": 3, "base64": "AP+A"});
    let invalid = json!({"type": "invalid_text", "length": 1, "base64": "6Q==", "text": "\u{fffd}"});
    assert_eq!(rows(&client, "SELECT x'00ff80', CAST(x'e9' AS TEXT), 7").await, json!([[blob, invalid, 7]]));

    let query = "SELECT 9007199254740991 AS n, 9007199254740993 AS n, -9e999, 0.1 + 0.2, 'a' || char(0) || '😀', NULL";
    let page = client.ok("query_sql", json!({"query": query})).await;
    assert_eq!(
        page["rows"],
        json!([[9007199254740991_i64, "9007199254740993", "-Infinity", 0.1 + 0.2, "a\0😀", null]])
    );
    assert_eq!(page["columns"].as_array().unwrap()[..2], ["n", "n"]);
    assert_has!(page["note"].as_str().unwrap(), "sent as strings");
}

#[tokio::test]
async fn parameters_are_bound_by_position_number_or_name() {
    let home = Home::new();
    pets(&home, "pets.db");
    let client = home.serve().await;
    for (query, parameters, expected) in [
        ("SELECT name FROM pets WHERE age > ? AND name != ?", json!([4, "' OR 1 --"]), json!([["Tom"]])),
        ("SELECT $2, $1, $2", json!(["a", "b"]), json!([["b", "a", "b"]])),
        ("SELECT ?2, ?1", json!(["a", "b"]), json!([["b", "a"]])),
        ("SELECT :a, @b, hex($c)", json!({"a": true, "@b": null, "c": {"base64": "AP8="}}), json!([[1, null, "00FF"]])),
    ] {
        assert_eq!(client.ok("query_sql", json!({"query": query, "parameters": parameters})).await["rows"], expected);
    }
    assert_has!(refusal(&client, "SELECT ?, ?").await, "2 needed, 0 given", "`parameters`");
    assert_has!(client.error("query_sql", json!({"query": "SELECT :a", "parameters": {"b": 1}})).await, ":a");
}

#[tokio::test]
async fn pages_say_when_they_are_cut_and_hold_each_row_once() {
    let home = Home::new();
    let client = home.serve().await;
    let query = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 2499)
                 SELECT i, substr(hex(zeroblob(40)), 1, i / 30) FROM n";
    let (mut seen, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let page = client.ok("query_sql", json!({"query": query, "offset": offset})).await;
        offset = page["next_offset"].clone();
        assert_eq!(page["truncated"], !offset.is_null());
        assert!(page.to_string().len() < 50_000);
        seen.extend(page["rows"].as_array().unwrap().iter().map(|row| row[0].as_u64().unwrap()));
    }
    assert!(seen.into_iter().eq(0..2500));
}

#[tokio::test]
async fn a_long_value_is_cut_and_one_past_the_limit_is_refused() {
    let home = Home::new();
    let client = home.serve().await;
    let page = client.ok("query_sql", json!({"query": "SELECT zeroblob(3000000) AS photo, 7"})).await;
    assert_eq!((&page["rows"][0][0]["length"], &page["rows"][0][1]), (&json!(3_000_000), &json!(7)));
    assert_eq!(page["truncated"], true);
    assert_has!(page["note"].as_str().unwrap(), "substr(photo, ");
    assert_has!(refusal(&client, "SELECT zeroblob(100000000)").await, "too big", "64");
}

/// SQLite recurses on the host's stack, where an overflow would end the server.
#[tokio::test]
async fn deep_nesting_is_refused_and_the_server_lives() {
    let home = Home::new();
    let client = home.serve().await;
    let chain: String = (1..3000).map(|n| format!(",t{n} AS(SELECT*FROM t{})", n - 1)).collect();
    assert_has!(refusal(&client, &format!("WITH t0 AS (SELECT 1){chain} SELECT * FROM t2999")).await, "too deep");
    assert_has!(refusal(&client, &format!("SELECT 1{}", "+1".repeat(40_000))).await, "maximum depth");
    assert_eq!(rows(&client, &format!("SELECT 1{}", "+1".repeat(899))).await, json!([[900]]));
}

#[tokio::test]
async fn an_unknown_table_or_column_gets_the_real_names() {
    let home = Home::new();
    pets(&home, "pets.db");
    let client = home.serve().await;
    assert_has!(refusal(&client, "SELECT * FROM pet").await, "no such table: pet", "pets, owners");
    assert_has!(refusal(&client, "SELECT p.nme FROM pets p").await, "The columns of pets are: name, ", "owner_id");
    assert_has!(refusal(&client, r#"SELECT "nme" FROM pets"#).await, "The columns of pets are: name, ");
    assert_has!(refusal(&client, "SHOW TABLES").await, "SQLite", "describe_database");
    assert_has!(client.error("describe_database", json!({"table": "pet"})).await, "pets, owners");
}

#[tokio::test]
async fn a_description_has_columns_keys_and_counts() {
    let home = Home::new();
    pets(&home, "data/pets.sqlite");
    let overview = home.serve().await.ok("describe_database", json!({})).await;
    assert_eq!(overview["database"], "data/pets.sqlite");
    let [owners, pets] = &overview["tables"].as_array().unwrap()[..] else { panic!("{overview}") };
    assert_eq!((&owners["name"], &owners["indexes"]), (&json!("owners"), &json!(["UNIQUE (name)"])));
    assert_eq!((&pets["row_count"], &pets["foreign_keys"]), (&json!(2), &json!(["(owner_id) REFERENCES owners(id)"])));
    assert_eq!(pets["columns"][2], json!({"name": "age", "type": "INTEGER", "default": "0"}));
}

#[tokio::test]
async fn a_database_is_chosen_by_name_or_path_and_never_guessed_among_several() {
    let home = Home::new();
    pets(&home, home.user().join("my shop?.db")).execute_batch("DELETE FROM pets WHERE id = 1").unwrap();
    pets(&home, "local.db");
    home.write("table.csv", "name,age\n".repeat(99));
    home.configure("[components.sql]\ndatabases = { shop = '~/my shop?.db', gone = '~/gone.db' }");
    let client = home.serve().await;
    let count = |database| json!({"query": "SELECT count(*) FROM pets", "database": database});
    assert_eq!(client.ok("query_sql", count("shop")).await["rows"], json!([[1]]));
    assert_eq!(client.ok("query_sql", count("local.db")).await["rows"], json!([[2]]));
    assert_eq!(client.ok("describe_database", json!({})).await["databases"], json!(["gone", "shop", "local.db"]));
    for (database, reason) in [
        ("", "gone, shop"),
        ("shpo", "gone, shop, local.db"),
        ("gone", "not an existing file"),
        ("table.csv", "read_file"),
    ] {
        assert_has!(client.error("query_sql", count(database)).await, reason);
    }
    assert!(!home.user().join("gone.db").exists() && !home.workspace().join("shpo").exists());
}
