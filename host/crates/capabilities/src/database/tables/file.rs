//! A table on disk: batches of rows, each stored column by column, so that a query reads only what it uses.
//!
//! The chunks come first, then the footer, then the footer's [`Extent`] and [`VERSION`] in a trailer of fixed size.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use rusqlite::types::ValueRef;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use toolcrib_model::Size;

use super::wit::{Chunk, Column, Summary, Values};
use crate::database::connection::HEAP_LIMIT;

pub const VERSION: u64 = 1;
const TRAILER_BYTES: usize = 4 * size_of::<u64>();
/// A [`Position`] has this many bits for the row in its batch, and as many for the batch.
const BITS: u32 = 16;

/// Where a row is. Positions have the order of the file.
pub type Position = u32;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Extent {
    offset: u64,
    length: u64,
    checksum: u64,
}

#[derive(Serialize, Deserialize)]
struct Batch {
    rows_before: u64,
    rows: u32,
    chunks: Vec<Option<Extent>>,
}

pub struct Writer {
    file: NamedTempFile,
    quota: Size,
    written: u64,
    rows: u64,
    batches: Vec<Batch>,
}

impl Writer {
    pub fn new(file: NamedTempFile, quota: Size) -> Self {
        Self { file, quota, written: 0, rows: 0, batches: Vec::new() }
    }

    fn write(&mut self, value: &impl Serialize) -> io::Result<Extent> {
        let bytes = postcard::to_allocvec(value).map_err(io::Error::other)?;
        let extent =
            Extent { offset: self.written, length: bytes.len() as u64, checksum: crc32fast::hash(&bytes).into() };
        self.written += extent.length;
        if self.written > self.quota.0 {
            return Err(io::Error::other(format!("it is larger than the `database_quota` of {}", self.quota)));
        }
        self.file.write_all(&bytes).map(|()| extent)
    }

    pub fn append(&mut self, rows: u32, chunks: &[Option<Chunk>]) -> io::Result<()> {
        let fits = chunks.iter().flatten().all(|chunk| chunk.holds(rows as usize));
        if !fits || !(1..=1 << BITS).contains(&rows) || self.batches.len() + 1 == 1 << BITS {
            return Err(io::Error::other("a batch of rows is malformed, or there are too many"));
        }
        let chunks = chunks.iter().map(|chunk| chunk.as_ref().map(|chunk| self.write(chunk)).transpose());
        let chunks = chunks.collect::<io::Result<_>>()?;
        self.batches.push(Batch { rows_before: self.rows, rows, chunks });
        self.rows += u64::from(rows);
        Ok(())
    }

    pub fn finish(mut self, columns: Vec<Column>, notes: Vec<String>) -> io::Result<(NamedTempFile, Summary)> {
        let footer = (Summary { columns, rows: self.rows, notes }, std::mem::take(&mut self.batches));
        let Extent { offset, length, checksum } = self.write(&footer)?;
        self.file.write_all([offset, length, checksum, VERSION].map(u64::to_le_bytes).as_flattened())?;
        Ok((self.file, footer.0))
    }
}

impl Chunk {
    fn holds(&self, rows: usize) -> bool {
        let count = match &self.values {
            Values::Integers(values) => values.len(),
            Values::Reals(values) => values.len(),
            Values::Blobs(values) => values.len(),
            Values::Texts(texts)
                if texts.ends.is_sorted() && texts.ends.last() == Some(&(texts.joined.len() as u32)) =>
            {
                texts.ends.len()
            }
            Values::Texts(_) => return false,
        };
        count == rows && [0, rows].contains(&self.nulls.len())
    }

    #[inline]
    fn value(&self, row: usize) -> ValueRef<'_> {
        match &self.values {
            _ if self.nulls.get(row) == Some(&true) => ValueRef::Null,
            Values::Integers(values) => ValueRef::Integer(values[row]),
            Values::Reals(values) => ValueRef::Real(values[row]),
            Values::Blobs(values) => ValueRef::Blob(&values[row]),
            Values::Texts(texts) => {
                let start = row.checked_sub(1).map_or(0, |before| texts.ends[before]);
                ValueRef::Text(&texts.joined.as_bytes()[start as usize..texts.ends[row] as usize])
            }
        }
    }
}

