use toolcrib_tests::assert_has;

use super::*;

const NUMBERS: &str = "WITH t(x) AS (VALUES (9), (2), (4), (4), (NULL), (4), (5), (5), (7))";

#[tokio::test]
async fn percentiles_and_deviations_are_aggregates_and_window_functions() {
    let home = Home::new();
    let client = home.serve().await;
    for (select, expected) in [
        (
            "median(x), percentile(x, 25), percentile_cont(x, 1), percentile_disc(x, 0.5) FROM t",
            json!([[4.5, 4.0, 9.0, 4.0]]),
        ),
        (
            "round(stddev_pop(x), 9), round(variance(x), 4), round(stddev(x + 1e9), 4) FROM t",
            json!([[2.0, 4.5714, 2.1381]]),
        ),
        ("median(x), stddev(x), stddev_pop(x) FROM t WHERE x = 9", json!([[9.0, null, 0.0]])),
        ("median(x), stddev(x) FROM t WHERE x = 0", json!([[null, null]])),
        (
            "median(x) OVER w, var_pop(x) OVER w FROM t WINDOW w AS (ROWS 1 PRECEDING) LIMIT 6",
            json!([[9.0, 0.0], [5.5, 12.25], [3.0, 1.0], [4.0, 0.0], [4.0, 0.0], [4.0, 0.0]]),
        ),
    ] {
        assert_eq!(rows(&client, &format!("{NUMBERS} SELECT {select}")).await, expected, "{select}");
    }
    assert_has!(refusal(&client, "SELECT percentile_cont(1, 90)").await, "from 0 to 1");
    assert_has!(refusal(&client, "SELECT median('1,5')").await, "not a number");
}

#[tokio::test]
async fn regular_expressions_match_extract_and_replace() {
    let home = Home::new();
    let client = home.serve().await;
    let query = r"SELECT 'Zoë' REGEXP '(?i)^z\w+$', 12 REGEXP '^3', NULL REGEXP 'a',
                         regexp_extract('ab-12', '-(\d+)', 1), regexp_replace('a1b2', '(\d)', '<$1>')";
    assert_eq!(rows(&client, query).await, json!([[1, 0, null, "12", "a<1>b<2>"]]));
    assert_has!(refusal(&client, "SELECT 'a' REGEXP '('").await, "unclosed group");
}
