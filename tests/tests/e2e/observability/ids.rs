//! A client's id follows its call.

use serde_json::{Value, json};
use toolcrib_tests::{Era, Home, Service, assert_has, eventually};

use super::{TRACE, relayed, relaying_home, traceparent};

/// The ids of the last request's two records: the nested call's, and its parent's.
#[track_caller]
fn assert_audited(home: &Home, id: &str, trace: Option<&str>) {
    let audit = home.audit();
    for (record, tool) in audit[audit.len() - 2..].iter().zip(["unruly__report", "unruly__relay"]) {
        assert_eq!(
            [&record["tool"], &record["request_id"], &record["trace_id"]],
            [&json!(tool), &json!(id), &json!(trace)]
        );
    }
}

#[tokio::test]
async fn headers_reach_the_response_the_log_the_audit_trail_and_nested_calls() {
    let home = relaying_home();
    let service = Service::start(&home).await;
    let (parent, long) = (traceparent(), "x".repeat(5000));
    for (headers, id, trace) in [
        (vec![("x-request-id", "order-17")], "order-17", None),
        (vec![("traceparent", &*parent)], TRACE, Some(TRACE)),
        (vec![("x-request-id", "both"), ("traceparent", &parent)], "both", Some(TRACE)),
        (vec![("x-request-id", "a\" token=\"b\t%")], "a__token=_b__", None),
        (vec![("x-request-id", &long)], &long[..128], None),
    ] {
        let call = service.call("unruly__relay", relayed());
        let response =
            headers.iter().fold(call, |call, (name, value)| call.header(*name, *value)).send().await.unwrap();
        assert_eq!(response.headers()["x-request-id"], id);
        assert_audited(&home, id, trace);
        service.logged(&format!("from within request_id=\"{id}\"")).await;
        assert_has!(service.logged(&format!("call request_id=\"{id}\"")).await, trace.unwrap_or(id));
    }
}

#[tokio::test]
async fn a_traceparent_that_is_not_valid_is_ignored() {
    let home = relaying_home();
    let service = Service::start(&home).await;
    let parent = traceparent();
    for bad in [
        "nonsense".to_owned(),
        parent.replace(TRACE, &"0".repeat(32)),
        parent.replace(TRACE, "4bf9"),
        parent.to_uppercase(),
    ] {
        let response = service.call("unruly__relay", relayed()).header("traceparent", &bad).send().await.unwrap();
        assert_audited(&home, response.headers()["x-request-id"].to_str().unwrap(), None);
    }
}

#[tokio::test]
async fn meta_does_the_same_on_stdio_in_both_eras() {
    let home = relaying_home();
    for era in Era::BOTH {
        let client = home.serve_in(era).await;
        for (meta, id, trace) in [
            (json!({"traceparent": traceparent()}), TRACE, Some(TRACE)),
            (json!({"x-request-id": "line\none", "traceparent": Value::Null}), "line_one", None),
        ] {
            let call = json!({"name": "unruly__relay", "arguments": relayed(), "_meta": meta});
            client.mcp.call_tool(serde_json::from_value(call).unwrap()).await.unwrap();
            assert_audited(&home, id, trace);
            let line = format!("call request_id=\"{id}\"");
            eventually("both calls are logged", async || client.stderr().matches(&line).count() == 2).await;
        }
    }
}
