//! Control words that are characters, or that set formatting.

use super::{Reader, fonts};
use crate::Error;
use crate::markdown::{Role, Script, Style};

/// Text moved by this many half-points is raised or lowered.
const MIN_SHIFT: i32 = 2;

impl Reader {
    pub fn word(&mut self, word: &str, number: Option<i32>) -> Result<(), Error> {
        let (value, is_on, state) = (number.unwrap_or(0), number != Some(0), &mut self.state);
        match word {
            "u" => return self.unicode(value as u16),
            "uc" => state.fallback_length = value.clamp(0, 8) as usize,
            "ansicpg" => self.encoding = fonts::code_page(value),
            "mac" => self.encoding = fonts::code_page(10000),
            "deff" => (self.default_font, state.font) = (value, value),
            "f" => state.font = value,
            "fcharset" | "cpg" => {
                let encoding = if word == "cpg" { fonts::code_page(value) } else { fonts::character_set(value) };
                // Some writers call every font Western, and declare the real code page for the document.
                self.fonts.entry(state.font).or_default().encoding =
                    encoding.filter(|_| is_on || self.encoding.is_none());
                self.budget.spend(size_of::<fonts::Font>())?;
            }
            "plain" => {
                state.style = Style { link: state.style.link.take(), ..Style::default() };
                (state.font, state.is_hidden, state.is_deleted) = (self.default_font, false, false);
            }
            "super" | "sub" | "up" | "dn" | "nosupersub" => {
                state.style.script = match (word, number.unwrap_or(6) >= MIN_SHIFT) {
                    ("super", _) | ("up", true) if is_on => Script::Raised,
                    ("sub", _) | ("dn", true) if is_on => Script::Lowered,
                    _ => Script::Normal,
                };
            }
            "strike" | "striked" => state.style.is_struck = is_on,
            "v" => state.is_hidden = is_on,
            "deleted" | "revised" => {
                state.is_deleted = is_on && word == "deleted";
                self.omissions.tracked_changes |= is_on;
            }
            "pard" => (state.heading, state.list_depth, state.in_table) = (None, 0, false),
            "outlinelevel" => state.heading = usize::try_from(value).ok().filter(|level| *level < 9),
            "ilvl" => state.list_depth = value.max(0) as usize,
            "intbl" => state.in_table = true,
            "fftype" => self.field.is_checkbox = value == 1,
            // 25 means that the default holds.
            "ffres" => self.field.result = Some(value).filter(|value| *value != 25),
            "ffdefres" => self.field.default = value,
            _ => return if let Some(text) = character(word) { self.write(text) } else { self.structure(word, value) },
        }
        Ok(())
    }

    fn unicode(&mut self, unit: u16) -> Result<(), Error> {
        self.fallback_left = self.state.fallback_length;
        if (0xD800..0xDC00).contains(&unit) {
            self.surrogate = Some(unit);
            return Ok(());
        }
        let text = String::from_utf16_lossy(&Vec::from_iter(self.surrogate.take().into_iter().chain([unit])));
        let symbols =
            self.fonts.get(&self.state.font).and_then(|font| font.symbols).filter(|_| !(0x100..0xF000).contains(&unit));
        self.write(&crate::symbols::SymbolFont::apply(symbols, &text))
    }

    fn structure(&mut self, word: &str, value: i32) -> Result<(), Error> {
        let Some(story) = self.stories.last_mut().filter(|_| self.state.sink == super::Sink::Story) else {
            return Ok(());
        };
        match word {
            "par" | "sect" | "page" | "cell" | "nestcell" => {
                let (role, in_table) = (Role { heading: self.state.heading, item: None }, self.state.in_table);
                story.end_paragraph(
                    role,
                    self.state.list_depth,
                    in_table || word.ends_with("cell"),
                    &mut self.budget,
                )?;
                if word == "cell" {
                    story.end_cell(&mut self.budget)?;
                }
            }
            "row" => story.end_row(),
            "trowd" => story.start_row_shapes(),
            "cellx" => story.declare_cell(value),
            "clvmrg" => story.shape.continues_above = true,
            "clmrg" => story.shape.continues_left = true,
            _ => {}
        }
        Ok(())
    }
}

fn character(word: &str) -> Option<&'static str> {
    Some(match word {
        "line" => "\n",
        "tab" => "\t",
        "~" | "emspace" | "enspace" | "qmspace" => " ",
        "_" => "-",
        "emdash" => "—",
        "endash" => "–",
        "bullet" => "•",
        "lquote" => "‘",
        "rquote" => "’",
        "ldblquote" => "“",
        "rdblquote" => "”",
        _ => return None,
    })
}
