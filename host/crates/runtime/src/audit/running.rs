//! The calls that may change something, written down before they run, so that a crash cannot hide them.
//!
//! The trail has one line for each call, made when it ends. Until then its record has a slot in the server's file
//! `data/servers/NAME.calls`, and whoever finds that server dead moves the record to the trail.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use toolcrib_model::{Home, Liveness, disk};

use super::{Audit, Outcome, Record};
use crate::servers;

/// Room for a record with its audited arguments, every character of them escaped.
const SLOT: usize = 16 << 10;

pub(crate) struct Running {
    path: PathBuf,
    slots: Mutex<(Option<File>, Vec<bool>)>,
}

/// Clears its slot when dropped.
pub(crate) struct Slot(Arc<Running>, usize);

fn file(folder: &Path, server: &str) -> PathBuf {
    folder.join(format!("{server}.calls"))
}

impl Running {
    pub fn new(home: &Home, server: &str) -> Arc<Self> {
        Arc::new(Self { path: file(&servers::folder(home), server), slots: Mutex::default() })
    }

    /// `None` if it cannot be written. The trail's own failure, which must follow, is logged.
    pub fn begin(self: &Arc<Self>, record: &Record) -> Option<Slot> {
        let mut line = serde_json::to_vec(record).ok().filter(|line| line.len() < SLOT)?;
        line.push(b'\n');
        let (file, taken) = &mut *self.slots.lock();
        let index = taken.iter().position(|taken| !taken).unwrap_or(taken.len());
        self.write(file, index, &line).ok()?;
        taken.resize(taken.len().max(index + 1), false);
        taken[index] = true;
        Some(Slot(Arc::clone(self), index))
    }

    fn write(&self, file: &mut Option<File>, index: usize, line: &[u8]) -> io::Result<()> {
        let file = match file {
            Some(file) => file,
            None => file.insert(disk::private_file().write(true).truncate(true).open(&self.path)?),
        };
        file.seek(SeekFrom::Start((index * SLOT) as u64))?;
        file.write_all(line)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let (file, taken) = &mut *self.0.slots.lock();
        let _ = self.0.write(file, self.1, b"\n");
        taken[self.1] = false;
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

fn records(path: &Path) -> Vec<Record<'static>> {
    let bytes = fs::read(path).unwrap_or_default();
    let lines = bytes.chunks(SLOT).filter_map(|slot| slot.split(|byte| *byte == b'\n').next());
    lines.filter_map(|line| serde_json::from_slice(line).ok()).collect()
}

/// Adds the calls that dead servers were running to the trail, and returns those that live ones are running.
pub fn recover(home: &Home) -> Vec<Record<'static>> {
    let (folder, mut running) = (servers::folder(home), Vec::new());
    for server in Liveness::names(&folder).unwrap_or_default() {
        let calls = file(&folder, &server);
        if Liveness::is_alive(&folder, &server) {
            running.extend(records(&calls));
            continue;
        }
        // The lock keeps two processes from recording the same calls.
        let Some(_turn) = File::open(&calls).ok().filter(|file| file.lock().is_ok()) else {
            forget(&folder, &server);
            continue;
        };
        let audit = Audit::new(home);
        if records(&calls).into_iter().all(|record| audit.record(&Record { outcome: Outcome::Interrupted, ..record })) {
            forget(&folder, &server);
        }
    }
    running
}

fn forget(folder: &Path, server: &str) {
    for extension in ["calls", "applied", "alive"] {
        let _ = fs::remove_file(folder.join(format!("{server}.{extension}")));
    }
}
