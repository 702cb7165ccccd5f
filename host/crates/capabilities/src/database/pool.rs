//! The server's side of the SQL workers: starting them, keeping a few, and killing them at a call's deadline.

use std::io::{self, BufReader, ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use toolcrib_sandbox::Call;

use super::statement::Answer;
use super::wit::Error;
use super::worker::{self, Request};

/// Starting one takes a few milliseconds, and each holds a little memory.
const MAX_IDLE: usize = 2;

/// A worker that was busy for longer may hold much memory, and starting another costs little beside that.
const LONGEST_REUSED: Duration = Duration::from_millis(250);

/// How often a wait for a worker looks at the call's deadline.
const CHECK_EVERY: Duration = Duration::from_millis(10);

pub struct Workers {
    helper: Option<PathBuf>,
    idle: Mutex<Vec<Worker>>,
}

struct Worker {
    process: Child,
    socket: BufReader<UnixStream>,
}

/// A connection in a worker, for one call.
pub struct Remote {
    /// Absent once it has been killed.
    worker: Option<Worker>,
    pool: Arc<Workers>,
    call: Arc<Call>,
    busy: Duration,
}

impl Workers {
    /// `helper` is a program whose `sql-worker` command calls [`worker::serve`].
    pub fn new(helper: Option<PathBuf>) -> Self {
        Self { helper, idle: Mutex::default() }
    }

    /// `None` if there is no helper.
    pub(super) fn open(self: &Arc<Self>, call: &Arc<Call>, open: &Request) -> Option<Result<Remote, Error>> {
        let is_running = |worker: &mut Worker| matches!(worker.process.try_wait(), Ok(None));
        let idle = std::iter::from_fn(|| self.idle.lock().pop()).find_map(|mut it| is_running(&mut it).then_some(it));
        let helper = self.helper.as_deref()?;
        let opened = idle.map_or_else(|| Worker::start(helper), Ok);
        let opened = opened.map_err(|error| Error::Failed(format!("cannot start a process for SQLite: {error}")));
        Some(opened.and_then(|worker| {
            let mut remote =
                Remote { worker: Some(worker), pool: Arc::clone(self), call: Arc::clone(call), busy: Duration::ZERO };
            remote.ask(open).map(|_| remote)
        }))
    }
}

impl Worker {
    fn start(helper: &Path) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(CHECK_EVERY))?;
        let mut command = Command::new(helper);
        // In a group of its own, so that Ctrl-C lets the server finish its calls.
        command.arg0("toolcrib").arg("sql-worker").process_group(0);
        let process = command.stdin(Stdio::piped()).stdout(OwnedFd::from(theirs)).stderr(Stdio::null()).spawn()?;
        Ok(Self { process, socket: BufReader::new(ours) })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

impl Remote {
    pub(super) fn ask(&mut self, request: &Request) -> Result<Answer, Error> {
        let started = Instant::now();
        let answer = self.worker.as_mut().ok_or(ErrorKind::BrokenPipe.into()).and_then(|Worker { socket, .. }| {
            worker::send(socket.get_ref(), &(request, self.call.time_left()))?;
            worker::receive(&mut UntilOver(socket, &self.call))
        });
        self.busy += started.elapsed();
        answer.unwrap_or_else(|_| {
            self.worker = None;
            Err(Error::Failed(match self.call.is_over() {
                true => "interrupted".into(),
                false => "SQLite crashed or ran out of memory. Another program may have cut the database's files short"
                    .into(),
            }))
        })
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        if self.ask(&Request::Close).is_ok() && self.busy <= LONGEST_REUSED {
            let mut idle = self.pool.idle.lock();
            if idle.len() < MAX_IDLE {
                idle.extend(self.worker.take());
            }
        }
    }
}

struct UntilOver<'a>(&'a mut BufReader<UnixStream>, &'a Call);

impl Read for UntilOver<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.0.read(buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.1.check_running()?,
                read => return read,
            }
        }
    }
}
