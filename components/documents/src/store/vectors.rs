//! The vectors of passages, and the queue of those that have none.

use std::collections::{BTreeSet, HashMap};

use toolcrib_sdk::{Result, json};

use super::Store;
use super::passages::{PASSAGE, PLACE_BITS, document_of, span};
use crate::search::vector::Encoded;

/// Large enough that a scan reads few rows, and small enough to rewrite for one new vector.
const BLOCK_BYTES: usize = 16_000;
/// A scan holds this many blocks at a time, so that its memory does not grow with the store.
const BLOCKS_PER_READ: u32 = 16;
const NUMBER_BYTES: usize = size_of::<i64>();

/// A passage that has no vector.
pub struct Waiting {
    number: i64,
    digest: i64,
    /// What the model should read.
    pub text: String,
}

/// The passages' numbers and signs in a block.
fn entries(block: &[u8], sign_bytes: usize) -> impl Iterator<Item = (i64, &[u8])> {
    let parts = block.chunks_exact(NUMBER_BYTES + sign_bytes).filter_map(<[u8]>::split_first_chunk);
    parts.map(|(number, signs)| (i64::from_le_bytes(*number), signs))
}

impl Store {
    /// The id of the model that made the vectors.
    pub fn model(&self) -> Result<Option<String>> {
        Ok(self.row("SELECT model FROM passage_index", [])?.and_then(|mut row| row.optional_text()))
    }

    /// Drops the vectors of any other model, and queues every passage for this one.
    pub fn adopt_model(&self, id: &str) -> Result<()> {
        if self.model()?.as_deref() == Some(id) {
            return Ok(());
        }
        self.local_transaction(|| {
            self.database.execute("UPDATE passage_index SET model = ?", [id.into()])?;
            Ok(self.database.script(
                "DELETE FROM vectors; DELETE FROM sign_blocks; DELETE FROM unembedded;
                 INSERT INTO unembedded (passage) SELECT number FROM passages",
            )?)
        })
    }

    /// How many passages this model has yet to embed. A document that is not indexed counts as one.
    pub fn pending(&self, model: &str) -> Result<u64> {
        if !self.has_index() {
            return Ok(self.count(&[])? as u64);
        }
        let waiting = match self.model()?.as_deref() == Some(model) {
            true => self.integer("SELECT count(*) FROM unembedded", [])? as u64,
            false => self.passage_count()?,
        };
        Ok(waiting + self.unindexed_count()?)
    }

    pub fn has_pending(&self, model: &str) -> Result<bool> {
        let sql = "SELECT model IS NOT ? OR EXISTS (SELECT 1 FROM unembedded) FROM passage_index";
        Ok(self.integer(sql, [model.into()])? != 0)
    }

    /// The latest first, so that a new note does not wait behind an import. Those that have failed come singly.
    pub fn waiting_passages(&self, limit: u32) -> Result<Vec<Waiting>> {
        let sql = format!(
            "SELECT passage, digest, title, {PASSAGE} FROM unembedded
             CROSS JOIN passages ON passages.number = passage
             CROSS JOIN documents ON documents.number = passage >> {PLACE_BITS}
             WHERE turn >= (SELECT min(0, max(turn)) FROM unembedded) ORDER BY turn DESC LIMIT ?"
        );
        let waiting = self.rows(&sql, [limit.into()])?.map(|mut row| {
            let (number, digest, title) = (row.integer()?, row.integer()?, row.text()?);
            Ok(Waiting { number, digest, text: row.passage()?.embedded_text(&title) })
        });
        waiting.collect()
    }

    /// Moves passages to the back of the queue.
    pub fn postpone(&self, passages: &[Waiting]) -> Result<()> {
        let sql = "UPDATE unembedded SET turn = (SELECT min(0, min(turn)) - 1 FROM unembedded) WHERE passage = ?";
        self.local_transaction(|| {
            passages.iter().try_for_each(|it| Ok(self.database.execute(sql, [it.number.into()]).map(drop)?))
        })
    }

    /// Leaves out the vectors of passages that have changed since they were read.
    pub fn save_vectors(&self, model: &str, vectors: impl Iterator<Item = (Waiting, Encoded)>) -> Result<()> {
        const DEQUEUE: &str =
            "DELETE FROM unembedded WHERE passage = ?1 AND (SELECT digest FROM passages WHERE number = ?1) = ?2";
        self.local_transaction(|| {
            let (mut current, is_same_model) = (Vec::new(), self.model()?.as_deref() == Some(model));
            for (Waiting { number, digest, .. }, encoded) in vectors.filter(|_| is_same_model) {
                if self.database.execute(DEQUEUE, [number.into(), digest.into()])?.rows > 0 {
                    current.push((number, digest, encoded));
                }
            }
            self.insert_vectors(current)
        })
    }

