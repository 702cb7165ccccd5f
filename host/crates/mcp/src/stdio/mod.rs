//! MCP over stdin and stdout.
//!
//! rmcp's own transport hands every read and write to another thread, and drops some bad input
//! in silence. This one stays on the runtime's thread and answers whatever it cannot read.

mod lines;
mod message;
mod pipes;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use tokio::io::AsyncWriteExt;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use toolcrib_runtime::{Backlog, Runtime};

use self::lines::{Line, Lines};
use super::{Server, large};

/// How long calls may go on after the end of input. Clients send SIGTERM after 2 s.
const GRACE: Duration = Duration::from_millis(1500);

/// How long the calls that are then cancelled have to send their errors.
const CANCEL_TIMEOUT: Duration = Duration::from_millis(200);

/// A long pipeline is read this many messages at a time. Then their calls run, and the backlog counts their
/// replies, before more are read.
const BURST: u32 = 32;

/// Serves until input ends, output breaks, or `stop` fires. Boxed, so that callers do not compile rmcp's loop.
pub fn serve(runtime: Arc<Runtime>, stop: CancellationToken) -> futures::future::LocalBoxFuture<'static, Result<()>> {
    Box::pin(run(runtime, stop))
}

async fn run(runtime: Arc<Runtime>, stop: CancellationToken) -> Result<()> {
    let (input, output, _restore_on_drop) = pipes::open()?;
    let (outbox, input_ended, abort) =
        (Arc::new(Outbox::default()), CancellationToken::new(), CancellationToken::new());
    let mut writer = tokio::spawn(Arc::clone(&outbox).write_to(output));
    let transport = Stdio {
        lines: Lines::new(input),
        outbox: Arc::clone(&outbox),
        input_ended: input_ended.clone(),
        read: 0,
        parsing: None,
        next_line: None,
    };

    let session = async {
        let server = Server::new(runtime, &input_ended, Some(outbox.backlog.clone()));
        match server.serve_with_ct(transport, abort.clone()).await {
            Ok(running) => drop(running.waiting().await?),
            // Some clients start a server just to see that it starts.
            Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled) => {}
            Err(error) => return Err(error.into()),
        }
        outbox.backlog.until_empty().await;
        Ok(())
    };
    let time_is_up = async {
        let grace_is_over = async {
            input_ended.cancelled().await;
            tokio::time::sleep(GRACE).await;
        };
        stop.run_until_cancelled(grace_is_over).await;
        abort.cancel();
        tokio::time::sleep(CANCEL_TIMEOUT).await;
    };
    tokio::select! {
        outcome = session => outcome,
        () = time_is_up => Ok(()),
        _ = &mut writer => Ok(()),
    }
}

/// Replies on their way out. Those that are ready together go in one write.
#[derive(Default)]
struct Outbox {
    waiting: Mutex<Vec<u8>>,
    filled: Notify,
    backlog: Backlog,
}

impl Outbox {
    fn push(&self, message: &impl serde::Serialize) {
        let mut waiting = self.waiting.lock();
        let before = waiting.len();
        serde_json::to_writer(&mut *waiting, message).expect("messages are plain data");
        waiting.push(b'\n');
        self.backlog.add(waiting.len() - before);
        self.filled.notify_one();
    }

    /// Returns only when the client has closed its end.
    async fn write_to(self: Arc<Self>, mut output: pipes::Output) -> std::io::Result<Infallible> {
        loop {
            self.filled.notified().await;
            let batch = std::mem::take(&mut *self.waiting.lock());
            output.write_all(&batch).await?;
            output.flush().await?;
            self.backlog.remove(batch.len());
        }
    }
}

struct Stdio {
    lines: Lines,
    outbox: Arc<Outbox>,
    input_ended: CancellationToken,
    /// Messages in this burst. Kept here, because rmcp drops and restarts `receive` whenever it has a reply to send.
    read: u32,
    /// A large message that another thread is reading. Only pings overtake it.
    parsing: Option<tokio::task::JoinHandle<message::Parsed>>,
    /// What was read meanwhile, and waits for its turn. The inner `None` is the end of input.
    next_line: Option<Option<Line>>,
}

impl Stdio {
    async fn take_line(&mut self) -> Option<Line> {
        match self.next_line.take() {
            Some(line) => line,
            None => self.lines.next().await,
        }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = std::io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = std::io::Result<()>> + Send + 'static {
        self.outbox.push(&message);
        // Waiting here is what holds back a tool's progress and logs.
        let backlog = self.outbox.backlog.clone();
        async move {
            backlog.until_there_is_room().await;
            Ok(())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if self.read >= BURST {
                tokio::task::yield_now().await;
                self.read = 0;
            }
            self.outbox.backlog.until_there_is_room().await;
            let parsed = match &mut self.parsing {
                Some(parsing) => tokio::select! {
                    parsed = parsing => parsed.unwrap_or(Err(None)),
                    line = self.lines.next(), if self.next_line.is_none() => {
                        match line.as_ref().and_then(message::ping) {
                            Some(ping) => return Some(ping),
                            None => self.next_line = Some(line),
                        }
                        continue;
                    }
                },
                None => match self.take_line().await {
                    Some(Line::Whole(bytes)) if bytes.len() > large::SMALL => {
                        self.parsing = Some(tokio::task::spawn_blocking(|| message::parse(&Line::Whole(bytes))));
                        continue;
                    }
                    Some(line) => message::parse(&line),
                    None => {
                        self.input_ended.cancel();
                        return None;
                    }
                },
            };
            (self.read, self.parsing) = (self.read + 1, None);
            match parsed {
                Ok(message) => return Some(message),
                Err(Some(refusal)) => self.outbox.push(&refusal),
                Err(None) => {}
            }
        }
    }

    async fn close(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
