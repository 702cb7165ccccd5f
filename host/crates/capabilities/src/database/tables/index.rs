//! Indexes that are built in memory for one query. SQLite makes no automatic index on a virtual table, so a join would
//! be quadratic without them, and its sorter takes several times as long to group rows.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, Hash, Hasher};
use std::io;

use foldhash::fast::RandomState;
use rusqlite::types::ValueRef;

use super::file::{Position, Table};

/// How many of the first rows show how often values repeat.
const SAMPLE_ROWS: usize = 2048;

/// A value that sorts as SQLite's `BINARY` collation does. A column has values of one type, and NULLs.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Key<'a> {
    Null,
    Number(i64),
    Bytes(&'a [u8]),
}

impl<'a> From<ValueRef<'a>> for Key<'a> {
    fn from(value: ValueRef<'a>) -> Self {
        match value {
            ValueRef::Null => Self::Null,
            ValueRef::Integer(integer) => Self::Number(integer),
            // The bits of a double's magnitude have its order. Both zeros become 0.
            ValueRef::Real(real) => Self::Number(real.abs().to_bits() as i64 * if real < 0.0 { -1 } else { 1 }),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Self::Bytes(bytes),
        }
    }
}

/// How many rows were sampled, and how many different combinations of the columns' values they have.
pub fn sample(table: &Table, columns: &[usize]) -> io::Result<(usize, usize)> {
    let (hasher, mut seen, mut rows) = (RandomState::default(), HashSet::<_, RandomState>::default(), 0);
    for position in table.positions().take(SAMPLE_ROWS) {
        let mut hash = hasher.build_hasher();
        for column in columns {
            Key::from(table.value(position, *column)?).hash(&mut hash);
        }
        seen.insert(hash.finish());
        rows += 1;
    }
    Ok((rows, seen.len()))
}

/// A stable counting sort. Gives the rows in order, and where each of the `count` buckets starts, and the last ends.
fn distribute(rows: &[Position], buckets: &[u32], count: usize) -> (Vec<Position>, Vec<u32>) {
    let mut starts = vec![0; count + 1];
    buckets.iter().for_each(|bucket| starts[*bucket as usize] += 1);
    (1..=count).for_each(|bucket| starts[bucket] += starts[bucket - 1]);
    let mut sorted = vec![0; rows.len()];
    for (row, bucket) in rows.iter().zip(buckets).rev() {
        starts[*bucket as usize] -= 1;
        sorted[starts[*bucket as usize] as usize] = *row;
    }
    (sorted, starts)
}

/// All rows, sorted by columns, each with whether it descends.
pub fn sorted(table: &Table, order: &[(usize, bool)]) -> io::Result<Vec<Position>> {
    table.charge(table.summary.rows * 3 * size_of::<Position>() as u64)?;
    let mut rows: Vec<_> = table.positions().collect();
    for &(column, descends) in order.iter().rev() {
        let (mut ids, mut buckets) = (HashMap::<_, _, RandomState>::default(), Vec::with_capacity(rows.len()));
        for position in &rows {
            let next = ids.len() as u32;
            buckets.push(*ids.entry(Key::from(table.value(*position, column)?)).or_insert(next));
        }
        let mut keys = Vec::from_iter(ids);
        keys.sort_unstable();
        let mut ranks = vec![0; keys.len()];
        for (rank, (_, id)) in keys.iter().enumerate() {
            ranks[*id as usize] = if descends { keys.len() - 1 - rank } else { rank } as u32;
        }
        buckets.iter_mut().for_each(|id| *id = ranks[*id as usize]);
        rows = distribute(&rows, &buckets, keys.len()).0;
    }
    Ok(rows)
}

/// Finds the rows that may equal some values. SQLite then compares each itself.
pub struct HashIndex {
    hasher: RandomState,
    rows: Vec<Position>,
    starts: Vec<u32>,
}

impl HashIndex {
    pub fn new(table: &Table, columns: &[usize]) -> io::Result<Self> {
        table.charge(table.summary.rows * 4 * size_of::<Position>() as u64)?;
        let (hasher, rows) = (RandomState::default(), Vec::from_iter(table.positions()));
        let (count, mut buckets) = (rows.len().next_power_of_two(), Vec::with_capacity(rows.len()));
        for position in &rows {
            let mut hash = hasher.build_hasher();
            for column in columns {
                loosely(table.value(*position, *column)?).hash(&mut hash);
            }
            buckets.push((hash.finish() as usize & (count - 1)) as u32);
        }
        let (rows, starts) = distribute(&rows, &buckets, count);
        Ok(Self { hasher, rows, starts })
    }

    pub fn rows(&self) -> &[Position] {
        &self.rows
    }

    /// A part of [`Self::rows`].
    pub fn find<'a>(&self, values: impl Iterator<Item = ValueRef<'a>>) -> std::ops::Range<usize> {
        let mut hash = self.hasher.build_hasher();
        for value in values {
            if value == ValueRef::Null {
                return 0..0;
            }
            loosely(value).hash(&mut hash);
        }
        let bucket = hash.finish() as usize & (self.starts.len() - 2);
        self.starts[bucket] as usize..self.starts[bucket + 1] as usize
    }
}

/// One key for all values that SQLite may find equal. By the affinity of either side, `7`, `7.0` and `'07'` can be.
fn loosely(value: ValueRef<'_>) -> Key<'_> {
    let number = match value {
        ValueRef::Integer(integer) => Some(integer as f64),
        ValueRef::Text(bytes) => str::from_utf8(bytes).ok().and_then(|text| text.trim().parse().ok()),
        _ => None,
    };
    number.map_or(value, ValueRef::Real).into()
}
