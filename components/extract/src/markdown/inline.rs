//! A line of text, with marks for the styles that change its meaning.

use std::rc::Rc;

use crate::Error;
use crate::bounds::Budget;

/// A longer link is a tracker or inline data, and only its text is kept.
const MAX_LINK_BYTES: usize = 2048;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Script {
    #[default]
    Normal,
    Raised,
    Lowered,
}

impl Script {
    /// For text moved up by `percent` of its size. Less than a twentieth only adjusts a line.
    pub fn by_shift(percent: f64) -> Self {
        match percent {
            5.0.. => Self::Raised,
            ..=-5.0 => Self::Lowered,
            _ => Self::Normal,
        }
    }

    /// `text` with the mark that keeps it apart from its neighbours: `^6`, `_2`, `^(n+1)`. `next` follows it.
    pub fn mark(self, text: &str, next: Option<char>) -> String {
        let sign = match self {
            Self::Normal => return text.into(),
            // These read well without a mark.
            Self::Raised if matches!(text, "st" | "nd" | "rd" | "th" | "®" | "™" | "°") => return text.into(),
            Self::Raised => '^',
            Self::Lowered => '_',
        };
        let unsigned = text.strip_prefix(['-', '−', '+']).filter(|rest| !rest.is_empty()).unwrap_or(text);
        let runs_on = |next: char| next.is_numeric() || (next.is_alphabetic() && !text.ends_with(char::is_numeric));
        if is_one_term(unsigned) && !next.is_some_and(runs_on) {
            format!("{sign}{text}")
        } else {
            format!("{sign}({text})")
        }
    }
}

/// Whether raised text, the text after it and the lowered text after that are a fraction such as ¹/₂.
pub fn is_typed_fraction(raised: &str, between: &str, lowered: &str) -> bool {
    let is_number = |text: &str| text.trim().parse::<u32>().is_ok();
    matches!(between, "/" | "⁄") && is_number(raised) && is_number(lowered)
}

fn is_one_term(text: &str) -> bool {
    let is_enclosed = |open, close| {
        let inner = text.strip_prefix(open).and_then(|rest| rest.strip_suffix(close));
        inner.is_some_and(|inner| !inner.contains([open, close]))
    };
    text.chars().nth(1).is_none()
        || text.chars().all(|letter| letter.is_numeric() || letter == '.')
        || text.chars().all(char::is_alphabetic)
        || is_enclosed('(', ')')
        || is_enclosed('[', ']')
}

/// `text` as one term of a formula: in brackets, unless it is a single number or name.
pub fn bracketed(text: &str) -> String {
    let text = text.trim();
    if is_one_term(text) { text.into() } else { format!("({text})") }
}

#[derive(Clone, Default, PartialEq)]
pub struct Style {
    pub script: Script,
    pub is_struck: bool,
    /// White with nothing known to be behind it. It may still show, over a picture.
    pub is_white: bool,
    pub link: Option<Rc<str>>,
}

impl Style {
    /// The marks around text that no longer counts, or may not be seen.
    fn withdrawal(&self) -> (&'static str, &'static str) {
        match (self.is_struck, self.is_white) {
            (_, true) => ("[White text: ", "]"),
            (true, _) => ("~~", "~~"),
            _ => ("", ""),
        }
    }

    /// A link's target as Markdown can hold it. None if it is not somewhere that a reader can go.
    pub fn link_to(target: &str) -> Option<Rc<str>> {
        let target = target.trim();
        if target.is_empty() || target.starts_with('#') || target.len() > MAX_LINK_BYTES {
            return None;
        }
        let mut target = target.replace(['\n', '\r', '\t'], "").replace(' ', "%20");
        if target.matches('(').count() != target.matches(')').count() {
            target = target.replace('(', "%28").replace(')', "%29");
        }
        Some(target.into())
    }
}

