//! SQLite's locking protocol, spoken for a guest whose own SQLite cannot take locks on WASI.
//!
//! The locks belong to an open file and not to the process, so closing another descriptor does not drop them.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::time::{Duration, Instant};

const MAGIC: &[u8] = b"SQLite format 3\0";

/// The header's byte that is 2 in WAL mode.
const WRITE_VERSION: usize = 18;

/// The bytes that SQLite locks, as its file format defines them.
const PENDING: Range<i64> = 0x4000_0000..0x4000_0001;
const RESERVED: Range<i64> = 0x4000_0001..0x4000_0002;
const SHARED: Range<i64> = 0x4000_0002..0x4000_0200;

/// Ours: guests' lock folders exclude each other, so that two scripts take turns and neither fails to write.
const GUEST: Range<i64> = 0x4000_0200..0x4000_0201;

const RETRY: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Level {
    Unlocked,
    /// For reading.
    Shared,
    /// For writing the rollback journal. Others may still read.
    Reserved,
    /// For writing the database.
    Exclusive,
}

#[derive(Clone, Copy)]
enum Kind {
    Read,
    Write,
    Unlock,
}

pub struct DatabaseLock {
    pub file: File,
    /// Only a file that is open for writing can be locked beyond `Shared`.
    pub writable: bool,
    pub level: Level,
}

pub fn is_database(file: &File) -> bool {
    header(file).starts_with(MAGIC)
}

impl DatabaseLock {
    pub fn new(file: File, writable: bool) -> Self {
        Self { file, writable, level: Level::Unlocked }
    }

    /// False if another program still stands in the way at `deadline`, or waiting for it would be in vain.
    pub fn raise(&mut self, wanted: Level, deadline: Instant) -> io::Result<bool> {
        let was_reading = self.level >= Level::Shared;
        while self.level < wanted {
            let next = match self.level {
                Level::Unlocked => {
                    let shared = self.set(Kind::Read, PENDING)? && self.set(Kind::Read, SHARED)?;
                    self.set(Kind::Unlock, PENDING)?;
                    shared.then_some(Level::Shared)
                }
                Level::Shared => self.set(Kind::Write, RESERVED)?.then_some(Level::Reserved),
                _ => (self.set(Kind::Write, PENDING)? && self.set(Kind::Write, SHARED)?).then_some(Level::Exclusive),
            };
            match next {
                Some(Level::Shared) if header(&self.file)[WRITE_VERSION] == 2 => return self.take_wal_database(),
                Some(level) => self.level = level,
                None if Instant::now() >= deadline => return Ok(false),
                // The other writer is waiting for this reader to finish.
                None if self.level == Level::Shared && was_reading => return Ok(false),
                None => {
                    if self.level == Level::Shared {
                        self.lower(Level::Unlocked)?;
                    }
                    std::thread::sleep(RETRY);
                }
            }
        }
        Ok(true)
    }

    /// A guest cannot share the log's index, so it needs the database to itself. Every connection holds `Shared`.
    fn take_wal_database(&mut self) -> io::Result<bool> {
        let alone = if self.writable { self.set(Kind::Write, SHARED)? } else { !self.is_held_by_another(SHARED)? };
        match alone {
            true => self.level = if self.writable { Level::Exclusive } else { Level::Shared },
            false => self.lower(Level::Unlocked)?,
        }
        Ok(alone)
    }

    pub fn lower(&mut self, level: Level) -> io::Result<()> {
        self.set(if level == Level::Unlocked { Kind::Unlock } else { Kind::Read }, SHARED)?;
        self.set(Kind::Unlock, PENDING.start..RESERVED.end)?;
        self.level = level;
        Ok(())
    }

    /// Waits until no other guest holds the database's lock folder.
    pub fn take_turn(&self, deadline: Instant) -> io::Result<bool> {
        while self.writable && !self.set(Kind::Write, GUEST)? {
            if Instant::now() >= deadline {
                return Ok(false);
            }
            std::thread::sleep(RETRY);
        }
        Ok(true)
    }

    pub fn another_is_writing(&self) -> bool {
        self.is_held_by_another(RESERVED).unwrap_or(false)
    }
}

impl Drop for DatabaseLock {
    /// The file may be a duplicate of one that stays open.
    fn drop(&mut self) {
        let _ = self.set(Kind::Unlock, PENDING.start..GUEST.end);
    }
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
impl DatabaseLock {
    /// False if another holds a lock that conflicts.
    fn set(&self, kind: Kind, bytes: Range<i64>) -> io::Result<bool> {
        match self.control(libc::F_OFD_SETLK, kind, bytes) {
            Err(error) if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => Ok(false),
            outcome => outcome.map(|_| true),
        }
    }

    fn is_held_by_another(&self, bytes: Range<i64>) -> io::Result<bool> {
        Ok(self.control(libc::F_OFD_GETLK, Kind::Write, bytes)?.l_type != libc::F_UNLCK as libc::c_short)
    }

    #[expect(unsafe_code, reason = "rustix has no locks on ranges of bytes")]
    fn control(&self, command: libc::c_int, kind: Kind, bytes: Range<i64>) -> io::Result<libc::flock> {
        let mut lock = libc::flock {
            l_type: [libc::F_RDLCK, libc::F_WRLCK, libc::F_UNLCK][kind as usize] as _,
            l_whence: libc::SEEK_SET as _,
            l_start: bytes.start as _,
            l_len: (bytes.end - bytes.start) as _,
            l_pid: 0,
        };
        // SAFETY: the descriptor is open, and both commands take a pointer to one `flock`, which outlives the call.
        let status = unsafe { libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(&self.file), command, &raw mut lock) };
        if status == -1 { Err(io::Error::last_os_error()) } else { Ok(lock) }
    }
}

/// No lock is taken on other systems.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
impl DatabaseLock {
    fn set(&self, _: Kind, _: Range<i64>) -> io::Result<bool> {
        Ok(true)
    }

    fn is_held_by_another(&self, _: Range<i64>) -> io::Result<bool> {
        Ok(false)
    }
}

/// Zeros where the file is shorter, or cannot be read.
fn header(file: &File) -> [u8; 20] {
    let mut header = [0; 20];
    #[cfg(unix)]
    let _ = std::os::unix::fs::FileExt::read_at(file, &mut header, 0);
    #[cfg(windows)]
    let _ = std::os::windows::fs::FileExt::seek_read(file, &mut header, 0);
    header
}
