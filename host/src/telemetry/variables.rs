//! The standard `OTEL_*` variables that the OpenTelemetry crates leave to their caller.

use std::fmt;

#[derive(Clone, Copy, Debug)]
pub enum Signal {
    Traces,
    Logs,
    Metrics,
}

impl Signal {
    pub const ALL: [Self; 3] = [Self::Traces, Self::Logs, Self::Metrics];

    /// Whether the environment names a collector for it, and does not switch it off.
    pub fn is_wanted(self) -> bool {
        let is = |name: &str, value| variable(name).is_some_and(|set| set.eq_ignore_ascii_case(value));
        let exporter = format!("OTEL_{}_EXPORTER", self.word());
        let named = self.setting("ENDPOINT").or_else(|| self.setting("PROTOCOL")).is_some() || is(&exporter, "otlp");
        named && !is(&exporter, "none") && !is("OTEL_SDK_DISABLED", "true")
    }

    /// `OTEL_EXPORTER_OTLP_TRACES_KEY`, say, or else `OTEL_EXPORTER_OTLP_KEY`.
    pub fn setting(self, key: &str) -> Option<String> {
        variable(&format!("OTEL_EXPORTER_OTLP_{}_{key}", self.word()))
            .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{key}")))
    }

    fn word(self) -> &'static str {
        match self {
            Self::Traces => "TRACES",
            Self::Logs => "LOGS",
            Self::Metrics => "METRICS",
        }
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.word().to_lowercase())
    }
}

/// The standard counts an empty variable as unset.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