/// Text in styles. Neighbours of the same style share one mark.
#[derive(Default)]
pub struct Inline {
    pieces: Vec<(Style, String)>,
    /// The next text must not run into the last.
    is_apart: bool,
}

impl Inline {
    pub fn add(&mut self, text: &str, style: &Style, budget: &mut Budget) -> Result<(), Error> {
        /// About what a piece takes beside its text.
        const PIECE_COST_BYTES: usize = 16;
        if text.is_empty() {
            return Ok(());
        }
        if std::mem::take(&mut self.is_apart)
            && let Some((_, last)) = self.pieces.last_mut()
            && last.ends_with(char::is_alphanumeric)
            && text.starts_with(char::is_alphanumeric)
        {
            last.push(' ');
        }
        match self.pieces.last_mut() {
            Some((last, piece)) if last == style => piece.push_str(text),
            _ => {
                budget.spend(PIECE_COST_BYTES + style.link.as_ref().map_or(0, |target| target.len()))?;
                self.pieces.push((style.clone(), text.into()));
            }
        }
        budget.spend(text.len())
    }

    /// Puts a space here if there would be a letter or a digit on both sides, as with 3 and the fraction 1/2.
    pub fn keep_apart(&mut self) {
        self.is_apart = true;
    }

    pub fn add_apart(&mut self, text: &str, budget: &mut Budget) -> Result<(), Error> {
        self.keep_apart();
        self.add(text, &Style::default(), budget)?;
        self.keep_apart();
        Ok(())
    }

    fn flatten_fractions(&mut self) {
        for at in 0..self.pieces.len() {
            if let (before, [(upper, above), (_, bar), (lower, below), ..]) = self.pieces.split_at_mut(at)
                && (upper.script, lower.script) == (Script::Raised, Script::Lowered)
                && is_typed_fraction(above, bar, below)
            {
                (upper.script, lower.script, *bar) = (Script::Normal, Script::Normal, "/".into());
                if before.last().is_some_and(|(_, text)| text.ends_with(char::is_alphanumeric)) {
                    *above = format!(" {}", above.trim());
                }
            }
        }
    }

    /// The line as Markdown, with no white space at its ends.
    pub fn finish(mut self) -> String {
        self.flatten_fractions();
        // A line that is moved as a whole has no neighbour to be kept apart from.
        if self.pieces.windows(2).all(|pair| pair[0].0.script == pair[1].0.script) {
            self.pieces.iter_mut().for_each(|(style, _)| style.script = Script::Normal);
        }
        let mut line = String::new();
        for linked in self.pieces.chunk_by(|one, next| one.0.link == next.0.link) {
            let mut label = String::new();
            for struck in linked.chunk_by(|one, next| one.0.withdrawal() == next.0.withdrawal()) {
                let mut words = String::new();
                for (index, (style, text)) in struck.iter().enumerate() {
                    let following = struck.get(index + 1).filter(|(next, _)| next.script == Script::Normal);
                    let next = following.and_then(|(_, next)| next.chars().next());
                    let next = next.filter(|_| !text.ends_with(char::is_whitespace));
                    wrap(&mut words, text, |core| style.script.mark(core, next));
                }
                let (open, close) = struck[0].0.withdrawal();
                wrap(&mut label, &words, |core| format!("{open}{core}{close}"));
            }
            wrap(&mut line, &label, |core| match &linked[0].0.link {
                // An address that is written out, or a line of one, needs no second copy.
                Some(target) if !(core.contains(['/', '.', '@']) && target.contains(core)) => {
                    format!("[{core}]({target})")
                }
                _ => core.into(),
            });
        }
        line.trim().into()
    }
}

/// Adds `text` with marks around it, and its white space outside them.
fn wrap(line: &mut String, text: &str, mark: impl FnOnce(&str) -> String) {
    let core = text.trim();
    if core.is_empty() {
        return line.push_str(text);
    }
    let start = text.len() - text.trim_start().len();
    line.extend([&text[..start], &mark(core), &text[start + core.len()..]]);
}
