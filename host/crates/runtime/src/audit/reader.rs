//! Reads the trail, oldest first, and keeps up with it as servers append and rotate.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use toolcrib_model::versioned::Versioned;
use toolcrib_model::{Home, disk};

use super::{Record, VERSION};

/// How every record begins. Inside one, the quotes would be escaped, so no component can spell this.
const START: &[u8] = br#"{"version":"#;

/// Reads the trail, oldest first.
pub struct Reader {
    files: [PathBuf; 2],
    /// The files that have been opened and may still grow, oldest first.
    open: Vec<Tail>,
    /// Lines that were skipped as unreadable.
    pub damaged: usize,
    /// Records of a later format.
    pub newer: usize,
}

struct Tail {
    file: BufReader<File>,
    identity: (u64, u64),
    /// A line whose end has not been written yet.
    line: Vec<u8>,
}

impl Reader {
    /// Starts at the oldest record.
    pub fn new(home: &Home) -> Self {
        Self { files: super::files(home), open: Vec::new(), damaged: 0, newer: 0 }
    }

    /// Passes on each record that has been written since the last time.
    pub fn read(&mut self, mut take: impl FnMut(Record<'static>)) -> Result<()> {
        for path in &self.files {
            let tail = Tail::open(path).with_context(|| format!("cannot read {}", path.display()))?;
            let unseen = tail.filter(|tail| !self.open.iter().any(|open| open.identity == tail.identity));
            self.open.extend(unseen);
        }
        let mut open = std::mem::take(&mut self.open);
        for Tail { file, line, .. } in &mut open {
            while file.read_until(b'\n', line).context("cannot read the audit log")? > 0 && line.ends_with(b"\n") {
                self.parse(line).into_iter().for_each(&mut take);
                line.clear();
            }
        }
        self.open = open.split_off(open.len().saturating_sub(self.files.len()));
        Ok(())
    }

    /// Reads one line from elsewhere, and counts it if it has to be skipped.
    pub fn parse(&mut self, line: &[u8]) -> Option<Record<'static>> {
        if line.trim_ascii().is_empty() {
            return None;
        }
        // A crash can leave half a record, with the next one joined to it.
        let start = memchr::memmem::rfind(line, START).unwrap_or(0);
        let (line, torn) = (&line[start..], start > 0);
        let record = serde_json::from_slice::<Record>(line).ok().filter(|record| record.version <= VERSION);
        let newer =
            record.is_none() && serde_json::from_slice(line).is_ok_and(|Versioned { version }| version > VERSION);
        self.newer += usize::from(newer);
        self.damaged += usize::from(torn || (record.is_none() && !newer));
        record
    }
}

impl Tail {
    fn open(path: &Path) -> io::Result<Option<Self>> {
        let file = match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        Ok(Some(Self { identity: disk::identity(&file.metadata()?), file: BufReader::new(file), line: Vec::new() }))
    }
}
