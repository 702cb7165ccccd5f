//! A process that runs SQLite for the server, one connection at a time.
//!
//! There its locks are not lost when a guest closes the same file, its memory has a cap of its own, a crash takes
//! nothing along, and a function that cannot be interrupted is killed at the deadline.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toolcrib_model::Size;

use super::connection::{Connection, Deadline};
use super::private::Store;
use super::statement::{Answer, Statement};
use super::wit::Error;

/// Each is sent with the call's time left, and is answered with a `Result<Answer, Error>`.
#[derive(Serialize, Deserialize)]
pub enum Request {
    OpenReadOnly(OsString),
    OpenPrivate { path: OsString, quota: u64 },
    Run(Statement),
    Close,
}

pub fn send(mut stream: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; 8]).map_err(io::Error::other)?;
    let length = frame.len() as u64 - 8;
    frame[..8].copy_from_slice(&length.to_le_bytes());
    stream.write_all(&frame)
}

pub fn receive<T: DeserializeOwned>(stream: &mut impl Read) -> io::Result<T> {
    let (mut length, mut frame) = ([0; 8], Vec::new());
    stream.read_exact(&mut length)?;
    stream.take(u64::from_le_bytes(length)).read_to_end(&mut frame)?;
    postcard::from_bytes(&frame).map_err(io::Error::other)
}

struct Until(Mutex<Instant>);

impl Deadline for Until {
    fn time_left(&self) -> Duration {
        self.0.lock().saturating_duration_since(Instant::now())
    }
}

/// The helper's `sql-worker`. Its stdout is a socket to the server, and its stdin ends when the server does.
#[cfg(unix)]
pub fn serve() -> io::Result<()> {
    use std::os::fd::AsFd;

    // When the machine runs out of memory, the system should kill this and not the server.
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    std::thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(0);
    });
    let socket = std::os::unix::net::UnixStream::from(io::stdout().as_fd().try_clone_to_owned()?);
    let (until, mut requests) = (Arc::new(Until(Mutex::new(Instant::now()))), io::BufReader::new(&socket));
    let (deadline, mut open, mut kept) = (Arc::clone(&until) as Arc<dyn Deadline>, None, None::<Arc<Store>>);
    while let Ok((request, time_left)) = receive::<(Request, Duration)>(&mut requests) {
        *until.0.lock() = Instant::now() + time_left;
        let mut keep = |opened: Result<Option<Connection>, Error>| {
            open = opened?;
            Ok(Answer::Done)
        };
        let answer = match request {
            Request::OpenReadOnly(path) => keep(Connection::read_only(path.as_ref(), &deadline).map(Some)),
            Request::OpenPrivate { path, quota } => {
                kept.take_if(|store| store.path != path || store.quota.0 != quota);
                let store = kept.get_or_insert_with(|| Arc::new(Store::new(path.into(), Size(quota))));
                keep(store.connect(&deadline).map(Some))
            }
            Request::Close => keep(Ok(None)),
            Request::Run(statement) => {
                open.as_ref().map_or_else(|| Err(Error::Failed("no database is open".into())), |it| it.run(&statement))
            }
        };
        send(&socket, &answer)?;
    }
    Ok(())
}
