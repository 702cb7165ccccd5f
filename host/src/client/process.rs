//! A server that runs as a child process, and what it says on stderr.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::{Audience, CLOSING_TIMEOUT, Notice};

/// The lines kept to explain a server's death: enough for a traceback.
const LAST_LINES: usize = 20;

/// A longer line is read in pieces. A guest's whole captured stderr fits.
const LONGEST_LINE: u64 = 256 << 10;

/// A dead server's own children may hold its stderr open.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(500);

/// What has been heard so far of how the server will end.
type Tail = Arc<parking_lot::Mutex<Exit>>;

/// It is killed when this is dropped.
pub struct Process {
    running: tokio::sync::Mutex<(Child, Option<JoinHandle<()>>)>,
    tail: Tail,
}

/// How a server ended. It displays as the end of a sentence that says so.
#[derive(Clone, Default)]
pub struct Exit {
    status: Option<ExitStatus>,
    last_lines: VecDeque<String>,
    /// The error with which toolcrib's own server refused to start.
    pub error: Option<String>,
}

impl Process {
    pub fn start(
        program: &OsString,
        arguments: &[OsString],
        audience: Arc<dyn Audience>,
    ) -> io::Result<(Self, (ChildStdout, ChildStdin))> {
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.kill_on_drop(true).spawn()?;
        let (Some(output), Some(input), Some(errors)) = (child.stdout.take(), child.stdin.take(), child.stderr.take())
        else {
            unreachable!("all three were piped")
        };
        let tail = Tail::default();
        let listening = tokio::spawn(listen(errors, audience, Arc::clone(&tail)));
        Ok((Self { running: (child, Some(listening)).into(), tail }, (output, input)))
    }

    /// Waits for the exit that follows the end of its input, and kills it if none does.
    pub async fn end(&self) -> Exit {
        let (child, listening) = &mut *self.running.lock().await;
        let status = timeout(CLOSING_TIMEOUT, child.wait()).await.ok().and_then(Result::ok);
        let _ = child.start_kill();
        if let Some(listening) = listening.take() {
            let _ = timeout(DRAIN_TIMEOUT, listening).await;
        }
        Exit { status, ..self.tail.lock().clone() }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(status) = self.status {
            write!(formatter, " ({status})")?;
        }
        if !self.last_lines.is_empty() {
            write!(formatter, ". It said:\n{}", Vec::from(self.last_lines.clone()).join("\n"))?;
        }
        Ok(())
    }
}

async fn listen(errors: ChildStderr, audience: Arc<dyn Audience>, tail: Tail) {
    let (mut errors, mut bytes) = (BufReader::new(errors), Vec::new());
    while let Ok(1..) = (&mut errors).take(LONGEST_LINE).read_until(b'\n', &mut bytes).await {
        let line = String::from_utf8_lossy(&bytes).trim_end().to_owned();
        bytes.clear();
        let notice = serde_json::from_str(&line).unwrap_or(Notice::Log(line));
        match (&notice, &mut *tail.lock()) {
            (Notice::Failed(error), exit) => exit.error = Some(error.clone()),
            (Notice::Log(line), Exit { last_lines, .. }) => {
                last_lines.drain(..last_lines.len().saturating_sub(LAST_LINES - 1));
                last_lines.push_back(line.clone());
            }
            _ => {}
        }
        audience.hear(notice);
    }
}
