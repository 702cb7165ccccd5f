//! `calculate` and `date_difference`.

use serde_json::json;
use toolcrib_tests::{Home, Run, assert_has, binary, repository};

#[tokio::test]
async fn arithmetic_follows_mathematics_and_keeps_every_digit() {
    let home = Home::new();
    let client = home.serve().await;
    for (expression, result) in [
        ("3^4", "81"),
        ("2^3^2", "512"),
        ("-3^2", "-9"),
        ("3^40 + 1", "12157665459056928802"),
        ("1.1 * 3", "3.3"),
        ("6 × 7 ÷ 2 − 1_000 + 1e3", "21"),
        ("15% of 80 + 5!", "132"),
        ("round(1000 * (1 + 0.05/365)^(365*30), 2)", "4481.23"),
    ] {
        let answer = client.ok("calculate", json!({"expression": expression})).await;
        assert_eq!((&answer["result"], &answer["exact"]), (&json!(result), &json!(true)), "{expression}");
    }
}

#[tokio::test]
async fn value_is_given_only_when_a_json_number_can_hold_it() {
    let home = Home::new();
    let client = home.serve().await;
    let calculate = async |expression| client.ok("calculate", json!({"expression": expression})).await;
    assert_eq!(calculate("1.1 * 3").await["value"], 3.3);
    assert_eq!(calculate("3^40 + 1").await.get("value"), None);
    let root = calculate("sqrt(2)").await;
    assert_eq!((&root["value"], &root["exact"]), (&json!(std::f64::consts::SQRT_2), &json!(false)));
}

#[tokio::test]
async fn input_past_a_limit_is_refused_by_the_tool_and_input_at_it_fits_the_sandbox() {
    let home = Home::new();
    let client = home.serve().await;
    let nested = |depth: usize| format!("{}1{}", "abs(".repeat(depth), ")".repeat(depth));
    for (expression, reason) in [
        ("7^7^7^7".to_owned(), "Too large"),
        ("(10^9)!".to_owned(), "Too large"),
        (nested(201), "200 levels"),
        ("1+".repeat(50_000) + "1", "100000"),
    ] {
        assert_has!(client.error("calculate", json!({"expression": expression})).await, reason);
    }
    assert_eq!(client.ok("calculate", json!({"expression": nested(200)})).await["result"], "1");
    let largest = client.ok("calculate", json!({"expression": "10^49999"})).await;
    assert_eq!(largest["result"].as_str().unwrap().len(), 50_000);
}

#[tokio::test]
async fn ambiguous_input_is_refused_with_both_readings() {
    let home = Home::new();
    let client = home.serve().await;
    assert_has!(client.error("calculate", json!({"expression": "1,234 + 1"})).await, "ambiguous", "1234", "1.234");
    let error = client.error("date_difference", json!({"start": "03/04/2026", "end": "2026-12-25"})).await;
    assert_has!(error, "`start`", "3 April 2026", "4 March 2026");
}

#[tokio::test]
async fn dates_are_counted_with_their_sign_and_by_the_hosts_clock() {
    let home = Home::new();
    let client = home.serve().await;
    let between = async |start, end| client.ok("date_difference", json!({"start": start, "end": end})).await;
    let back = between("3 March 2026", "2025-01-31").await;
    assert_eq!((&back["days"], &back["weeks"], &back["weekdays"]), (&json!(-396), &json!(-56), &json!(-282)));
    assert_eq!(back["calendar"], json!({"years": -1, "months": -1, "days": -3}));
    assert_eq!(between("2026-03-01T23:00:00-05:00", "2026-03-02T06:30:00+01:00").await["hours"], 1.5);
    assert_eq!(between("Tue Mar 3 09:15:00 2026 +0100", "2026-03-03T10:15:00Z").await["hours"], 2.0);

    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64;
    let today = between("1970-01-01", "today").await["days"].as_i64().unwrap();
    assert!((0..=1).contains(&(today - now / 86_400)), "{today}");
}

#[test]
fn random_cases_agree_with_pythons_fractions_decimal_and_datetime() {
    let home = Home::new();
    let mut oracle = std::process::Command::new(if cfg!(windows) { "python" } else { "python3" });
    oracle.arg("-B").arg(repository().join("tests/oracles/calculator.py")).arg(binary());
    oracle.env("TOOLCRIB_HOME", home.root()).env("PYTHONPATH", repository().join("bench"));
    assert_has!(Run::of(&mut oracle, "").ok(), "fractions:", "functions:", "dates:");
}
