//! Searches one file's text. A document's text is what `read_file` gives for it, so line numbers agree.

use toolcrib_extract::{Document, Location};

use super::context::surround;
use super::lines::{Hits, Needle};
use super::walk::Deadline;
use crate::Result;
use crate::disk::File;
use crate::document::part_offsets;
use crate::text::{count, encoding};

pub struct Query {
    pub needle: Needle,
    /// How many lines to give on either side of a match.
    pub context: u64,
}

impl Query {
    /// Counts the matching lines and keeps the first `keep`. `blocks` are the file's, from its start.
    pub fn in_text(
        &self,
        file: &File,
        blocks: impl Iterator<Item = Result<Vec<u8>>>,
        keep: usize,
        deadline: &mut Deadline,
    ) -> Result<Hits> {
        let blocks = blocks.enumerate().take_while(|(index, _)| *index == 0 || !deadline.is_late());
        let mut hits = self.needle.search(encoding::decoder(blocks.map(|(_, block)| block), None), keep)?;
        if self.context > 0 && hits.total > 0 {
            let blocks = file.blocks().take_while(|_| !deadline.is_late());
            hits.lines = surround(hits.lines, self.context, encoding::decoder(blocks, None))?;
        }
        Ok(hits)
    }

    /// Each page is searched alone, so that the markers between pages never match.
    pub fn in_document(&self, document: &Document, keep: usize) -> Result<Hits> {
        let (body, mut all) = (document.body(), Hits::default());
        let ends = part_offsets(document, &body).into_iter().skip(1).map(|next| next - "\n\n".len());
        let (mut counted, mut lines_before, mut room) = (0, 0, keep);
        for (part, end) in document.parts.iter().zip(ends.chain([body.len()])) {
            let start = end - part.text.len();
            lines_before += count(b'\n', &body.as_bytes()[counted..start]) as u64;
            counted = start;
            let text = || [Ok(part.text.clone())].into_iter();
            let Hits { mut lines, total, .. } = self.needle.search(text(), room)?;
            room -= lines.len();
            if self.context > 0 && !lines.is_empty() {
                lines = surround(lines, self.context, text())?;
            }
            for line in &mut lines {
                (line.line, line.page) = (line.line + lines_before, part.location.as_ref().map(Location::number));
            }
            all.lines.append(&mut lines);
            all.total += total;
        }
        Ok(all)
    }
}
