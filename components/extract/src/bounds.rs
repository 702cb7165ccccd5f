//! The limits that all readers share.

use crate::Error;

/// Some ten long novels. Small files can expand to far more, through links, spans or reuse.
pub const MAX_TEXT_BYTES: usize = 24 << 20;
const MAX_TITLE_CHARS: usize = 300;

/// Refuses `size` bytes of `what` if they are more than `limit`.
pub fn check(what: &str, size: usize, limit: usize) -> Result<(), Error> {
    if size > limit { Err(Error::TooLarge(format!("{what} is over {} MiB", limit >> 20))) } else { Ok(()) }
}

/// Refuses a document whose text has grown to `size` bytes, if that is too much.
pub fn check_text(size: usize) -> Result<(), Error> {
    check("its text", size, MAX_TEXT_BYTES)
}

/// A title on one line, of a length that suits a list of results.
pub fn title(text: &str) -> Option<String> {
    let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
    let line = words.filter(|word| !word.is_empty()).take(MAX_TITLE_CHARS).collect::<Vec<_>>().join(" ");
    (!line.is_empty()).then(|| line.chars().take(MAX_TITLE_CHARS).collect())
}

/// Counts the text that a reader has made, wherever in the reader it is held.
#[derive(Default)]
pub struct Budget(usize);

impl Budget {
    pub fn spend(&mut self, bytes: usize) -> Result<(), Error> {
        self.0 = self.0.saturating_add(bytes);
        check_text(self.0)
    }
}
