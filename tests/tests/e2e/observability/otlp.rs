//! Export to an OpenTelemetry collector.

use opentelemetry_proto::tonic::metrics::v1::{metric, number_data_point};
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use serde_json::json;
use toolcrib_tests::{Client, Era, Home, Service, assert_has, eventually};

use super::collector::{Collector, Decoded, attribute, text};
use super::{CALLERS_SPAN, TRACE, relayed, relaying_home, traceparent};

const PROTOCOLS: [&str; 2] = ["grpc", "http/protobuf"];

/// Exports are frequent, and never time out.
fn exporting<'a>(endpoint: &'a str, protocol: &'a str, more: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
    let often =
        ["OTEL_BSP_SCHEDULE_DELAY", "OTEL_BLRP_SCHEDULE_DELAY", "OTEL_METRIC_EXPORT_INTERVAL"].map(|name| (name, "50"));
    let otlp = [
        ("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", protocol),
        ("OTEL_EXPORTER_OTLP_TIMEOUT", "3600000"),
    ];
    [&often, &otlp, more].concat()
}

/// Each series of the counter, as "TOOL OUTCOME COUNT".
fn counted(decoded: &Decoded) -> Vec<String> {
    let counter = decoded.metrics.iter().find(|metric| metric.name == "toolcrib.calls");
    let Some(metric::Data::Sum(sum)) = counter.and_then(|metric| metric.data.as_ref()) else { return Vec::new() };
    let series = sum.data_points.iter().map(|point| {
        let Some(number_data_point::Value::AsInt(count)) = point.value else { panic!("{point:?}") };
        let [tool, outcome] = ["toolcrib.tool", "toolcrib.outcome"].map(|key| attribute(&point.attributes, key));
        format!("{tool} {outcome} {count}")
    });
    let mut series: Vec<_> = series.collect();
    series.sort();
    series
}

fn timed(decoded: &Decoded) -> u64 {
    let histogram = decoded.metrics.iter().find(|metric| metric.name == "toolcrib.call.duration");
    let Some(metric::Data::Histogram(times)) = histogram.and_then(|metric| metric.data.as_ref()) else { return 0 };
    times.data_points.iter().filter(|point| point.sum > Some(0.0)).map(|point| point.count).sum()
}

#[tokio::test]
async fn traces_logs_and_metrics_arrive_by_either_protocol() {
    for protocol in PROTOCOLS {
        let (home, collector) = (relaying_home(), Collector::start().await);
        let more = [("OTEL_EXPORTER_OTLP_HEADERS", "x-team=blue"), ("TOOLCRIB_DEPLOYMENT", "staging")];
        let service = Service::start_with(&home, &exporting(&collector.mock.url, protocol, &more)).await;
        let call = service.call("unruly__relay", relayed()).header("x-request-id", "order-17");
        call.header("traceparent", traceparent()).send().await.unwrap();
        service.call("unruly__echo", json!({"number": 11, "words": ["private"]})).send().await.unwrap();

        let series = ["unruly__echo bad_arguments 1", "unruly__relay ok 1", "unruly__report ok 1"];
        let calls_logged = |got: &Decoded| got.logs.iter().filter(|log| text(&log.body) == "call").count();
        let whole =
            |got: &Decoded| counted(got) == series && [got.spans.len(), calls_logged(got), timed(got) as _] == [3; 3];
        let got = collector.once("all three signals arrive", whole).await;
        assert!(got.metrics.iter().any(|metric| metric.name == "mcp.server.operation.duration"));
        let conventional =
            ["gen_ai.operation.name", "network.transport"].map(|key| attribute(&got.spans[0].attributes, key));
        assert_eq!(conventional, ["execute_tool", "tcp"]);

        let span = |tool: &str| got.spans.iter().find(|span| span.name == format!("tools/call {tool}")).unwrap();
        let (outer, inner, failed) = (span("unruly__relay"), span("unruly__report"), span("unruly__echo"));
        assert_eq!([&outer.trace_id, &outer.parent_span_id].map(hex::encode), [TRACE, CALLERS_SPAN]);
        assert_eq!((&inner.trace_id, &inner.parent_span_id), (&outer.trace_id, &outer.span_id));
        assert_eq!(attribute(&inner.attributes, "toolcrib.request_id"), "order-17");
        assert_eq!(
            [outer, failed].map(|span| span.status.clone().unwrap().code()),
            [StatusCode::Unset, StatusCode::Error]
        );
        assert_eq!(home.audit()[2]["trace_id"], hex::encode(&failed.trace_id));
        assert!(failed.trace_id != outer.trace_id && !format!("{:?}", (&got.spans, &got.logs)).contains("private"));

        let log = got.logs.iter().find(|log| text(&log.body) == "from within").unwrap();
        assert_eq!((&log.trace_id, &log.span_id, &*log.severity_text), (&inner.trace_id, &inner.span_id, "WARN"));
        assert_eq!(attribute(&log.attributes, "request_id"), "order-17");
        let resource = ["service.name", "deployment.environment.name"].map(|key| attribute(&got.resource, key));
        assert_eq!(resource, ["toolcrib", "staging"]);
        assert!(collector.mock.received().iter().all(|request| request.headers["x-team"] == "blue"));
        assert!(!service.stderr().contains("not reaching"));
    }
}

