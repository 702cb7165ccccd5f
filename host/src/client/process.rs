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

use super::{Audience, CLOSING_PATIENCE, Notice};

/// The lines kept to explain a server's death: enough for a traceback.
const LAST_LINES: usize = 20;

/// A longer line is read in pieces. A guest's whole captured stderr fits.
const LONGEST_LINE: u64 = 256 << 10;

/// A dead server's own children may hold its stderr open.
const DRAIN_PATIENCE: Duration = Duration::from_millis(500);

const LOG_FIELDS: [&str; 4] = ["component", "request_id", "trace_id", "span_id"];

type Tail = Arc<parking_lot::Mutex<VecDeque<String>>>;

/// It is killed when this is dropped.
pub struct Process {
    running: tokio::sync::Mutex<(Child, Option<JoinHandle<()>>)>,
    tail: Tail,
}

/// How a server ended. It displays as the end of a sentence that says so.
pub struct Ending {
    status: Option<ExitStatus>,
    last_words: String,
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
    pub async fn end(&self) -> Ending {
        let (child, listening) = &mut *self.running.lock().await;
        let status = timeout(CLOSING_PATIENCE, child.wait()).await.ok().and_then(Result::ok);
        let _ = child.start_kill();
        if let Some(listening) = listening.take() {
            let _ = timeout(DRAIN_PATIENCE, listening).await;
        }
        Ending { status, last_words: self.tail.lock().make_contiguous().join("\n") }
    }
}

impl Ending {
    /// The error with which toolcrib's own server refused to start.
    pub fn error(&self) -> Option<String> {
        self.last_words.strip_prefix("error: ").map(|error| error.replace("\n  ", "\n"))
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(status) = self.status {
            write!(formatter, " ({status})")?;
        }
        if !self.last_words.is_empty() {
            write!(formatter, ". It said:\n{}", self.last_words)?;
        }
        Ok(())
    }
}

async fn listen(errors: ChildStderr, audience: Arc<dyn Audience>, tail: Tail) {
    let (mut errors, mut bytes) = (BufReader::new(errors), Vec::new());
    while let Ok(1..) = (&mut errors).take(LONGEST_LINE).read_until(b'\n', &mut bytes).await {
        let line = String::from_utf8_lossy(&bytes).trim_end().to_owned();
        bytes.clear();
        audience.hear(read_log(&line).unwrap_or_else(|| {
            let mut tail = tail.lock();
            if tail.len() == LAST_LINES {
                tail.pop_front();
            }
            tail.push_back(line.clone());
            Notice::Chatter(&line)
        }));
    }
}

/// Reads a line of toolcrib's own log: `TIME LEVEL MESSAGE FIELD="VALUE"…`.
fn read_log(line: &str) -> Option<Notice<'_>> {
    let (time, rest) = line.split_once(' ')?;
    time.parse::<jiff::Timestamp>().ok()?;
    let (level, rest) = rest.trim_start().split_once(' ')?;
    let (mut message, mut source) = (rest, None);
    while let Some((before, value)) = message.strip_suffix('"').and_then(|fields| fields.rsplit_once("=\""))
        && let Some((before, key)) = before.rsplit_once(' ').filter(|(_, key)| LOG_FIELDS.contains(key))
    {
        (message, source) = (before, source.or((key == "component").then_some(value)));
    }
    Some(match (level, message, source) {
        ("WARN" | "ERROR", ..) => Notice::Warning { source, message },
        ("INFO", "compiling" | "done compiling", Some(component)) => {
            Notice::Compiling { component, finished: message != "compiling" }
        }
        _ => message.strip_prefix("stderr: ").map_or(Notice::Chatter(line), Notice::GuestStderr),
    })
}
