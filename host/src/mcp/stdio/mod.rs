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

use self::lines::Lines;
use super::Server;
use crate::dispatch::{Backlog, Dispatcher};

/// How long calls may go on after the end of input. Clients send SIGTERM after 2 s.
const GRACE: Duration = Duration::from_millis(1500);

/// How long the calls stopped then have to say so.
const LAST_WORDS: Duration = Duration::from_millis(200);

/// Out of Tokio's 128 for a turn. So a long pipeline is taken 32 calls at a time, and the backlog
/// counts their replies before more are read.
const COST_OF_A_MESSAGE: u32 = 4;

/// Serves until input ends, output breaks, or `stop` fires.
pub async fn serve(dispatcher: Arc<Dispatcher>, stop: CancellationToken) -> Result<()> {
    let (input, output, _restore_on_drop) = pipes::open()?;
    let (outbox, input_ended, abort) =
        (Arc::new(Outbox::default()), CancellationToken::new(), CancellationToken::new());
    let mut writer = tokio::spawn(Arc::clone(&outbox).write_to(output));
    let transport = Stdio { lines: Lines::new(input), outbox: Arc::clone(&outbox), input_ended: input_ended.clone() };

    let session = async {
        let server = Server::new(dispatcher, &input_ended, Some(outbox.backlog.clone()));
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
        tokio::time::sleep(LAST_WORDS).await;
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
            for _ in 0..COST_OF_A_MESSAGE {
                tokio::task::coop::consume_budget().await;
            }
            self.outbox.backlog.until_there_is_room().await;
            let Some(line) = self.lines.next().await else {
                self.input_ended.cancel();
                return None;
            };
            match message::parse(&line) {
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
