//! Decodes a file block by block, so that its size does not matter, and resumes at a saved offset.

use encoding_rs::{Encoding, UTF_16LE};

use super::{CONTEXT_BYTES, Charset, DETECT_BYTES, detect};

/// A place from which a file can be decoded without reading what comes before.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SeekPoint {
    /// An offset in the file that lies between two characters.
    pub file_offset: u64,
    /// How many bytes of decoded text lie between that offset and the place.
    pub skip: u64,
    /// None if all before the offset is ASCII, and so could still be any charset.
    pub charset: Option<Charset>,
}

/// Turns a file's blocks into blocks of text. The first block must hold [`super::SNIFF_BYTES`], or the whole file.
pub struct Decoder<I> {
    blocks: std::iter::Fuse<I>,
    named: Option<Charset>,
    charset: Option<Charset>,
    decoder: Option<encoding_rs::Decoder>,
    /// The last ASCII bytes, while the charset is unknown; or the start of a UTF-32 unit that a block cut.
    carry: Vec<u8>,
    file_offset: u64,
    /// Bytes of text to drop before the first that is returned.
    skip: u64,
    /// Bytes of text decoded, dropped ones included.
    decoded: u64,
    /// Block boundaries that lie between characters, each with `decoded` at that moment.
    boundaries: Vec<(u64, SeekPoint)>,
    guessed: bool,
    damaged: bool,
    finished: bool,
}

impl<E, I: Iterator<Item = Result<Vec<u8>, E>>> Decoder<I> {
    pub fn new(blocks: I, named: Option<Charset>) -> Self {
        Self::resume(blocks, SeekPoint { charset: named, ..SeekPoint::default() })
    }

    /// `blocks` must start at the point's `file_offset`.
    pub fn resume(blocks: I, point: SeekPoint) -> Self {
        Self {
            blocks: blocks.fuse(),
            named: point.charset,
            charset: None,
            decoder: None,
            carry: Vec::new(),
            file_offset: point.file_offset,
            skip: point.skip,
            decoded: 0,
            boundaries: vec![(0, point)],
            guessed: false,
            damaged: false,
            finished: false,
        }
    }

    /// None while all that was read is ASCII.
    pub fn charset(&self) -> Option<Charset> {
        self.charset
    }

    /// Where to resume so as to get the text from `text_offset`, in bytes of the text returned so far.
    pub fn seek_point(&self, text_offset: u64) -> SeekPoint {
        let wanted = self.skip + text_offset;
        let (decoded, point) = self.boundaries[self.boundaries.partition_point(|(at, _)| *at <= wanted) - 1];
        SeekPoint { skip: wanted - decoded, ..point }
    }

    /// What the reader should know about how the text so far was decoded.
    pub fn note(&self) -> Option<String> {
        let name = self.charset?.name();
        if self.damaged {
            return Some(format!("Bytes that are not valid {name} are shown as \u{fffd}."));
        }
        self.guessed
            .then(|| format!("The file is not UTF-8, and was read as {name}. If that is wrong, name its `encoding`."))
    }

    fn start(&mut self, charset: Charset) {
        self.carry.clear();
        self.charset = Some(charset);
        if let Charset::Standard(encoding) = charset {
            self.decoder = Some(encoding.new_decoder_without_bom_handling());
        }
    }

    fn decode(&mut self, mut block: Vec<u8>) -> Result<String, E> {
        let is_first = self.file_offset == 0;
        self.file_offset += block.len() as u64;
        if is_first && let Some((charset, mark)) = Charset::sniff(&block, self.named) {
            block.drain(..mark);
            self.start(charset);
        } else if let (None, Some(named)) = (self.charset, self.named) {
            self.start(named);
        }
        if self.charset.is_none() {
            // With no early exit this becomes SIMD, which `is_ascii` does not in WebAssembly.
            if block.iter().fold(0, |bits, byte| bits | byte).is_ascii() {
                self.carry = block[block.len().saturating_sub(CONTEXT_BYTES)..].into();
                return Ok(String::from_utf8(block).expect("ASCII is UTF-8"));
            }
            let ascii = Encoding::ascii_valid_up_to(&block);
            while block.len() < ascii + DETECT_BYTES {
                let Some(more) = self.blocks.next().transpose()? else { break };
                self.file_offset += more.len() as u64;
                block.extend(more);
            }
            let charset = detect(&[&self.carry[..], &block].concat());
            self.guessed = charset != Charset::UTF_8;
            self.start(charset);
        }
        Ok(self.convert(&block, false))
    }

    fn convert(&mut self, block: &[u8], last: bool) -> String {
        match (&mut self.decoder, self.charset) {
            (Some(decoder), _) => {
                let mut text = String::with_capacity(decoder.max_utf8_buffer_length(block.len()).unwrap_or(0));
                self.damaged |= decoder.decode_to_string(block, &mut text, last).2;
                text
            }
            (None, Some(utf32)) => {
                self.carry.extend(block);
                let whole = if last { self.carry.len() } else { self.carry.len() / 4 * 4 };
                let text = utf32.decode(self.carry.drain(..whole).as_slice());
                self.damaged |= text.contains(char::REPLACEMENT_CHARACTER);
                text
            }
            (None, None) => String::new(),
        }
    }

    /// Whether the decoder holds no part of a character after a block that ended in the bytes `tail`.
    fn is_between_characters(&self, tail: Option<[u8; 2]>) -> bool {
        match (&self.decoder, self.charset) {
            (Some(decoder), Some(charset)) if charset.is_wide() => {
                let high = tail.map(|unit| unit[usize::from(decoder.encoding() == UTF_16LE)]);
                self.file_offset.is_multiple_of(2) && !matches!(high, None | Some(0xD8..=0xDB))
            }
            // This answers None in mid-character.
            (Some(decoder), _) => decoder.latin1_byte_compatible_up_to(&[]).is_some(),
            (None, charset) => charset.is_none() || self.carry.is_empty(),
        }
    }

    fn next_block(&mut self) -> Result<String, E> {
        let Some(block) = self.blocks.next().transpose()? else {
            self.finished = true;
            return Ok(self.convert(&[], true));
        };
        let tail = block.last_chunk().copied();
        let text = self.decode(block)?;
        if self.is_between_characters(tail) {
            let point = SeekPoint { file_offset: self.file_offset, skip: 0, charset: self.charset };
            self.boundaries.push((self.decoded + text.len() as u64, point));
        }
        Ok(text)
    }
}

impl<E, I: Iterator<Item = Result<Vec<u8>, E>>> Iterator for Decoder<I> {
    type Item = Result<String, E>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.finished {
            let mut text = match self.next_block() {
                Ok(text) => text,
                Err(error) => {
                    self.finished = true;
                    return Some(Err(error));
                }
            };
            let unwanted = self.skip.saturating_sub(self.decoded).min(text.len() as u64);
            self.decoded += text.len() as u64;
            text.drain(..text.floor_char_boundary(unwanted as usize));
            if !text.is_empty() {
                return Some(Ok(text));
            }
        }
        None
    }
}
