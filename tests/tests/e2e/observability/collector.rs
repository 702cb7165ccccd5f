//! An OTLP receiver on loopback, for gRPC and for HTTP.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, Version};
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue, any_value};
use opentelemetry_proto::tonic::logs::v1::LogRecord;
use opentelemetry_proto::tonic::metrics::v1::Metric;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use toolcrib_tests::{Mock, eventually};

/// A gRPC message begins with a compression flag and a length. These are an empty one's.
const EMPTY_FRAME: [u8; 5] = [0; 5];

pub struct Collector {
    pub mock: Mock,
    decoded: Arc<Mutex<Decoded>>,
}

#[derive(Clone, Default)]
pub struct Decoded {
    /// The attributes that came with the last spans.
    pub resource: Vec<KeyValue>,
    pub spans: Vec<Span>,
    pub logs: Vec<LogRecord>,
    /// The last export. They are cumulative.
    pub metrics: Vec<Metric>,
}

impl Collector {
    pub async fn start() -> Self {
        let decoded = Arc::<Mutex<Decoded>>::default();
        Self { mock: Mock::start(Router::new().fallback(receive).with_state(Arc::clone(&decoded))).await, decoded }
    }

    pub async fn once(&self, what: &str, condition: impl Fn(&Decoded) -> bool) -> Decoded {
        eventually(what, async || condition(&self.decoded.lock().unwrap())).await;
        self.decoded.lock().unwrap().clone()
    }
}

async fn receive(State(decoded): State<Arc<Mutex<Decoded>>>, uri: Uri, version: Version, body: Bytes) -> Response {
    let is_grpc = version == Version::HTTP_2;
    let message = if is_grpc { body.slice(EMPTY_FRAME.len()..) } else { body };
    let mut decoded = decoded.lock().unwrap();
    match (is_grpc, uri.path().trim_start_matches("/opentelemetry.proto.collector.")) {
        (false, "/v1/traces") | (true, "trace.v1.TraceService/Export") => {
            for batch in ExportTraceServiceRequest::decode(message).unwrap().resource_spans {
                decoded.resource = batch.resource.unwrap().attributes;
                decoded.spans.extend(batch.scope_spans.into_iter().flat_map(|scope| scope.spans));
            }
        }
        (false, "/v1/logs") | (true, "logs.v1.LogsService/Export") => {
            let batches = ExportLogsServiceRequest::decode(message).unwrap().resource_logs.into_iter();
            decoded.logs.extend(batches.flat_map(|batch| batch.scope_logs).flat_map(|scope| scope.log_records));
        }
        (false, "/v1/metrics") | (true, "metrics.v1.MetricsService/Export") => {
            let batches = ExportMetricsServiceRequest::decode(message).unwrap().resource_metrics.into_iter();
            decoded.metrics = batches.flat_map(|batch| batch.scope_metrics).flat_map(|scope| scope.metrics).collect();
        }
        _ => return StatusCode::NOT_FOUND.into_response(),
    }
    if !is_grpc {
        return [("content-type", "application/x-protobuf")].into_response();
    }
    let trailers = HeaderMap::from_iter([("grpc-status".parse().unwrap(), 0.into())]);
    let reply = Body::from(EMPTY_FRAME.to_vec()).with_trailers(async { Some(Ok(trailers)) });
    ([("content-type", "application/grpc")], Body::new(reply)).into_response()
}

/// Empty unless the value is a string.
pub fn text(value: &Option<AnyValue>) -> &str {
    match value.as_ref().and_then(|value| value.value.as_ref()) {
        Some(any_value::Value::StringValue(text)) => text,
        _ => "",
    }
}

pub fn attribute<'a>(attributes: &'a [KeyValue], key: &str) -> &'a str {
    attributes.iter().find(|attribute| attribute.key == key).map_or("", |attribute| text(&attribute.value))
}
