//! Keeps each document's passages, and reads them back.

use std::time::Duration;

use toolcrib_sdk::Result;
use toolcrib_sdk::database::Value;

use super::{DAMAGED, Row, Store};
use crate::background::Deadline;
use crate::document::digest;
use crate::passage::{self, Passage};
use crate::search::terms::Analyzer;

/// The low bits of a passage's number, which are its place in its document. `index.sql` has this number too.
pub(super) const PLACE_BITS: u32 = 20;

/// One transaction of indexing holds the write lock for about a tenth of a second.
const BATCH_DOCUMENTS: u32 = 200;
const BATCH_BYTES: usize = 300_000;
/// Longer than the interval at which another writer tries for the lock.
const BETWEEN_BATCHES: Duration = Duration::from_millis(5);

pub(super) const PASSAGE: &str = "start, heading, page, text";

pub fn document_of(passage: i64) -> i64 {
    passage >> PLACE_BITS
}

/// The first and the last number that a document's passages can have.
pub(super) fn span(document: i64) -> [Value; 2] {
    [(document << PLACE_BITS).into(), (((document + 1) << PLACE_BITS) - 1).into()]
}

/// A passage as the index takes it.
pub struct Analyzed {
    passage: Passage,
    digest: i64,
    heading_terms: String,
    text_terms: String,
}

pub(super) fn analyze(title: &str, content: &str, analyzer: &mut Analyzer) -> Vec<Analyzed> {
    let analyzed = |passage: Passage| Analyzed {
        digest: digest(passage.embedded_text(title).as_bytes()),
        heading_terms: analyzer.terms(passage.heading.as_deref().unwrap_or_default()),
        text_terms: analyzer.terms(&passage.text),
        passage,
    };
    passage::split(title, content).into_iter().map(analyzed).collect()
}

impl Row {
    pub(super) fn passage(&mut self) -> Result<Passage> {
        let (start, heading, page) = (self.integer()? as usize, self.optional_text(), self.optional_integer());
        Ok(Passage { start, heading, page: page.map(|page| page as u32), text: self.text()? })
    }
}

impl Store {
    /// Stores the passages of a document that has none. For one that was deleted, give none.
    pub(super) fn index(&self, document: i64, [title, tags]: [&str; 2], passages: Vec<Analyzed>) -> Result<()> {
        if !self.has_index() {
            return Ok(());
        }
        let numbers = document << PLACE_BITS..;
        let digests: Vec<_> = numbers.clone().zip(passages.iter().map(|passage| passage.digest)).collect();
        for (number, Analyzed { passage, digest, heading_terms, text_terms }) in numbers.zip(passages) {
            let Passage { text, start, heading, page } = passage;
            let values =
                [number.into(), digest.into(), (start as i64).into(), heading.into(), page.into(), text.into()];
            self.database.execute("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)", values)?;
            let sql = "INSERT INTO passage_search (rowid, title, tags, heading, text) VALUES (?, ?, ?, ?, ?)";
            self.database
                .execute(sql, [number.into(), title.into(), tags.into(), heading_terms.into(), text_terms.into()])?;
        }
        self.reassign_vectors(document, &digests)?;
        self.database.execute("DELETE FROM unindexed WHERE document = ?", [document.into()])?;
        Ok(())
    }

    pub fn unindexed_count(&self) -> Result<u64> {
        Ok(self.integer("SELECT count(*) FROM unindexed", [])? as u64)
    }

    /// Indexes the documents that something else wrote: an earlier release, or `toolcrib undo`.
    pub fn index_waiting(&self, deadline: Deadline) -> Result<()> {
        while self.unindexed_count()? > 0 && !deadline.has_passed() {
            self.index_batch()?;
            std::thread::sleep(BETWEEN_BATCHES);
        }
        Ok(())
    }

    pub fn index_batch(&self) -> Result<()> {
        self.local_transaction(|| self.index_some())
    }

    pub(super) fn index_some(&self) -> Result<()> {
        let (mut analyzer, mut bytes) = (Analyzer::default(), 0);
        for mut row in self.rows("SELECT document FROM unindexed LIMIT ?", [BATCH_DOCUMENTS.into()])? {
            let number = row.integer()?;
            match self.row("SELECT title, tags, content FROM documents WHERE number = ?", [number.into()])? {
                None => self.index(number, ["", ""], Vec::new())?,
                Some(mut row) => {
                    let (title, tags, content) = (row.text()?, row.tags()?, row.text()?);
                    let passages = analyze(&title, &content, &mut analyzer);
                    self.index(number, [&analyzer.terms(&title), &analyzer.terms(&tags.join(" "))], passages)?;
                    bytes += content.len();
                }
            }
            if bytes >= BATCH_BYTES {
                break;
            }
        }
        Ok(())
    }

    pub fn passages(&self, numbers: &[i64]) -> Result<Vec<Passage>> {
        let sql = format!("SELECT {PASSAGE} FROM passages WHERE number = ?");
        numbers.iter().map(|number| self.row(&sql, [(*number).into()])?.ok_or(DAMAGED)?.passage()).collect()
    }
}
