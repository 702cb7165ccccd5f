//! What the binary records of xls and xlsb files have in common.

use super::layout::Saved;
use super::look::Font;
use crate::markdown::Script;
use crate::symbols::SymbolFont;

/// A record's bytes. What is past their end reads as 0.
#[derive(Clone, Copy)]
pub struct Record<'a>(pub &'a [u8]);

impl<'a> Record<'a> {
    pub fn from(self, at: usize) -> &'a [u8] {
        self.0.get(at..).unwrap_or_default()
    }

    pub fn u8(self, at: usize) -> u32 {
        self.0.get(at).copied().unwrap_or(0).into()
    }

    pub fn u16(self, at: usize) -> u32 {
        self.u8(at) | self.u8(at + 1) << 8
    }

    pub fn u32(self, at: usize) -> u32 {
        self.u16(at) | self.u16(at + 2) << 16
    }

    pub fn utf16(self, at: usize, length: u32) -> String {
        let units = self.from(at).as_chunks().0.iter().take(length as usize).map(|unit| u16::from_le_bytes(*unit));
        char::decode_utf16(units).map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }

    /// The result of a formula, which is the number at `at`.
    pub fn saved_number(self, at: usize) -> Saved {
        if self.u32(at) == 0 && self.u32(at + 4) == 0 { Saved::Placeholder } else { Saved::Value }
    }

    /// A font record begins the same way in both formats.
    pub fn font(self, name: &str) -> Font {
        let is_struck = self.u16(2) & 0b1000 != 0;
        Font { is_struck, script: Script::Normal, symbols: SymbolFont::named(name) }
    }
}

/// Whether a font is raised or lowered, or is struck and in no cell's style. Such a font is for part of a cell's text.
pub fn has_marked_parts(fonts: &[(Font, bool)], used: impl Fn(usize) -> bool) -> bool {
    fonts.iter().enumerate().any(|(index, (font, is_shifted))| *is_shifted || (font.is_struck && !used(index)))
}