#[tokio::test]
async fn stdio_exports_too_and_a_signal_that_is_off_does_not() {
    let (home, collector) = (relaying_home(), Collector::start().await);
    let more = [("OTEL_LOGS_EXPORTER", "none"), ("OTEL_METRICS_EXPORTER", "none"), ("OTEL_SERVICE_NAME", "desk")];
    let mut command = home.command(&["serve"]);
    command.envs(exporting(&collector.mock.url, "", &more));
    let client = Client::start(command, Era::Old).await;
    for round in 1..=2 {
        client.ok("unruly__relay", relayed()).await;
        let got = collector.once("the spans arrive", |got| got.spans.len() == 2 * round).await;
        assert_eq!(attribute(&got.resource, "service.name"), "desk");
    }
    assert!(collector.mock.received().iter().all(|request| request.target == "/v1/traces"));
}

#[tokio::test]
#[cfg(unix)]
async fn what_is_queued_is_sent_on_exit() {
    for protocol in PROTOCOLS {
        let (home, collector) = (relaying_home(), Collector::start().await);
        let environment = exporting(&collector.mock.url, protocol, &[("OTEL_BSP_SCHEDULE_DELAY", "3600000")]);
        // An exit waits only briefly, which on a slow machine is not always enough.
        let flushes = async || {
            let mut service = Service::start_with(&home, &environment).await;
            service.call("unruly__count", json!({})).send().await.unwrap();
            service.terminate();
            service.exited().await;
            !collector.once("", |_| true).await.spans.is_empty()
        };
        eventually("an exit delivers the span", flushes).await;
    }
}

#[tokio::test]
#[cfg(unix)]
async fn a_collector_that_never_answers_holds_up_neither_calls_nor_the_exit() {
    for protocol in PROTOCOLS {
        let (home, silent) = (relaying_home(), tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap());
        let endpoint = format!("http://{}", silent.local_addr().unwrap());
        let small_queues = [("OTEL_BSP_MAX_QUEUE_SIZE", "2"), ("OTEL_BLRP_MAX_QUEUE_SIZE", "2")];
        let mut service = Service::start_with(&home, &exporting(&endpoint, protocol, &small_queues)).await;
        let client = service.connect(Era::New, None).await;
        let _stuck_for_an_hour = silent.accept().await.unwrap();
        for _ in 0..20 {
            client.ok("unruly__relay", relayed()).await;
        }
        service.terminate();
        service.exited().await;
    }
}

#[tokio::test]
async fn a_failing_collector_or_a_bad_setting_is_logged_and_the_server_goes_on() {
    let (home, collector) = (Home::new(), Collector::start().await);
    let elsewhere = format!("{}/elsewhere", collector.mock.url);
    let more = [("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "pigeon")];
    let service = Service::start_with(&home, &exporting(&elsewhere, "http/protobuf", &more)).await;
    assert_has!(service.logged("traces will not be exported").await, "`grpc` or `http/protobuf`");
    assert_has!(service.logged("logs are not reaching the collector").await, "404");
    assert_eq!(service.get("/health/readiness").send().await.unwrap().status(), 200);

    eventually("more exports fail", async || {
        service.get("/refused-and-logged").send().await.unwrap();
        collector.mock.received().iter().filter(|request| request.target.ends_with("logs")).count() > 3
    })
    .await;
    assert_eq!(service.stderr().matches("status code: 404").count(), 1, "a failure is logged once");
}
