//! A line of text, with marks for the styles that change its meaning.

use std::rc::Rc;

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
    pub link: Option<Rc<str>>,
}

impl Style {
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
}

impl Inline {
    pub fn push(&mut self, text: &str, style: &Style) {
        match self.pieces.last_mut() {
            _ if text.is_empty() => {}
            Some((last, piece)) if last == style => piece.push_str(text),
            _ => {
                self.pieces.push((style.clone(), text.into()));
            }
        }
    }

    /// The line as Markdown, with no white space at its ends.
    pub fn finish(self) -> String {
        let mut line = String::new();
        for linked in self.pieces.chunk_by(|one, next| one.0.link == next.0.link) {
            let mut label = String::new();
            for struck in linked.chunk_by(|one, next| one.0.is_struck == next.0.is_struck) {
                let mut words = String::new();
                for (index, (style, text)) in struck.iter().enumerate() {
                    let following = struck.get(index + 1).filter(|(next, _)| next.script == Script::Normal);
                    let next = following.and_then(|(_, next)| next.chars().next());
                    let next = next.filter(|_| !text.ends_with(char::is_whitespace));
                    wrap(&mut words, text, |core| style.script.mark(core, next));
                }
                wrap(
                    &mut label,
                    &words,
                    |core| if struck[0].0.is_struck { format!("~~{core}~~") } else { core.into() },
                );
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
