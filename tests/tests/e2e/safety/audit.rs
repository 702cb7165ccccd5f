//! A crash cannot hide a call.

use super::*;

#[tokio::test]
async fn a_call_that_may_change_something_is_on_record_before_it_runs() {
    let home = Home::new();
    let mut client = home.configure(PATIENT_PYTHON).serve().await;
    let outcomes = || -> Vec<Value> {
        let log = home.run(&["log", "--json"]).ok();
        let records = serde_json::Deserializer::from_str(&log).into_iter::<Value>().map(Result::unwrap);
        let records = records.flat_map(|value| value.as_array().cloned().unwrap_or_else(|| vec![value]));
        records.filter(|record| record["tool"] == "run_python").map(|record| record["outcome"].clone()).collect()
    };
    tokio::select! {
        _ = client.python("import time\nopen('a.txt', 'w').close()\ntime.sleep(270)") => panic!("it ended"),
        () = eventually("it wrote", async || home.workspace().join("a.txt").exists()) => {}
    }
    assert_eq!(outcomes(), ["running"]);
    client.server.kill().await.unwrap();
    assert_eq!(outcomes(), ["interrupted"]);
    home.serve().await.python("result = 1").await;
    assert_eq!(outcomes(), ["interrupted", "ok"], "it is recorded once");
}
