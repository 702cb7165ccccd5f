//! Makes the runtime's request from MCP's, and relays progress and logs while it runs.

#![expect(deprecated, reason = "MCP has deprecated logging, but clients of both versions still ask for it")]

use std::pin::pin;

use rmcp::RoleServer;
use rmcp::model::{LoggingLevel, LoggingMessageNotificationParam, ProgressNotificationParam, ProgressToken};
use rmcp::service::RequestContext;
use tokio::sync::mpsc;
use toolcrib_model::{Failure, Level};
use toolcrib_runtime::{Event, Request, catch_panics};

use super::Server;

/// Events that may wait for a slow client before later ones are dropped.
const BACKLOG: usize = 256;

/// Runs `work` for a request. Its events reach the client before its result does.
pub async fn relaying<T, F>(
    server: &Server,
    context: &RequestContext<RoleServer>,
    work: impl FnOnce(Request) -> F,
) -> Result<T, Failure>
where
    F: Future<Output = Result<T, Failure>>,
{
    let mut request = super::caller::request(context);
    request.backlog = server.backlog.clone();
    let mut notifier = Notifier {
        context,
        progress: context.meta.get_progress_token(),
        done: f64::NEG_INFINITY,
        level: context.meta.log_level().or(*server.log_level.lock()),
    };
    let events = (notifier.progress.is_some() || notifier.level.is_some()).then(|| {
        let (sender, events) = mpsc::channel(BACKLOG);
        request.events = Some(sender);
        events
    });
    // rmcp sends no reply for a handler that panics.
    let work = pin!(catch_panics(work(request)));
    let Some(mut events) = events else { return work.await };

    // Relaying runs beside the work, so that a client that is slow to read cannot hold off the deadline.
    let finished = tokio::sync::Notify::new();
    let relay = async {
        loop {
            tokio::select! {
                biased;
                () = finished.notified() => events.close(),
                event = events.recv() => match event {
                    Some(event) => notifier.tell(event).await,
                    None => break,
                },
            }
        }
    };
    let work = async {
        let outcome = work.await;
        finished.notify_one();
        outcome
    };
    tokio::join!(work, relay).0
}

struct Notifier<'a> {
    context: &'a RequestContext<RoleServer>,
    progress: Option<ProgressToken>,
    /// The last progress told. A call that runs again with answers reports from its start again.
    done: f64,
    level: Option<LoggingLevel>,
}

impl Notifier<'_> {
    /// A client that has gone misses nothing that it could use, so errors are ignored.
    async fn tell(&mut self, event: Event) {
        match event {
            Event::Progress { done, total, message } => {
                let Some(token) = self.progress.as_ref().filter(|_| done > self.done) else { return };
                self.done = done;
                let mut progress = ProgressNotificationParam::new(token.clone(), done);
                (progress.total, progress.message) = (total, message);
                let _ = self.context.peer.notify_progress(progress).await;
            }
            Event::Log { level, component, message } => {
                let level = match level {
                    Level::Debug => LoggingLevel::Debug,
                    Level::Info => LoggingLevel::Info,
                    Level::Warning => LoggingLevel::Warning,
                    Level::Error => LoggingLevel::Error,
                };
                if self.level.is_some_and(|least| level as u8 >= least as u8) {
                    let mut log = LoggingMessageNotificationParam::new(level, message.into());
                    log.logger = Some(component);
                    let _ = self.context.peer.notify_logging_message(log).await;
                }
            }
        }
    }
}
