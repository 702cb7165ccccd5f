//! OTLP exporters, by gRPC or HTTP. Endpoints and headers are read by the exporters themselves.

use std::sync::OnceLock;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use opentelemetry_otlp::tonic_types::transport::{Certificate, ClientTlsConfig, Identity};
use opentelemetry_otlp::{
    LogExporter, MetricExporter, OTEL_EXPORTER_OTLP_TIMEOUT_DEFAULT, Protocol, RetryPolicy, SpanExporter,
    WithExportConfig, WithHttpConfig, WithTonicConfig,
};
use tokio::runtime::{self, Runtime};

use super::variables::Signal;

/// The three builders have the same methods, but no trait for them. None retries: the default gives up
/// too soon to outlast a collector's restart, and yet would make every exit wait for a dead one.
macro_rules! exporter {
    ($kind:ty, $signal:expr) => {
        Ok(match Transport::of($signal)? {
            Transport::Grpc(tls) => {
                let _driven_there = grpc_runtime()?.enter();
                let builder = <$kind>::builder().with_tonic().with_retry_policy(RetryPolicy::disabled());
                if let Some(tls) = tls { builder.with_tls_config(*tls) } else { builder }.build()?
            }
            Transport::Http(client) => {
                let builder = <$kind>::builder().with_http().with_retry_policy(RetryPolicy::disabled());
                builder.with_protocol(Protocol::HttpBinary).with_http_client(client).build()?
            }
        })
    };
}

pub fn spans() -> Result<SpanExporter> {
    exporter!(SpanExporter, Signal::Traces)
}

pub fn logs() -> Result<LogExporter> {
    exporter!(LogExporter, Signal::Logs)
}

pub fn metrics() -> Result<MetricExporter> {
    exporter!(MetricExporter, Signal::Metrics)
}

enum Transport {
    Grpc(Option<Box<ClientTlsConfig>>),
    Http(reqwest::blocking::Client),
}

impl Transport {
    fn of(signal: Signal) -> Result<Self> {
        toolcrib_capabilities::network::install_cryptography();
        let tls = Tls::of(signal)?;
        match signal.setting("PROTOCOL").map(|name| name.to_lowercase()).as_deref() {
            Some("grpc") => Ok(Self::Grpc(tls.map(|tls| Box::new(tls.for_grpc())))),
            None | Some("http/protobuf") => http_client(signal, tls).map(Self::Http),
            Some(other) => bail!("set OTEL_EXPORTER_OTLP_PROTOCOL to `grpc` or `http/protobuf`, not `{other}`"),
        }
    }
}

/// PEM texts.
struct Tls {
    /// In place of the system's.
    roots: Option<Vec<u8>>,
    /// A certificate and its key.
    identity: Option<(Vec<u8>, Vec<u8>)>,
}

impl Tls {
    /// `None` for plain text, which spares loading the system's roots.
    fn of(signal: Signal) -> Result<Option<Self>> {
        let insecure = signal.setting("INSECURE").is_some_and(|value| value.eq_ignore_ascii_case("true"));
        let secure = signal.setting("ENDPOINT").is_some_and(|endpoint| match endpoint.split_once("://") {
            Some((scheme, _)) => scheme.eq_ignore_ascii_case("https"),
            None => !insecure,
        });
        let file = |key| {
            let read = |path| std::fs::read(&path).with_context(|| format!("cannot read {path}"));
            signal.setting(key).map(read).transpose()
        };
        let read =
            || Ok(Self { roots: file("CERTIFICATE")?, identity: file("CLIENT_CERTIFICATE")?.zip(file("CLIENT_KEY")?) });
        secure.then(read).transpose()
    }

    fn for_grpc(self) -> ClientTlsConfig {
        let tls = match self.roots {
            Some(roots) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(roots)),
            None => ClientTlsConfig::new().with_native_roots(),
        };
        if let Some((certificate, key)) = self.identity {
            tls.identity(Identity::from_pem(certificate, key))
        } else {
            tls
        }
    }
}

fn http_client(signal: Signal, tls: Option<Tls>) -> Result<reqwest::blocking::Client> {
    let timeout = signal.setting("TIMEOUT").and_then(|milliseconds| milliseconds.parse().ok());
    let mut client = reqwest::blocking::Client::builder()
        .timeout(timeout.map_or(OTEL_EXPORTER_OTLP_TIMEOUT_DEFAULT, Duration::from_millis));
    let Some(Tls { roots, identity }) = tls else { return Ok(client.tls_certs_only([]).build()?) };
    if let Some(roots) = roots {
        client = client.tls_certs_only(reqwest::Certificate::from_pem_bundle(&roots)?);
    }
    if let Some((certificate, key)) = identity {
        client = client.identity(reqwest::Identity::from_pem(&[certificate, key].join(&b'\n'))?);
    }
    Ok(client.build()?)
}

/// Not the server's runtime, whose one thread is for calls and has stopped by the time of the last export.
fn grpc_runtime() -> Result<&'static Runtime> {
    static RUNTIME: OnceLock<std::io::Result<Runtime>> = OnceLock::new();
    let build = || runtime::Builder::new_multi_thread().worker_threads(1).thread_name("otlp").enable_all().build();
    Ok(RUNTIME.get_or_init(build).as_ref()?)
}
