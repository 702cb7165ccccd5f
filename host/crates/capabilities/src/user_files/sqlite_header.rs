//! The counters by which a program that has a SQLite database open knows that its cached pages and schema are stale.
//!
//! Putting old bytes back turns them back too. The next commit would then repeat a number that such a program has
//! cached other contents under, and its next write would corrupt the database.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

/// Offsets in the header: the change counter, the schema cookie, and the copy of the change counter.
const COUNTERS: [usize; 3] = [24, 40, 92];

pub struct Counters([u32; 3]);

impl Counters {
    pub fn read(mut database: &File) -> io::Result<Self> {
        let mut header = [0; 100];
        database.rewind().and_then(|()| database.read_exact(&mut header))?;
        Ok(Self(COUNTERS.map(|at| u32::from_be_bytes(std::array::from_fn(|byte| header[at + byte])))))
    }

    /// Gives a database that has been put back the numbers that follow these.
    pub fn continue_in(&self, mut database: &File) -> io::Result<()> {
        for (at, number) in COUNTERS.into_iter().zip(self.0) {
            database.seek(SeekFrom::Start(at as u64))?;
            database.write_all(&number.wrapping_add(1).to_be_bytes())?;
        }
        Ok(())
    }
}
