//! Traces, logs and call metrics for an OpenTelemetry collector.
//!
//! Nothing here exists until an `OTEL_EXPORTER_OTLP_*` variable names one. Then a call only adds to bounded
//! queues, which other threads empty, so the collector's state never reaches it.

mod calls;
mod exporters;
mod logs;
mod variables;
mod watched;

use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use opentelemetry::KeyValue;
use opentelemetry::logs::LoggerProvider;
use opentelemetry::metrics::MeterProvider;
use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::logs::{SdkLogger, SdkLoggerProvider};
use opentelemetry_sdk::metrics::SdkMeterProvider;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider};

pub use self::calls::Calls;
use self::calls::Instruments;
pub use self::logs::LogLayer;
use self::variables::Signal;
use self::watched::Watched;

const NAME: &str = "toolcrib";

/// The longest that an exit waits for a collector that was not already known to be down.
const EXIT_TIMEOUT: Duration = Duration::from_millis(250);

static TRACES: OnceLock<(SdkTracerProvider, SdkTracer)> = OnceLock::new();
static LOGS: OnceLock<(SdkLoggerProvider, SdkLogger)> = OnceLock::new();
static METRICS: OnceLock<(SdkMeterProvider, Instruments)> = OnceLock::new();

/// Starts what the environment asks for. A bad setting is logged, since serving matters more.
pub fn start(deployment: Option<&str>) {
    for signal in Signal::ALL.into_iter().filter(|signal| signal.is_wanted()) {
        // The blocking HTTP client may not be built on an async runtime's thread.
        let started = thread::scope(|scope| scope.spawn(|| export(signal, resource(deployment))).join());
        if let Ok(Err(error)) = started {
            tracing::warn!("{signal} will not be exported: {error:#}");
        }
    }
}

fn export(signal: Signal, resource: Resource) -> Result<()> {
    match signal {
        Signal::Traces => {
            let exporter = Watched::new(signal, exporters::spans()?);
            let provider = SdkTracerProvider::builder().with_resource(resource).with_batch_exporter(exporter).build();
            TRACES.get_or_init(|| (provider.clone(), provider.tracer(NAME)));
        }
        Signal::Logs => {
            let exporter = Watched::new(signal, exporters::logs()?);
            let provider = SdkLoggerProvider::builder().with_resource(resource).with_batch_exporter(exporter).build();
            LOGS.get_or_init(|| (provider.clone(), provider.logger(NAME)));
        }
        Signal::Metrics => {
            let exporter = Watched::new(signal, exporters::metrics()?);
            let provider = SdkMeterProvider::builder().with_resource(resource).with_periodic_exporter(exporter).build();
            METRICS.get_or_init(|| (provider.clone(), Instruments::new(&provider.meter(NAME))));
        }
    }
    Ok(())
}

/// Our defaults, under whatever the environment says.
fn resource(deployment: Option<&str>) -> Resource {
    static INSTANCE: OnceLock<String> = OnceLock::new();
    let detected = Resource::builder().build();
    let detected = detected.iter().filter(|(_, value)| !value.as_str().starts_with("unknown_service"));
    Resource::builder_empty()
        .with_service_name(NAME)
        .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")))
        // Without it, the counters of two servers would pass for one.
        .with_attribute(KeyValue::new("service.instance.id", &**INSTANCE.get_or_init(|| uuid::Uuid::new_v4().into())))
        .with_attributes(deployment.map(|label| KeyValue::new("deployment.environment.name", label.to_owned())))
        .with_attributes(detected.map(|(key, value)| KeyValue::new(key.clone(), value.clone())))
        .build()
}

/// Sends what is still queued, unless the collector is slow to take it.
pub fn stop() {
    let (done, finished) = mpsc::channel::<()>();
    let flush = |signal: Signal, shut_down: Box<dyn FnOnce() + Send>| {
        let done = (!watched::is_failing(signal)).then(|| done.clone());
        let _ = thread::Builder::new().spawn(move || {
            shut_down();
            drop(done);
        });
    };
    if let Some((provider, _)) = TRACES.get() {
        flush(Signal::Traces, Box::new(move || drop(provider.shutdown())));
    }
    if let Some((provider, _)) = LOGS.get() {
        flush(Signal::Logs, Box::new(move || drop(provider.shutdown())));
    }
    if let Some((provider, _)) = METRICS.get() {
        flush(Signal::Metrics, Box::new(move || drop(provider.shutdown())));
    }
    drop(done);
    let _ = finished.recv_timeout(EXIT_TIMEOUT);
}
