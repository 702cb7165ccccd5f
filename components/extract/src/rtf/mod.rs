//! Rich Text Format as Markdown: its body, then its notes, headers and footers. Tracked changes read as accepted.
//!
//! A group in braces holds formatting until it closes. `groups` handles those that send their text elsewhere, and
//! `words` the other control words.

mod fonts;
mod groups;
mod story;
mod tokens;
mod words;

use std::collections::HashMap;

use encoding_rs::{Encoding, WINDOWS_1252};

use crate::bounds::Budget;
use crate::markdown::{Style, distinct_margins};
use crate::omissions::Omissions;
use crate::symbols::SymbolFont;
use crate::{Document, Error, decode};
use fonts::Font;
use groups::Purpose;
use story::Story;
use tokens::{Token, Tokens};

/// Word nests some twenty deep.
const MAX_DEPTH: usize = 256;

/// What a group inherits.
#[derive(Clone, Default)]
struct State {
    style: Style,
    font: i32,
    is_hidden: bool,
    is_deleted: bool,
    /// How many characters follow each `\u` for readers that lack Unicode.
    fallback_length: usize,
    heading: Option<usize>,
    list_depth: usize,
    in_table: bool,
    /// Where text goes.
    sink: Sink,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Sink {
    #[default]
    Story,
    /// The last of `Reader::captures`.
    Capture,
    Fonts,
    /// The last of `Reader::captures`, as the XML of an equation.
    Equation,
    /// Nowhere, though groups inside may have text.
    Nowhere,
}

#[derive(Default)]
struct Reader {
    state: State,
    /// For each open group, the state outside it, and what to do when it closes.
    open: Vec<(State, Purpose)>,
    stories: Vec<Story>,
    captures: Vec<String>,
    /// Bytes that wait for the rest of their character, and the first half of a surrogate pair.
    bytes: Vec<u8>,
    surrogate: Option<u16>,
    fallback_left: usize,
    encoding: Option<&'static Encoding>,
    fonts: HashMap<i32, Font>,
    default_font: i32,
    field: groups::Field,
    author: Option<String>,
    title: Option<String>,
    footnotes: Vec<String>,
    margins: Vec<String>,
    omissions: Omissions,
    budget: Budget,
}

pub fn read(bytes: &[u8]) -> Result<Document, Error> {
    // An editor may have saved the file with a byte-order mark, or in UTF-16.
    let resaved = Encoding::for_bom(bytes).map(|_| decode(bytes, None));
    let bytes = resaved.as_ref().map_or(bytes, String::as_bytes).trim_ascii_start();
    if !bytes.starts_with(br"{\rtf") {
        return Err(Error::Corrupt("it does not start as RTF does".into()));
    }
    let mut reader = Reader { stories: vec![Story::default()], ..Reader::default() };
    reader.state.fallback_length = 1;
    reader.run(Tokens(bytes))?;
    let is_cut_short = !reader.open.is_empty();
    while !reader.open.is_empty() {
        reader.close()?;
    }
    let mut blocks = reader.stories.swap_remove(0).finish(&mut reader.budget)?;
    reader.footnotes.drain(..).chain(distinct_margins(reader.margins)).for_each(|text| blocks.block(&text));
    let mut notes = reader.omissions.notes();
    notes.extend(is_cut_short.then(|| "The file is cut short, so text may be missing.".into()));
    Ok(Document { notes, ..Document::unpaged(reader.title.or(blocks.headline.take()), blocks.finish()) })
}

impl Reader {
    fn run(&mut self, mut tokens: Tokens) -> Result<(), Error> {
        // `\*` says that the group is to be skipped by a reader that does not know the next word.
        let (mut is_first, mut is_optional) = (false, false);
        while let Some(token) = tokens.next() {
            let opens = matches!(token, Token::Open | Token::Word("*", _));
            match token {
                Token::Text(text) => self.take_bytes(text)?,
                Token::Byte(byte) => self.take_bytes(&[byte])?,
                Token::Open if self.open.len() == MAX_DEPTH => {
                    return Err(Error::TooLarge(format!("its groups are nested over {MAX_DEPTH} deep")));
                }
                Token::Open => {
                    self.flush()?;
                    self.open.push((self.state.clone(), Purpose::Formatting));
                }
                Token::Close => self.close()?,
                Token::Word("*", _) => is_optional = true,
                Token::Word(word, number) => {
                    self.flush()?;
                    match if is_first { self.start(word, is_optional)? } else { groups::Start::Formatting } {
                        groups::Start::Skipped => self.skip_group(&mut tokens)?,
                        groups::Start::Known => {}
                        groups::Start::Formatting => self.word(word, number)?,
                    }
                }
            }
            (is_first, is_optional) = (opens, is_optional && opens);
            if self.open.is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn skip_group(&mut self, tokens: &mut Tokens) -> Result<(), Error> {
        let mut depth = 1_usize;
        for token in tokens {
            match token {
                Token::Open => depth += 1,
                Token::Close if depth == 1 => return self.close(),
                Token::Close => depth -= 1,
                _ => {}
            }
        }
        Ok(())
    }

    fn take_bytes(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let skipped = self.fallback_left.min(bytes.len());
        self.fallback_left -= skipped;
        if self.state.sink != Sink::Nowhere {
            self.bytes.extend(&bytes[skipped..]);
        }
        crate::bounds::check_text(self.bytes.len())
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.fallback_left = 0;
        if self.bytes.is_empty() {
            return Ok(());
        }
        let bytes = std::mem::take(&mut self.bytes);
        let font = self.fonts.get(&self.state.font).cloned().unwrap_or_default();
        let encoding = font.encoding.or(self.encoding).unwrap_or(WINDOWS_1252);
        // Scripts write UTF-8 into RTF, whatever code page they declare.
        let text = match (str::from_utf8(&bytes), font.symbols) {
            (_, Some(symbols)) if self.state.sink != Sink::Fonts => {
                bytes.iter().map(|byte| symbols.translate(char::from(*byte))).collect()
            }
            (Ok(text), _) if encoding == WINDOWS_1252 => text.into(),
            _ => encoding.decode_without_bom_handling(&bytes).0,
        };
        self.write(&text)
    }

    fn write(&mut self, text: &str) -> Result<(), Error> {
        match (self.state.sink, self.captures.last_mut(), self.stories.last_mut()) {
            _ if self.state.is_deleted => {}
            (Sink::Fonts, ..) => {
                let font = self.fonts.entry(self.state.font).or_default();
                font.symbols = font.symbols.or(SymbolFont::named(text.trim_end().trim_end_matches(';')));
                self.budget.spend(size_of::<Font>())?;
            }
            (Sink::Capture, Some(capture), _) => {
                capture.push_str(text);
                self.budget.spend(text.len())?;
            }
            (Sink::Equation, Some(capture), _) => {
                capture.extend(["<t>", &quick_xml::escape::escape(text), "</t>"]);
                self.budget.spend(text.len() + "<t></t>".len())?;
            }
            (Sink::Story, ..) if self.state.is_hidden => self.omissions.hidden_text |= !text.trim().is_empty(),
            (Sink::Story, _, Some(story)) => story.line.add(text, &self.state.style, &mut self.budget)?,
            _ => {}
        }
        Ok(())
    }
}