pub struct Table {
    pub summary: Summary,
    file: Mutex<File>,
    batches: Vec<Batch>,
    /// By batch and column. Each is read when a query first needs it.
    chunks: Vec<Vec<OnceLock<Chunk>>>,
    memory: AtomicU64,
}

fn damaged() -> io::Error {
    io::Error::other("its cached table is damaged: delete cache/tables in toolcrib's home")
}

fn read<T: DeserializeOwned>(file: &mut File, extent: Extent) -> io::Result<T> {
    let mut bytes = Vec::with_capacity(extent.length.min(1 << 20) as usize);
    file.seek(SeekFrom::Start(extent.offset))?;
    file.take(extent.length).read_to_end(&mut bytes)?;
    let is_intact = u64::from(crc32fast::hash(&bytes)) == extent.checksum;
    is_intact.then(|| postcard::from_bytes(&bytes).ok()).flatten().ok_or_else(damaged)
}

impl Table {
    pub fn open(path: &Path) -> io::Result<Self> {
        let (mut file, mut trailer) = (File::open(path)?, [[0; size_of::<u64>()]; 4]);
        file.seek(SeekFrom::End(-(TRAILER_BYTES as i64)))?;
        file.read_exact(trailer.as_flattened_mut())?;
        let [offset, length, checksum, VERSION] = trailer.map(u64::from_le_bytes) else { return Err(damaged()) };
        let (summary, batches): (_, Vec<Batch>) = read(&mut file, Extent { offset, length, checksum })?;
        let chunks = batches.iter().map(|batch| vec![OnceLock::new(); batch.chunks.len()]).collect();
        Ok(Self { summary, file: file.into(), batches, chunks, memory: AtomicU64::new(0) })
    }

    /// Counts memory that SQLite's heap limit does not see, against a limit of the same size.
    pub fn charge(&self, bytes: u64) -> io::Result<()> {
        if self.memory.fetch_add(bytes, Ordering::Relaxed) + bytes > HEAP_LIMIT {
            return Err(io::Error::other(format!("a query may hold {} of it: use fewer columns", Size(HEAP_LIMIT))));
        }
        Ok(())
    }

    pub fn first(&self) -> Option<Position> {
        (!self.batches.is_empty()).then_some(0)
    }

    pub fn after(&self, position: Position) -> Option<Position> {
        let (batch, row) = split(position);
        if row + 1 < self.batches[batch].rows as usize {
            return Some(position + 1);
        }
        (batch + 1 < self.batches.len()).then_some((batch as u32 + 1) << BITS)
    }

    pub fn positions(&self) -> impl Iterator<Item = Position> {
        std::iter::successors(self.first(), |position| self.after(*position))
    }

    /// From 1.
    pub fn row_number(&self, position: Position) -> i64 {
        let (batch, row) = split(position);
        (self.batches[batch].rows_before + row as u64 + 1) as i64
    }

    #[inline]
    pub fn value(&self, position: Position, column: usize) -> io::Result<ValueRef<'_>> {
        let (batch, row) = split(position);
        let Some(place) = self.chunks[batch].get(column) else { return Ok(ValueRef::Null) };
        match place.get() {
            Some(chunk) => Ok(chunk.value(row)),
            None => self.load(batch, column).map(|chunk| chunk.map_or(ValueRef::Null, |chunk| chunk.value(row))),
        }
    }

    /// Nothing for a chunk that is all NULL.
    #[cold]
    fn load(&self, batch: usize, column: usize) -> io::Result<Option<&Chunk>> {
        let Batch { rows, chunks, .. } = &self.batches[batch];
        let Some(extent) = chunks[column] else { return Ok(None) };
        // A number of one byte on disk takes eight in memory.
        self.charge(extent.length.max(u64::from(*rows) * 8))?;
        let chunk = read(&mut self.file.lock().unwrap_or_else(PoisonError::into_inner), extent)?;
        Ok(Some(self.chunks[batch][column].get_or_init(|| chunk)))
    }
}

fn split(position: Position) -> (usize, usize) {
    ((position >> BITS) as usize, (position & ((1 << BITS) - 1)) as usize)
}