    /// Gives a document's vectors to those of its new `passages` that have the same digest, and queues the others.
    pub(super) fn reassign_vectors(&self, document: i64, passages: &[(i64, i64)]) -> Result<()> {
        if self.model()?.is_none() {
            return Ok(());
        }
        let (old, mut kept) = (self.take_vectors(document)?, Vec::new());
        for &(number, digest) in passages.iter().rev() {
            match old.get(&digest) {
                Some(encoded) => kept.push((number, digest, encoded.clone())),
                None => drop(self.database.execute("INSERT INTO unembedded (passage) VALUES (?)", [number.into()])?),
            }
        }
        self.insert_vectors(kept)
    }

    /// Removes a document's vectors, and returns them by digest.
    fn take_vectors(&self, document: i64) -> Result<HashMap<i64, Encoded>> {
        let (mut taken, mut blocks) = (HashMap::new(), BTreeSet::new());
        let sql = "SELECT block, digest, signs, vector FROM vectors WHERE passage BETWEEN ? AND ?";
        for mut row in self.rows(sql, span(document))? {
            blocks.insert(row.integer()?);
            taken.insert(row.integer()?, Encoded { signs: row.blob()?, vector: row.blob()? });
        }
        let Some(sign_bytes) = taken.values().next().map(|encoded| encoded.signs.len()) else { return Ok(taken) };
        self.database.execute("DELETE FROM vectors WHERE passage BETWEEN ? AND ?", span(document))?;
        for block in blocks {
            let Some(mut row) = self.row("SELECT entries FROM sign_blocks WHERE block = ?", [block.into()])? else {
                continue;
            };
            let (old, mut new) = (row.blob()?, Vec::new());
            for (number, signs) in entries(&old, sign_bytes).filter(|(number, _)| document_of(*number) != document) {
                new.extend(number.to_le_bytes().iter().chain(signs));
            }
            self.write_block(block, new)?;
        }
        Ok(taken)
    }

    fn insert_vectors(&self, vectors: Vec<(i64, i64, Encoded)>) -> Result<()> {
        if vectors.is_empty() {
            return Ok(());
        }
        let (mut block, mut entries) = match self.row("SELECT * FROM sign_blocks ORDER BY block DESC LIMIT 1", [])? {
            Some(mut last) => (last.integer()?, last.blob()?),
            None => (0, Vec::new()),
        };
        for (number, digest, Encoded { signs, vector }) in vectors {
            if entries.len() >= BLOCK_BYTES {
                self.write_block(block, std::mem::take(&mut entries))?;
                block += 1;
            }
            entries.extend(number.to_le_bytes().iter().chain(&signs));
            let values = [number.into(), digest.into(), block.into(), signs.into(), vector.into()];
            self.database.execute("INSERT INTO vectors VALUES (?, ?, ?, ?, ?)", values)?;
        }
        self.write_block(block, entries)
    }

    fn write_block(&self, block: i64, entries: Vec<u8>) -> Result<()> {
        match entries.is_empty() {
            true => self.database.execute("DELETE FROM sign_blocks WHERE block = ?", [block.into()])?,
            false => self.database.execute("REPLACE INTO sign_blocks VALUES (?, ?)", [block.into(), entries.into()])?,
        };
        Ok(())
    }

    /// Calls `visit` with every embedded passage's number and signs.
    pub fn scan_signs(&self, sign_bytes: usize, mut visit: impl FnMut(i64, &[u8])) -> Result<()> {
        let mut last = Some(-1);
        while let Some(after) = last.take() {
            let sql = "SELECT block, entries FROM sign_blocks WHERE block > ? ORDER BY block LIMIT ?";
            for mut row in self.rows(sql, [after.into(), BLOCKS_PER_READ.into()])? {
                last = Some(row.integer()?);
                entries(&row.blob()?, sign_bytes).for_each(|(number, signs)| visit(number, signs));
            }
        }
        Ok(())
    }

    /// The vectors of those of these passages that have one.
    pub fn vectors(&self, passages: &[i64]) -> Result<Vec<(i64, Vec<u8>)>> {
        let sql = format!(
            "SELECT passage, vector FROM json_each(?) CROSS JOIN vectors ON passage = value
             WHERE passage >> {PLACE_BITS} NOT IN unindexed"
        );
        self.rows(&sql, [json!(passages).to_string().into()])?
            .map(|mut row| Ok((row.integer()?, row.blob()?)))
            .collect()
    }
}
