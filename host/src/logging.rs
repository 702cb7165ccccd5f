//! The server's log, on stderr.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::io::{self, Write};
use std::sync::LazyLock;
use std::sync::mpsc::{self, SyncSender};
use std::time::Duration;

use toolcrib_model::text;
use toolcrib_runtime::Observer;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::prelude::*;

use crate::client::Notice;
use crate::telemetry::LogLayer;

/// Lines that may wait for a slow reader before later ones are dropped.
const BACKLOG: usize = 1024;

/// How long an exiting process waits for that reader.
const FLUSH_TIMEOUT: Duration = Duration::from_millis(200);

/// Waking the writer for every line would take a tenth of a busy server's time.
const GATHER_FOR: Duration = Duration::from_millis(2);

enum Entry {
    Line(Vec<u8>),
    Flush(SyncSender<()>),
}

/// Some clients never read stderr. A thread does the writing, so that a full pipe stalls only it.
static WRITER: LazyLock<SyncSender<Entry>> = LazyLock::new(|| {
    let (sender, entries) = mpsc::sync_channel(BACKLOG);
    let _ = std::thread::Builder::new().name("log".into()).spawn(move || {
        while let Ok(first) = entries.recv() {
            for entry in std::iter::once(first).chain(entries.try_iter()) {
                match entry {
                    Entry::Line(line) => drop(io::stderr().write_all(&line)),
                    Entry::Flush(done) => drop(done),
                }
            }
            std::thread::sleep(GATHER_FOR);
        }
    });
    sender
});

struct Lossy;

impl Write for Lossy {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let _ = WRITER.try_send(Entry::Line(line.to_vec()));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// Tells this program's own client what its server is doing.
pub struct Notices;

pub fn notify(notice: &Notice) {
    let _ = Lossy.write_all(format!("{}\n", serde_json::json!(notice)).as_bytes());
}

impl Observer for Notices {
    fn compiling(&self, component: &str, finished: bool) {
        notify(&Notice::Compiling { component: component.into(), finished });
    }

    fn guest_stderr(&self, text: &str) {
        notify(&Notice::GuestStderr(text.into()));
    }
}

impl<S: tracing::Subscriber> Layer<S> for Notices {
    fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, S>) {
        let (mut source, mut message) = (None, String::new());
        event.record(&mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| match field.name() {
            "message" => message = format!("{value:?}"),
            "component" => source = Some(format!("{value:?}").trim_matches('"').to_owned()),
            _ => {}
        });
        let is_warning = *event.metadata().level() <= tracing::Level::WARN;
        notify(&if is_warning { Notice::Warning { source, message } } else { Notice::Log(message) });
    }
}

/// Starts logging toolcrib's own events at `level`, and its libraries' errors. `notices` overrides `format`.
pub fn start(level: LevelFilter, format: Format, notices: bool) {
    let libraries = level.min(LevelFilter::ERROR);
    // These call it an error each time that a client leaves before its reply, or a collector misses a batch.
    let noisy = ["rmcp", "opentelemetry"]
        .map(|name| (name, if level >= LevelFilter::DEBUG { libraries } else { LevelFilter::OFF }));
    let filter = Targets::new().with_default(libraries).with_targets(noisy).with_target("toolcrib", level);
    let lines = tracing_subscriber::fmt::layer().with_ansi(false).with_target(false).with_writer(|| Lossy);
    let lines = match format {
        _ if notices => Notices.boxed(),
        Format::Text => lines.boxed(),
        Format::Json => lines.json().flatten_event(true).with_current_span(false).with_span_list(false).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(LogLayer).with(filter).init();
    // The default would break the format, and block on a full pipe.
    std::panic::set_hook(Box::new(|panic| {
        let backtrace = Some(Backtrace::capture()).filter(|trace| trace.status() == BacktraceStatus::Captured);
        let backtrace = backtrace.map(|trace| trace.to_string());
        tracing::error!(backtrace, "{}", text::one_line(&panic.to_string()));
        flush();
    }));
}

/// Waits briefly for the lines logged so far to be written.
pub fn flush() {
    let (done, finished) = mpsc::sync_channel(0);
    if WRITER.try_send(Entry::Flush(done)).is_ok() {
        let _ = finished.recv_timeout(FLUSH_TIMEOUT);
    }
}
