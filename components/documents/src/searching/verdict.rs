//! Judges whether a search found anything. Some passage is always nearest, and most questions share a word with one.

use super::results::Hit;
use crate::search::query::Query;
use crate::search::ranking::MIN_CLOSENESS;
use crate::search::snippet::Finder;

/// From here a passage is taken to be about the question, whichever words it has.
const SURE_CLOSENESS: f64 = 0.8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Nothing,
    /// Only by taking words for prefixes.
    Guessed,
    Weak,
    Good,
}

impl Verdict {
    /// That of the most convincing result.
    pub fn of(query: &Query, hits: &[Hit]) -> Self {
        let (mut finder, mut best) = (Finder::new(query), Self::Nothing);
        for hit in hits {
            for texts in hit.shown.indexed_texts() {
                let matched = finder.matched(texts);
                let is_exact = query.is_literal || matched.iter().any(|clause| clause.is_distinctive());
                best = best.max(match hit.closeness {
                    _ if is_exact || matched.len() >= query.telling => return Self::Good,
                    None if matched.len() * 2 > query.telling => return Self::Good,
                    Some(SURE_CLOSENESS..) => return Self::Good,
                    // A list of words asks for any of them, and a question for its answer.
                    Some(..MIN_CLOSENESS) if query.is_sentence && query.required.is_empty() => Self::Nothing,
                    _ => Self::Weak,
                });
            }
        }
        best
    }

    pub fn note(self) -> &'static str {
        match self {
            Self::Nothing => {
                "No stored document matches. Try other words, or say that nothing was found; do not make up an answer."
            }
            Self::Guessed => {
                "No document has these exact words; these have words that start with them. Answer from them if they \
                 fit, and otherwise say that nothing was found."
            }
            Self::Weak => {
                "No stored document matches well, and these may be about something else. Answer from them only if they \
                 hold the answer, and otherwise say that nothing was found."
            }
            Self::Good => {
                "Answer from these results and name the documents that you used, with page or heading. Where they \
                 disagree, compare `updated_at`. If a passage is not enough, read on with get_document. If they do not \
                 hold the answer, say so."
            }
        }
    }
}
