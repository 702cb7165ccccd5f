//! A text file of any size, decoded as `read_file` decodes it, one window at a time.

use std::fs::File;
use std::io::Read;

use toolcrib_extract::charset::Decoder;
use toolcrib_extract::data::unfence;

use super::name::Name;
use super::{Result, cannot_read};

/// More than `read_file` parses, so a file that both can read is seen whole and its dialect is found alike.
const WINDOW_BYTES: usize = 64 << 20;
const BLOCK_BYTES: usize = 256 << 10;

pub struct Window<'a> {
    pub text: &'a str,
    pub is_first: bool,
    pub is_last: bool,
    pub lines_before: usize,
}

impl Window<'_> {
    /// The text from `offset`, after `opening` and enough blanks that a parser's error names its place in the file.
    pub fn padded_rest(&self, offset: usize, opening: &str) -> String {
        let (before, rest) = self.text.split_at(offset);
        let lines = self.lines_before + line_ends(before);
        let column = before.chars().rev().take_while(|letter| !matches!(letter, '\r' | '\n')).count();
        let indent = if lines == 0 { column.saturating_sub(opening.len()) } else { column };
        [opening, &"\n".repeat(lines), &" ".repeat(indent), rest].concat()
    }
}

/// Lines end in LF, CRLF or CR.
fn line_ends(text: &str) -> usize {
    let count = |end: u8| text.bytes().filter(|byte| *byte == end).count();
    Some(count(b'\n')).filter(|feeds| *feeds > 0).unwrap_or_else(|| count(b'\r'))
}

/// `consume` says how many bytes of a window it has used, and the rest begins the next. Gives the decoder's note.
pub fn read(name: &Name, mut consume: impl FnMut(&Window) -> Result<usize>) -> Result<Option<String>> {
    let file = File::open(&name.path).map_err(cannot_read)?;
    let size = file.metadata().map_err(cannot_read)?.len();
    let blocks = std::iter::from_fn(|| {
        let mut block = Vec::with_capacity(BLOCK_BYTES);
        let read = (&file).take(BLOCK_BYTES as u64).read_to_end(&mut block);
        read.map(|length| (length > 0).then_some(block)).map_err(cannot_read).transpose()
    });
    let mut decoder = Decoder::new(blocks, name.encoding);
    let mut held = String::with_capacity(size.min(WINDOW_BYTES as u64) as usize + 4 * BLOCK_BYTES);
    let (mut is_first, mut lines_before) = (true, 0);
    while let Some(block) = decoder.next().transpose()? {
        held += &block;
        if held.len() >= WINDOW_BYTES {
            let used = consume(&Window { text: &held, is_first, is_last: false, lines_before })?;
            if used == 0 {
                return Err(format!("One row, or one JSON document, is over {} MiB.", WINDOW_BYTES >> 20));
            }
            (is_first, lines_before) = (false, lines_before + line_ends(&held[..used]));
            held.drain(..used);
        }
    }
    let text = if is_first { unfence(&held) } else { &held };
    consume(&Window { text, is_first, is_last: true, lines_before })?;
    Ok(decoder.note())
}
