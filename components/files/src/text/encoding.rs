//! Opens a file as text, and stores changed text in the file's own encoding.

use std::borrow::Cow;

use toolcrib_extract::charset::{Charset, Decoder, SNIFF_BYTES};
use toolcrib_extract::looks_binary;

use crate::{Result, media};

/// The charset that an `encoding` argument names.
pub fn by_label(label: Option<String>) -> Result<Option<Charset>> {
    let Some(label) = label.filter(|label| !label.is_empty()) else { return Ok(None) };
    Charset::for_label(&label).map(Some).ok_or_else(|| {
        format!("The encoding {label:?} is unknown. Use a name such as utf-8, utf-16le, windows-1252 or shift_jis.")
    })
}

/// Refuses a file that starts with binary data. Naming a charset overrides all but a known signature.
pub fn require_text(head: &[u8], named: Option<Charset>) -> Result<()> {
    let head = &head[..head.len().min(SNIFF_BYTES)];
    if let Some(media) = media::identify(head) {
        return Err(media.refusal());
    }
    if named.is_none() && looks_binary(head) {
        return Err("It is a binary file, not text. If it is text, name its `encoding`.".into());
    }
    Ok(())
}

/// The text of a file, in blocks. Its first block is an error if the file is binary.
pub fn decoder(
    blocks: impl Iterator<Item = Result<Vec<u8>>>,
    named: Option<Charset>,
) -> Decoder<impl Iterator<Item = Result<Vec<u8>>>> {
    let checked = blocks.enumerate().map(move |(index, block)| match block {
        Ok(head) if index == 0 => require_text(&head, named).map(|()| head),
        other => other,
    });
    Decoder::new(checked, named)
}

pub fn encode(charset: Charset, text: &str) -> Result<Vec<u8>> {
    charset.encode(text).map_err(|letter| {
        format!(
            "It is stored as {}, which has no {letter:?}. Leave that character out, or save the whole file as UTF-8 \
             with write_file.",
            charset.name()
        )
    })
}

/// How a file stores its text.
pub struct Storage<'a> {
    charset: Charset,
    byte_order_mark: &'a [u8],
}

impl<'a> Storage<'a> {
    /// The text as UTF-8, for changing. Damaged bytes in a UTF-8 file are kept as they are.
    pub fn open(bytes: &'a [u8], named: Option<Charset>) -> Result<(Self, Cow<'a, [u8]>)> {
        require_text(bytes, named)?;
        let (charset, mark) = Charset::of(bytes, named);
        let (byte_order_mark, body) = bytes.split_at(mark);
        let storage = Self { charset, byte_order_mark };
        if charset == Charset::UTF_8 {
            return Ok((storage, body.into()));
        }
        let text = charset.decode(body);
        if charset.encode(&text).as_deref() != Ok(body) {
            let name = charset.name();
            return Err(format!(
                "It looks like {name}, but saving it as that would alter other text. Name its `encoding`."
            ));
        }
        Ok((storage, text.into_bytes().into()))
    }

    pub fn store(&self, text: &[u8]) -> Result<Vec<u8>> {
        if self.charset == Charset::UTF_8 {
            return Ok([self.byte_order_mark, text].concat());
        }
        Ok([self.byte_order_mark, &encode(self.charset, &String::from_utf8_lossy(text))?].concat())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_stray_nul_is_text_but_a_program_is_not() {
        assert_eq!(require_text(b"name,city\nAnn\0,Rome\n", None), Ok(()));
        assert!(require_text(b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x03\0>\0", None).unwrap_err().contains("binary"));
    }

    #[test]
    fn a_character_that_the_encoding_lacks_is_named() {
        let (storage, _) = Storage::open(b"caf\xe9", None).unwrap();
        assert!(storage.store("café 語".as_bytes()).unwrap_err().contains("windows-1252, which has no '語'"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn whatever_opens_is_stored_back_byte_for_byte(
            mark in prop::sample::select(vec![&b""[..], b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"]),
            body in prop::collection::vec(any::<u8>(), 0..40),
        ) {
            let bytes = [mark, &body].concat();
            if let Ok((storage, text)) = Storage::open(&bytes, None) {
                prop_assert_eq!(storage.store(&text).unwrap(), bytes.clone());
            }
        }
    }
}
