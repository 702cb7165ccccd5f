//! `data/servers/`: which servers run on a home, and whether each has applied a change that a command made.
//!
//! A command raises the number in `data/reload/request`. Each server reads that number, then its config, and
//! writes the number back once the config is in effect.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use toolcrib_model::{Home, Liveness, Lock, disk};

/// A reload takes a tenth of a second, and longer only if a new component's file has to be read.
const PATIENCE: Duration = Duration::from_secs(10);
const LOOK_EVERY: Duration = Duration::from_millis(5);

pub(crate) fn folder(home: &Home) -> PathBuf {
    home.data().join("servers")
}

/// In a folder of its own, so that servers can watch it without hearing every call.
pub(crate) fn request_file(home: &Home) -> PathBuf {
    home.data().join("reload").join("request")
}

pub(crate) fn requested(home: &Home) -> io::Result<u64> {
    number_in(&request_file(home))
}

fn number_in(path: &Path) -> io::Result<u64> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(0),
        text => Ok(text?.parse().unwrap_or(0)),
    }
}

/// This server's entry, which lasts as long as it does.
pub(crate) struct Registration {
    pub liveness: Liveness,
    applied: PathBuf,
}

impl Registration {
    /// `None` where the home cannot be written, and so cannot be changed by a command either.
    pub fn begin(home: &Home) -> Option<Self> {
        let _ = request_file(home).parent().map(disk::create_private_folder);
        let liveness = Liveness::begin(&folder(home)).ok()?;
        Some(Self { applied: folder(home).join(format!("{}.applied", liveness.name)), liveness })
    }

    pub fn confirm(&self, request: u64) -> io::Result<()> {
        // Any part of a number is smaller than the whole, so this need not be atomic.
        fs::write(&self.applied, request.to_string())
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.applied);
    }
}

/// The names of the servers that are running on the home. Each starts with a process id and `-`.
pub fn running_servers(home: &Home) -> Result<Vec<String>> {
    let folder = folder(home);
    let mut names = Liveness::names(&folder).with_context(|| format!("cannot read {}", folder.display()))?;
    names.retain(|name| Liveness::is_alive(&folder, name));
    Ok(names)
}

/// Returns once every server on the home has read its config and tokens as they are now, and has stopped the calls
/// that lost a grant. Otherwise it names those that have not. The caller must not hold the home's [`Lock`].
pub fn await_servers(home: &Home) -> Result<()> {
    let (folder, mut waiting) = (folder(home), running_servers(home)?);
    if waiting.is_empty() {
        return Ok(());
    }
    let applied = |name: &String| number_in(&folder.join(format!("{name}.applied"))).unwrap_or(0);
    let request = {
        let _lock = Lock::to_change(home)?;
        let request = waiting.iter().map(applied).fold(requested(home)?, u64::max) + 1;
        let path = request_file(home);
        disk::create_private_folder(path.parent().unwrap_or(&path))
            .and_then(|()| disk::write_atomically(&path, request.to_string().as_bytes()))
            .context("cannot ask running servers to apply it; restart them")?;
        request
    };
    let started = Instant::now();
    loop {
        waiting.retain(|name| applied(name) < request && Liveness::is_alive(&folder, name));
        if waiting.is_empty() {
            return Ok(());
        }
        if started.elapsed() > PATIENCE {
            let processes: Vec<_> = waiting.iter().filter_map(|name| name.split('-').next()).collect();
            bail!(
                "it is saved, but the server with process id {} has not applied it and may still allow what it did; \
                 stop that server, or see its log",
                processes.join(", ")
            );
        }
        std::thread::sleep(LOOK_EVERY);
    }
}
