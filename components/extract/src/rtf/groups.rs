//! Groups whose first word sends their text somewhere other than the paragraph in hand.

use super::story::Story;
use super::{Reader, Sink};
use crate::markdown::{self, Style, bullet, checkbox};
use crate::office::math;
use crate::xml::Xml;
use crate::{Error, bounds, field};

/// A label is a few characters; the rest of a longer one is dropped.
const MAX_LABEL_CHARS: usize = 100;

/// What a group is for.
#[derive(Clone, PartialEq)]
pub enum Purpose {
    Formatting,
    Title,
    Author,
    Label,
    Instruction,
    Choice,
    Field,
    Equation,
    /// An element of an equation.
    Element(String),
    Footnote,
    Comment,
    Margin,
    TextBox,
}

/// What a group's first word turned out to be.
pub enum Start {
    Formatting,
    Known,
    Skipped,
}

/// The field being read.
#[derive(Default)]
pub struct Field {
    instruction: String,
    choices: Vec<String>,
    pub is_checkbox: bool,
    pub result: Option<i32>,
    pub default: i32,
}

impl Field {
    /// What the field shows in place of the result that is stored.
    fn shown(&self) -> Option<String> {
        let state = self.result.unwrap_or(self.default);
        if self.is_checkbox || self.instruction.contains("FORMCHECKBOX") {
            return Some(checkbox(state == 1).into());
        }
        self.choices.get(state as usize).cloned().or_else(|| field::shown(&self.instruction))
    }
}

impl Reader {
    pub fn start(&mut self, word: &str, is_optional: bool) -> Result<Start, Error> {
        let (purpose, sink) = match word {
            "title" => (Purpose::Title, Sink::Capture),
            "atnauthor" => (Purpose::Author, Sink::Capture),
            "listtext" | "pntext" => (Purpose::Label, Sink::Capture),
            "fldinst" => (Purpose::Instruction, Sink::Capture),
            "ffl" => (Purpose::Choice, Sink::Capture),
            "mmath" => (Purpose::Equation, Sink::Equation),
            "footnote" => (Purpose::Footnote, Sink::Story),
            "annotation" => (Purpose::Comment, Sink::Story),
            "shptxt" | "dptxbxtext" => (Purpose::TextBox, Sink::Story),
            "header" | "headerl" | "headerr" | "headerf" => (Purpose::Margin, Sink::Story),
            "footer" | "footerl" | "footerr" | "footerf" => (Purpose::Margin, Sink::Story),
            "fonttbl" => (Purpose::Formatting, Sink::Fonts),
            "info" | "formfield" | "shpinst" | "shppict" | "do" => (Purpose::Formatting, Sink::Nowhere),
            // The first of the two versions is for readers that lack Unicode.
            "upr" => (Purpose::Formatting, Sink::Nowhere),
            "ud" => (Purpose::Formatting, self.open.iter().nth_back(1).map_or(Sink::Nowhere, |(outer, _)| outer.sink)),
            "field" => {
                self.field = Field::default();
                (Purpose::Field, self.state.sink)
            }
            "fldrslt" if self.field.shown().is_none() => {
                let link = field::link(&std::mem::take(&mut self.field).instruction);
                self.state.style.link = link.or(self.state.style.link.take());
                return Ok(Start::Known);
            }
            "pict" | "objdata" => {
                *if word == "pict" { &mut self.omissions.pictures } else { &mut self.omissions.embedded_files } += 1;
                return Ok(Start::Skipped);
            }
            "fldrslt" | "colortbl" | "stylesheet" | "nonshppict" | "shprslt" | "nonesttables" | "mmathPict" | "sn"
            | "xe" | "tc" | "pn" | "listtable" | "listoverridetable" => return Ok(Start::Skipped),
            // Equations have the elements of Office's XML, with an `m` before each name.
            _ if self.state.sink == Sink::Equation && word.starts_with('m') && word.len() > 1 => {
                self.captures.last_mut().into_iter().for_each(|xml| xml.extend(["<", &word[1..], ">"]));
                self.budget.spend(2 * word.len() + 3)?;
                (Purpose::Element(word[1..].into()), Sink::Equation)
            }
            _ => return Ok(if is_optional { Start::Skipped } else { Start::Formatting }),
        };
        let Some((_, slot @ Purpose::Formatting)) = self.open.last_mut() else { return Ok(Start::Known) };
        match purpose {
            Purpose::Title
            | Purpose::Author
            | Purpose::Label
            | Purpose::Instruction
            | Purpose::Choice
            | Purpose::Equation => {
                self.captures.push(String::new());
            }
            Purpose::Footnote | Purpose::Comment | Purpose::Margin | Purpose::TextBox => {
                self.stories.push(Story::default());
                (self.state.style, self.state.is_hidden, self.state.in_table) = (Style::default(), false, false);
            }
            _ => {}
        }
        (*slot, self.state.sink) = (purpose, sink);
        Ok(Start::Known)
    }

    pub fn close(&mut self) -> Result<(), Error> {
        self.flush()?;
        let Some((outer, purpose)) = self.open.pop() else { return Ok(()) };
        self.state = outer;
        match purpose {
            Purpose::Formatting => Ok(()),
            Purpose::Field => std::mem::take(&mut self.field).shown().map_or(Ok(()), |shown| self.write(&shown)),
            Purpose::Element(name) => {
                self.captures.last_mut().into_iter().for_each(|xml| xml.extend(["</", &name, ">"]));
                Ok(())
            }
            Purpose::Footnote | Purpose::Comment | Purpose::Margin | Purpose::TextBox => self.close_story(&purpose),
            _ => self.close_capture(&purpose),
        }
    }

    fn close_capture(&mut self, purpose: &Purpose) -> Result<(), Error> {
        let (Some(text), Some(story)) = (self.captures.pop(), self.stories.last_mut()) else { return Ok(()) };
        match purpose {
            Purpose::Title => self.title = bounds::title(&text),
            Purpose::Author => self.author = bounds::title(&text),
            Purpose::Instruction => self.field.instruction = text,
            Purpose::Choice => self.field.choices.extend(bounds::title(&text)),
            Purpose::Label => {
                let label: String = text.trim().chars().take(MAX_LABEL_CHARS).collect();
                let is_bullet = label.parse::<char>().is_ok_and(|sign| !sign.is_alphanumeric() || sign == 'o');
                story.label = Some(if is_bullet { bullet(label.chars().next()) } else { label });
            }
            _ => story.line.add_apart(&math::text(Xml::parse(text)?.root()), &mut self.budget)?,
        }
        Ok(())
    }

    fn close_story(&mut self, purpose: &Purpose) -> Result<(), Error> {
        let (Some(inner), Some(story)) = (self.stories.pop(), self.stories.last_mut()) else { return Ok(()) };
        let text = inner.finish(&mut self.budget)?.finish();
        self.budget.spend(size_of::<String>())?;
        match purpose {
            Purpose::Footnote => {
                let label = format!("[^{}]", self.footnotes.len() + 1);
                self.footnotes.push(format!("{label}: {}", text.replace("\n\n", " ")));
                story.line.add(&label, &Style::default(), &mut self.budget)?;
            }
            Purpose::Comment => story.asides.push(markdown::comment(self.author.take().as_deref(), &text)),
            Purpose::Margin => self.margins.push(text),
            _ => story.asides.push(text),
        }
        Ok(())
    }
}
