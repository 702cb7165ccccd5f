//! Writes Markdown in one pass. Breaks, bullets and opening marks wait for the next word,
//! so an element with no text leaves nothing behind.

/// Lists and quotes nested deeper are not indented further, which keeps the output linear in size.
const MAX_INDENTS: usize = 12;

struct Indent {
    /// What the first line starts with, until it is written.
    first: Option<String>,
    rest: String,
}

#[derive(PartialEq)]
enum Progress {
    Waiting,
    Open,
    Closed,
}

struct Mark {
    open: &'static str,
    close: String,
    progress: Progress,
}

#[derive(Default)]
pub struct Writer {
    text: String,
    indents: Vec<Indent>,
    marks: Vec<Mark>,
    /// Line ends owed before the next word: one for a new line, two for a new paragraph.
    breaks: usize,
    space: bool,
    /// Inside a heading or a table cell, where a break can only be a space.
    pub one_line: bool,
    /// Each id with the offset of its line. Those from `placed_anchors` on wait for the next word.
    anchors: Vec<(String, usize)>,
    placed_anchors: usize,
    line_start: usize,
}

impl Writer {
    pub fn size(&self) -> usize {
        self.text.len()
    }

    /// The text, and where each anchor is in it.
    pub fn finish(mut self) -> (String, Vec<(String, usize)>) {
        self.place_anchors();
        (self.text, self.anchors)
    }

    pub fn anchor(&mut self, id: &str) {
        self.anchors.push((id.into(), 0));
    }

    fn place_anchors(&mut self) {
        self.anchors[self.placed_anchors..].iter_mut().for_each(|(_, offset)| *offset = self.line_start);
        self.placed_anchors = self.anchors.len();
    }

    /// Makes the next word start after a space, if the text so far ends in a letter or a digit.
    pub fn keep_apart(&mut self) {
        self.space |= self.text.ends_with(char::is_alphanumeric);
    }

    /// Adds running text, with its white space collapsed.
    pub fn words(&mut self, text: &str) {
        for (index, word) in text.split(|letter: char| letter.is_ascii_whitespace() || letter == '\u{A0}').enumerate() {
            self.space |= index > 0;
            if word.contains(is_invisible) {
                self.verbatim(&word.replace(is_invisible, ""));
            } else {
                self.verbatim(word);
            }
        }
    }

    /// Adds text as it is.
    pub fn verbatim(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        if self.breaks > 0 || self.text.is_empty() {
            self.start_line();
        } else if self.space {
            self.text.push(' ');
        }
        (self.breaks, self.space) = (0, false);
        self.place_anchors();
        for mark in self.marks.iter_mut().filter(|mark| mark.progress == Progress::Waiting) {
            self.text.push_str(mark.open);
            mark.progress = Progress::Open;
        }
        self.text.push_str(text);
    }

    fn start_line(&mut self) {
        if !self.text.is_empty() {
            for _ in 1..self.breaks {
                let begun = self.indents.iter().take(MAX_INDENTS).filter(|indent| indent.first.is_none());
                self.text.push('\n');
                self.text.push_str(begun.map(|indent| &*indent.rest).collect::<String>().trim_end());
            }
            self.text.push('\n');
        }
        self.line_start = self.text.len();
        let innermost = self.indents.len().saturating_sub(1);
        for (level, indent) in self.indents.iter_mut().enumerate() {
            match indent.first.take() {
                Some(first) if level < MAX_INDENTS || level == innermost => self.text.push_str(&first),
                None if level < MAX_INDENTS => self.text.push_str(&indent.rest),
                _ => {}
            }
        }
    }

    /// Adds lines as they are, blank ones included, as a block of their own.
    pub fn block<'a>(&mut self, lines: impl IntoIterator<Item = &'a str>) {
        self.end_paragraph();
        let marks = std::mem::take(&mut self.marks);
        for line in lines {
            self.verbatim(line);
            if self.one_line { self.space = true } else { self.breaks += 1 }
        }
        self.marks = marks;
        self.breaks = self.breaks.min(2);
        self.end_paragraph();
    }

    pub fn end_line(&mut self) {
        self.owe(1);
    }

    pub fn end_paragraph(&mut self) {
        self.owe(2);
    }

    /// Two in a row end the paragraph.
    pub fn line_break(&mut self) {
        self.owe((self.breaks + 1).min(2));
    }

    fn owe(&mut self, breaks: usize) {
        if self.one_line {
            self.space = true;
            return;
        }
        // Markdown's marks cannot span blocks, so a link around several goes on the first.
        for mark in self.marks.iter_mut().rev().filter(|mark| mark.progress == Progress::Open) {
            self.text.push_str(&mark.close);
            mark.progress = Progress::Closed;
        }
        self.breaks = self.breaks.max(breaks);
    }

    pub fn indent(&mut self, first: String, rest: String) {
        let indent = if self.one_line { (None, String::new()) } else { (Some(first), rest) };
        self.indents.push(Indent { first: indent.0, rest: indent.1 });
    }

    pub fn outdent(&mut self) {
        self.indents.pop();
    }

    pub fn open_mark(&mut self, open: &'static str, close: String) {
        self.marks.push(Mark { open, close, progress: Progress::Waiting });
    }

    pub fn close_mark(&mut self) {
        if let Some(mark) = self.marks.pop().filter(|mark| mark.progress == Progress::Open) {
            self.text.push_str(&mark.close);
        }
    }
}

/// Soft hyphens and zero-width spaces split words for a search, and show nothing.
fn is_invisible(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{AD}' | '\u{200B}' | '\u{FEFF}')
}
