//! Decoding a file block by block, so that its size does not matter.

use encoding_rs::{Encoding, UTF_8};

use super::encoding;
use crate::Result;

/// Turns a file's blocks into blocks of text. It fails at once on a binary file.
pub struct Decoder<I> {
    blocks: std::iter::Fuse<I>,
    named: Option<&'static Encoding>,
    started: bool,
    guessed: bool,
    damaged: bool,
    /// None while all is ASCII, which reads the same in any encoding that could turn up later.
    decoder: Option<encoding_rs::Decoder>,
    finished: bool,
}

impl<I: Iterator<Item = Result<Vec<u8>>>> Decoder<I> {
    pub fn new(blocks: I, named: Option<&'static Encoding>) -> Self {
        let blocks = blocks.fuse();
        Self { blocks, named, started: false, guessed: false, damaged: false, decoder: None, finished: false }
    }

    /// What the reader should know about the text so far.
    pub fn remark(&self) -> Option<String> {
        let name = self.decoder.as_ref()?.encoding().name();
        if self.damaged {
            return Some(format!("Bytes that are not valid {name} are shown as \u{fffd}."));
        }
        self.guessed
            .then(|| format!("The file is not UTF-8, and was read as {name}. If that is wrong, name its `encoding`."))
    }

    fn decode(&mut self, mut block: Vec<u8>) -> Result<String> {
        if !std::mem::replace(&mut self.started, true) {
            let (encoding, mark) = encoding::declared(&block, self.named)?;
            block.drain(..mark);
            self.decoder = encoding.map(Encoding::new_decoder_without_bom_handling);
        }
        if self.decoder.is_none() {
            if block.is_ascii() {
                return String::from_utf8(block).map_err(|error| error.to_string());
            }
            // The first letter that is not ASCII may straddle the block's end.
            block.extend(self.blocks.next().transpose()?.unwrap_or_default());
            let encoding = encoding::guess(&block);
            self.guessed = encoding != UTF_8;
            self.decoder = Some(encoding.new_decoder_without_bom_handling());
        }
        Ok(self.convert(&block, false))
    }

    fn convert(&mut self, block: &[u8], last: bool) -> String {
        let Some(decoder) = &mut self.decoder else { return String::new() };
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(block.len()).expect("a block is small"));
        self.damaged |= decoder.decode_to_string(block, &mut text, last).2;
        text
    }
}

impl<I: Iterator<Item = Result<Vec<u8>>>> Iterator for Decoder<I> {
    type Item = Result<String>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.finished {
            let text = match self.blocks.next() {
                Some(block) => block.and_then(|block| self.decode(block)),
                None => {
                    self.finished = true;
                    Ok(self.convert(&[], true))
                }
            };
            self.finished |= text.is_err();
            if !text.as_ref().is_ok_and(String::is_empty) {
                return Some(text);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn decode(bytes: &[u8], block: usize) -> (String, Option<String>) {
        let mut decoder = Decoder::new(bytes.chunks(block).map(|block| Ok(block.to_vec())), None);
        (decoder.by_ref().collect::<Result<String>>().unwrap(), decoder.remark())
    }

    #[test]
    fn a_legacy_letter_after_many_ascii_blocks_is_decoded() {
        let (text, remark) = decode(&[&[b'a'; 100][..], b" caf\xe9."].concat(), 8);
        assert!(text.ends_with("a café."));
        assert!(remark.unwrap().contains("windows-1252"));
    }

    #[test]
    fn a_file_cut_inside_a_character_says_so() {
        let (text, remark) = decode(&"語語語".as_bytes()[..8], 64);
        assert_eq!(text, "語語\u{fffd}");
        assert!(remark.unwrap().contains("not valid UTF-8"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn block_boundaries_never_change_the_text(text in "[a-z\n]{0,40}[a-zé語😀\r\n]{1,40}", block in 8usize..30) {
            let wide: Vec<u8> = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_be_bytes).collect();
            prop_assert_eq!(decode(text.as_bytes(), block), (text.clone(), None));
            prop_assert_eq!(decode(&wide, block), (text, None));
        }
    }
}
