//! Logs when exports begin to fail and when they work again, where the SDK would complain of every batch.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::logs::{LogBatch, LogExporter};
use opentelemetry_sdk::metrics::Temporality;
use opentelemetry_sdk::metrics::data::ResourceMetrics;
use opentelemetry_sdk::metrics::exporter::PushMetricExporter;
use opentelemetry_sdk::trace::{SpanData, SpanExporter};
use toolcrib_model::text;

use super::variables::Signal;

static FAILING: [AtomicBool; Signal::ALL.len()] = [const { AtomicBool::new(false) }; _];

pub fn is_failing(signal: Signal) -> bool {
    FAILING[signal as usize].load(Ordering::Relaxed)
}

#[derive(Debug)]
pub struct Watched<E> {
    signal: Signal,
    exporter: E,
}

impl<E> Watched<E> {
    pub fn new(signal: Signal, exporter: E) -> Self {
        Self { signal, exporter }
    }

    fn note(&self, outcome: OTelSdkResult) -> OTelSdkResult {
        let signal = self.signal;
        match (&outcome, FAILING[signal as usize].swap(outcome.is_err(), Ordering::Relaxed)) {
            (Err(error), false) => {
                tracing::warn!("{signal} are not reaching the collector: {}", text::one_line(&error.to_string()));
            }
            (Ok(()), true) => tracing::info!("{signal} are reaching the collector again"),
            _ => {}
        }
        outcome
    }
}

impl<E: SpanExporter> SpanExporter for Watched<E> {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        self.note(self.exporter.export(batch).await)
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.exporter.set_resource(resource);
    }
}

impl<E: LogExporter> LogExporter for Watched<E> {
    async fn export(&self, batch: LogBatch<'_>) -> OTelSdkResult {
        self.note(self.exporter.export(batch).await)
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.exporter.set_resource(resource);
    }
}

impl<E: PushMetricExporter> PushMetricExporter for Watched<E> {
    async fn export(&self, metrics: &ResourceMetrics) -> OTelSdkResult {
        self.note(self.exporter.export(metrics).await)
    }

    fn force_flush(&self) -> OTelSdkResult {
        self.exporter.force_flush()
    }

    fn shutdown_with_timeout(&self, timeout: Duration) -> OTelSdkResult {
        self.exporter.shutdown_with_timeout(timeout)
    }

    fn temporality(&self) -> Temporality {
        self.exporter.temporality()
    }
}
