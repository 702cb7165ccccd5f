//! Joins positioned glyphs into words, lines and paragraphs. A PDF need not store any of the three.

use hayro_font::kurbo::{Point, Vec2};
use unicode_normalization::UnicodeNormalization;

// Distances, in font sizes.
/// Kerning stays under a tenth, and the tightest word space is about a fifth.
const WORD_GAP: f64 = 0.14;
/// Letter spacing up to this is style. Some writers use more of it in place of a space.
const MAX_TRACKING: f64 = 0.2;
/// Superscripts rise by less than this.
const LINE_GAP: f64 = 0.6;
/// Lines of one paragraph are at most about one and a half apart.
const PARAGRAPH_GAP: f64 = 1.7;

/// Where a glyph is on the page.
#[derive(Clone, Copy)]
pub struct Place {
    pub start: Point,
    pub end: Point,
    /// The way that the text runs, of length one.
    pub direction: Vec2,
    pub size: f64,
    /// The letter spacing in force.
    pub tracking: f64,
}

#[derive(Default)]
pub struct Layout {
    text: String,
    /// The glyphs of the current line, with how far along it each one is.
    line: Vec<(f64, char)>,
    previous: Option<Place>,
    /// Text that stands for the coming glyphs; empty once the first of them has taken it.
    replacement: Option<String>,
}

impl Layout {
    pub fn size(&self) -> usize {
        self.text.len() + self.line.len() * size_of::<(f64, char)>()
    }

    pub fn finish(self) -> String {
        let text = self.text.trim();
        if text.is_ascii() { text.into() } else { text.nfc().collect() }
    }

    pub fn replace_with(&mut self, text: Option<String>) {
        self.replacement = text;
    }

    pub fn glyph(&mut self, text: &str, place: Place) {
        let replacement = self.replacement.as_mut().map(std::mem::take);
        let text = replacement.as_deref().unwrap_or(text);
        let position = place.start.to_vec2().dot(place.direction);
        if let Some(previous) = self.previous.replace(place).filter(|_| !text.is_empty()) {
            let size = place.size.max(previous.size);
            let step = place.start - previous.end;
            let (along, across) = (step.dot(previous.direction), step.cross(previous.direction).abs());
            let tracking = previous.tracking.clamp(0.0, MAX_TRACKING * size);
            if across > PARAGRAPH_GAP * size || place.direction.dot(previous.direction) < 0.5 {
                self.end_paragraph();
                self.previous = Some(place);
            } else if across > LINE_GAP * size {
                self.end_line(text.starts_with(char::is_lowercase));
            } else if self.merges(text, &previous, &place) {
                return;
            } else if along - tracking > WORD_GAP * size || (previous.start - place.end).dot(place.direction) > size {
                self.push(position, ' ');
            }
        }
        for letter in text.chars() {
            match letter {
                // Ligatures and presentation forms would not match a search for their letters.
                '\u{FB00}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}' | '\u{2F00}'..='\u{2FDF}' => {
                    letter.nfkc().for_each(|letter| self.push(position, letter));
                }
                // The bullets of Word's symbol fonts.
                '\u{F0B7}' | '\u{F0A7}' => self.push(position, '•'),
                _ if letter.is_whitespace() => self.push(position, ' '),
                _ if letter.is_control() => {}
                _ => self.push(position, letter),
            }
        }
    }

    /// Handles a glyph drawn over the one before: TeX's accents, and bold made by printing twice.
    fn merges(&mut self, text: &str, previous: &Place, place: &Place) -> bool {
        let width = (previous.end - previous.start).hypot();
        let apart =
            (place.start.midpoint(place.end) - previous.start.midpoint(previous.end)).dot(place.direction).abs();
        let (Some(&(position, last)), Ok(letter)) = (self.line.last(), text.parse::<char>()) else { return false };
        if apart >= width * 0.4 {
            return false;
        }
        match (combining(last), combining(letter)) {
            (Some(accent), None) if letter.is_alphabetic() => {
                self.line.pop();
                self.line.extend([(position, if letter == 'ı' { 'i' } else { letter }), (position, accent)]);
            }
            (None, Some(accent)) if last.is_alphabetic() => self.line.push((position, accent)),
            _ => return letter == last && apart < width * 0.2,
        }
        true
    }

    fn push(&mut self, position: f64, letter: char) {
        if letter != ' ' || self.line.last().is_some_and(|(_, last)| *last != ' ') {
            self.line.push((position, letter));
        }
    }

    /// `word_may_continue` says that the next line starts with a small letter.
    fn end_line(&mut self, word_may_continue: bool) {
        restore_reading_order(&mut self.line);
        let line: String = self.line.drain(..).map(|(_, letter)| letter).collect();
        let line = line.trim();
        match line.strip_suffix(['-', '\u{AD}', '\u{2010}']) {
            Some(stem) if word_may_continue && stem.ends_with(char::is_lowercase) => self.text.push_str(stem),
            _ if line.is_empty() => {}
            _ => self.text.extend([line, "\n"]),
        }
    }

    pub fn end_paragraph(&mut self) {
        self.end_line(false);
        self.previous = None;
        if !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }
}

fn combining(accent: char) -> Option<char> {
    const SPACING: &str = "`´ˆ˜¯˘˙¨˚˝ˇ¸˛";
    const COMBINING: &str =
        "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30A}\u{30B}\u{30C}\u{327}\u{328}";
    SPACING.chars().zip(COMBINING.chars()).find(|(spacing, _)| *spacing == accent).map(|(_, mark)| mark)
}

/// Hebrew and Arabic are mostly drawn from left to right, which is backwards.
fn restore_reading_order(line: &mut [(f64, char)]) {
    let is_backwards = |letter: char| matches!(letter, '\u{590}'..='\u{8FF}') && !letter.is_numeric();
    let is_forwards = |letter: char| letter.is_alphanumeric() && !is_backwards(letter);
    let mut positions = line.iter().filter(|(_, letter)| is_backwards(*letter)).map(|(position, _)| *position);
    if !positions.next().zip(positions.next_back()).is_some_and(|(first, last)| first < last) {
        return;
    }
    let count = |test: &dyn Fn(char) -> bool| line.iter().filter(|(_, letter)| test(*letter)).count();
    if count(&is_backwards) >= count(&is_forwards) {
        reverse_glyphs(line);
        reverse_runs(line, is_forwards, is_backwards);
    } else {
        reverse_runs(line, is_backwards, is_forwards);
    }
}

/// Reverses each stretch that starts and ends with a `member` and holds no `outsider`.
fn reverse_runs(line: &mut [(f64, char)], member: impl Fn(char) -> bool, outsider: impl Fn(char) -> bool) {
    for run in line.split_mut(|(_, letter)| outsider(*letter)) {
        let is_member = |(_, letter): &(f64, char)| member(*letter);
        if let (Some(first), Some(last)) = (run.iter().position(is_member), run.iter().rposition(is_member)) {
            reverse_glyphs(&mut run[first..=last]);
        }
    }
}

/// The letters of one ligature share a position, and are in reading order already.
fn reverse_glyphs(run: &mut [(f64, char)]) {
    run.reverse();
    run.chunk_by_mut(|one, next| one.0 == next.0).for_each(<[_]>::reverse);
}
