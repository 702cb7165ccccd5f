use toolcrib_tests::{Terminal, assert_has};

use super::*;

#[test]
fn rows_are_a_table_on_a_terminal_and_json_in_a_pipe() {
    let home = Home::new();
    pets(&home, "pets.db");
    let shown = |query: &str| Terminal::start(&home.command(&["call", "query_sql", query])).finish().ok();
    let query = "query=SELECT name, age * 3 AS n FROM pets UNION ALL SELECT '日本語', NULL";
    assert_has!(shown(query), "name       n\n──────  ────\nRex        9\nTom       15\n日本語  null\n(3 rows)\n");
    assert_eq!(home.run(&["call", "query_sql", query]).json()["rows"][0], json!(["Rex", 9]));

    let wide = shown("query=SELECT hex(zeroblob(50)) AS long, char(27) || '[31m' AS code");
    assert_has!(wide, &format!("long  {}\ncode  ", "0".repeat(100)));
    assert!(!wide.contains("\x1b[31m"));
}
