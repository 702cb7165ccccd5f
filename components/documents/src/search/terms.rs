//! The terms that the index holds: folded words, reduced to their English stems.
//!
//! Stored terms depend on this file and on `words`, so a change to what they produce needs
//! a new store version that indexes again.

use std::collections::HashMap;

use rust_stemmers::{Algorithm, Stemmer};

use super::words;

/// Enough for the working vocabulary of a large import, in about 10 MB.
const MAX_REMEMBERED_STEMS: usize = 100_000;

/// The stemmer leaves shorter words as they are.
const MIN_STEMMED_BYTES: usize = 3;

/// Remembers stems, because finding one costs far more than looking it up.
#[derive(Default)]
pub struct Analyzer {
    stems: HashMap<String, String>,
}

impl Analyzer {
    /// The terms of `text`, each followed by a space.
    pub fn terms(&mut self, text: &str) -> String {
        let (mut terms, mut folded) = (String::with_capacity(text.len()), String::new());
        for word in words::split(text) {
            words::fold(&text[word.bytes], &mut folded);
            self.push_stem(&folded, &mut terms);
            terms.push(' ');
        }
        terms
    }

    pub(super) fn push_stem(&mut self, folded: &str, terms: &mut String) {
        if !is_stemmed(folded) {
            terms.push_str(folded);
        } else if let Some(known) = self.stems.get(folded) {
            terms.push_str(known);
        } else {
            let found = stem(folded);
            terms.push_str(&found);
            if self.stems.len() < MAX_REMEMBERED_STEMS {
                self.stems.insert(folded.into(), found);
            }
        }
    }
}

pub(super) fn stem(folded: &str) -> String {
    if is_stemmed(folded) { Stemmer::create(Algorithm::English).stem(folded).into_owned() } else { folded.into() }
}

/// How every word with this term begins: the stemmer changes at most the last two letters that it keeps.
pub(super) fn opening(term: &str) -> &[u8] {
    &term.as_bytes()[..term.len().saturating_sub(2).max(1).min(term.len())]
}

fn is_stemmed(folded: &str) -> bool {
    folded.len() >= MIN_STEMMED_BYTES && folded.bytes().all(|byte| byte.is_ascii_lowercase())
}

/// The stems of words that start with `prefix` but lose some of it to the stemmer, as
/// "configuration" (`configur`) does with `configurat`.
pub(super) fn stems_shorter_than(prefix: &str) -> Vec<String> {
    const ENDINGS: &str = "able ably alism ality alize ally ance ancy ant ate ately ation ational ative ator bility \
        ability ibility ed edly ement ence ency ent ently er es ful fully fulness ible ic ical ically icate icity \
        ied ies ily iness ing ingly ion ism ity ities ive ively iveness ivity ization ize izer ly ment ness ous \
        ously ousness ated ating ized izing";
    let completed = ENDINGS.split(' ').flat_map(|ending| {
        let begun = (1..ending.len()).filter(|length| prefix.ends_with(&ending[..*length]));
        begun.map(|length| format!("{prefix}{}", &ending[length..]))
    });
    // The second restores a doubled consonant's ending: `runn` leads to "running".
    let words = [prefix.into(), format!("{prefix}ing")].into_iter().chain(completed);
    let mut stems: Vec<_> = words.map(|word| stem(&word)).filter(|stem| !stem.starts_with(prefix)).collect();
    stems.sort();
    stems.dedup();
    stems
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn forms_of_a_word_share_a_term() {
        let mut analyzer = Analyzer::default();
        assert_eq!(analyzer.terms("Serviced boilers, running"), analyzer.terms("service boiler runs"));
    }

    /// Stores hold these terms. If this fails, the store needs a new version.
    #[test]
    fn terms_are_those_of_store_version_1() {
        let terms = Analyzer::default().terms("Generously organized Cafés: INV-204, C++ 北京");
        assert_eq!(terms, "generous organ cafe inv 204 c++ 北 京 ");
    }

    #[test]
    fn every_prefix_of_a_word_leads_to_its_stem() {
        let words = "configuration analysis running happiness organizations studies generously connectivity \
            hopefulness nationalities dependencies management electrical operator probability";
        for word in words.split(' ') {
            let wanted = stem(word);
            for prefix in (1..=word.len()).map(|length| &word[..length]) {
                assert!(wanted.starts_with(prefix) || stems_shorter_than(prefix).contains(&wanted), "{prefix}: {word}");
            }
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn a_word_begins_with_the_opening_of_its_stem(
            word in "[a-z]{1,5}(y|ie|bility|ization|ational|ency|ousness|ator|logy|iveness|alize|at|bl)?(s|ed|ing|ly)?",
        ) {
            prop_assert!(word.as_bytes().starts_with(opening(&stem(&word))));
        }
    }
}
