//! Finds the passage of a document that best answers a query.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use super::query::{Clause, Query};
use super::terms::{Analyzer, opening};
use super::words;

/// A few sentences: often enough to answer from, and small when there are twenty.
const SNIPPET_CHARS: usize = 400;
/// How far before the first match to look for the start of its sentence.
const LEAD_CHARS: usize = 120;
/// Matches this close together fit in one snippet, whatever the lead.
const SPAN_BYTES: usize = SNIPPET_CHARS - LEAD_CHARS;

pub struct Snippet {
    pub text: String,
    /// In characters from the start of the document.
    pub start: usize,
}

pub struct Finder<'a> {
    clauses: Vec<&'a Clause>,
    /// Indexes into `clauses`: those that end in a whole term, by that term, and the rest.
    ending_in: HashMap<&'a str, Vec<usize>>,
    prefixes: Vec<usize>,
    /// How the words of the query's terms begin, by their first byte. No other word need be stemmed.
    openings: Vec<Vec<&'a [u8]>>,
    longest_clause: usize,
    analyzer: Analyzer,
}

impl<'a> Finder<'a> {
    pub fn new(query: &'a Query) -> Self {
        let clauses: Vec<_> = query.clauses().collect();
        let (mut ending_in, mut prefixes) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (index, clause) in clauses.iter().enumerate() {
            match clause.terms.last() {
                Some(last) if !clause.prefix => ending_in.entry(last.as_str()).or_default().push(index),
                _ => prefixes.push(index),
            }
        }
        let mut openings = vec![Vec::new(); 256];
        for opening in clauses.iter().flat_map(|clause| &clause.terms).map(|term| opening(term)) {
            openings[usize::from(opening.first().copied().unwrap_or(0))].push(opening);
        }
        let longest_clause = clauses.iter().map(|clause| clause.terms.len()).max().unwrap_or(0);
        Self { clauses, ending_in, prefixes, openings, longest_clause, analyzer: Analyzer::default() }
    }

    pub fn snippet(&mut self, content: &str) -> Snippet {
        let short = content.chars().nth(SNIPPET_CHARS).is_none();
        let start = if short { 0 } else { lead_in(content, self.best_match(content)) };
        let end = cut(content, start);
        let mut text = String::from(if start > 0 { "…" } else { "" });
        text.push_str(content[start..end].trim());
        text.push_str(if end < content.len() { "…" } else { "" });
        Snippet { text, start: content[..start].chars().count() }
    }

    /// The different clauses that these texts have.
    pub fn matched<'t>(&mut self, texts: impl IntoIterator<Item = &'t str>) -> Vec<&'a Clause> {
        let mut found = vec![false; self.clauses.len()];
        for text in texts {
            self.each_match(text, |clause, _| found[clause] = true);
        }
        self.clauses.iter().zip(found).filter_map(|(clause, found)| found.then_some(*clause)).collect()
    }

    /// Where the stretch with the most different clauses begins. Longer clauses count for
    /// more, since they tend to be rarer.
    pub fn best_match(&mut self, content: &str) -> usize {
        let weights: Vec<usize> =
            self.clauses.iter().map(|clause| clause.terms.iter().map(String::len).sum()).collect();
        let mut counts = vec![0_usize; weights.len()];
        let mut window = VecDeque::new();
        let (mut score, mut best_score, mut best) = (0, 0, 0);
        self.each_match(content, |clause, bytes| {
            score += if counts[clause] == 0 { weights[clause] } else { 0 };
            counts[clause] += 1;
            window.push_back((clause, bytes.start));
            while let Some(&(oldest, start)) = window.front()
                && window.len() > 1
                && (bytes.end - start > SPAN_BYTES || counts[oldest] > 1)
            {
                window.pop_front();
                counts[oldest] -= 1;
                score -= if counts[oldest] == 0 { weights[oldest] } else { 0 };
            }
            if score > best_score {
                (best_score, best) = (score, window.iter().map(|(_, start)| *start).min().unwrap_or(0));
            }
        });
        best
    }

    fn each_match(&mut self, content: &str, mut found: impl FnMut(usize, Range<usize>)) {
        let mut folded = String::new();
        // The latest neighbouring words that could be part of a clause, with where each starts.
        let mut recent: VecDeque<(usize, String)> = VecDeque::new();
        for word in words::split(content) {
            words::fold(&content[word.bytes.clone()], &mut folded);
            if !self.could_match(folded.as_bytes()) {
                recent.clear();
                continue;
            }
            let mut term = String::new();
            self.analyzer.push_stem(&folded, &mut term);
            let whole = self.ending_in.get(term.as_str()).into_iter().flatten();
            let begun = self.prefixes.iter().filter(|index| {
                self.clauses[**index].terms.last().is_some_and(|prefix| term.starts_with(prefix.as_str()))
            });
            for &index in whole.chain(begun) {
                let terms = &self.clauses[index].terms;
                let Some(first) = (recent.len() + 1).checked_sub(terms.len()) else { continue };
                if recent.range(first..).zip(terms).all(|((_, seen), wanted)| seen == wanted) {
                    found(index, recent.get(first).map_or(word.bytes.start, |(start, _)| *start)..word.bytes.end);
                }
            }
            recent.push_back((word.bytes.start, term));
            if recent.len() >= self.longest_clause {
                recent.pop_front();
            }
        }
    }

    fn could_match(&self, folded: &[u8]) -> bool {
        let openings = &self.openings[usize::from(folded.first().copied().unwrap_or(0))];
        openings.iter().any(|opening| folded.starts_with(opening))
    }
}

/// The start of the sentence that holds `position` or, if that is far back, of a word.
fn lead_in(content: &str, position: usize) -> usize {
    let Some((earliest, _)) = content[..position].char_indices().nth_back(LEAD_CHARS) else { return 0 };
    let lead = &content[earliest..position];
    let after = |mark: &str| lead.rfind(mark).map(|at| at + mark.len());
    let sentence = ["\n\n", ". ", ".\n", "! ", "? ", "。", "！", "？"].into_iter().filter_map(after).max();
    earliest + sentence.or_else(|| lead.find([' ', '\n']).map(|at| at + 1)).unwrap_or(0)
}

/// Where a snippet from `start` ends: between words, if that costs little.
fn cut(content: &str, start: usize) -> usize {
    const LONG_WORD_BYTES: usize = 30;
    let Some((length, _)) = content[start..].char_indices().nth(SNIPPET_CHARS) else { return content.len() };
    let space = content[start..start + length].rfind(char::is_whitespace);
    start + space.filter(|at| length - at < LONG_WORD_BYTES).unwrap_or(length)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn snippet(query: &str, content: &str) -> Snippet {
        Finder::new(&Query::parse(query)).snippet(content)
    }

    #[test]
    fn a_short_document_is_shown_whole() {
        assert_eq!(snippet("boiler", "Café first.\nThen the boiler.").text, "Café first.\nThen the boiler.");
    }

    #[test]
    fn the_sentence_with_the_most_query_words_is_chosen() {
        let filler = "Nothing to see here. ".repeat(40);
        let content = format!("A boiler, a boiler, a boiler. {filler}Our Boilers are serviced in March. {filler}");
        let found = snippet("boiler service", &content);
        assert!(found.text.starts_with("…Our Boilers are serviced in March."), "{}", found.text);
        assert!(content[found.start..].starts_with("Our Boilers"));
    }

    #[test]
    fn phrases_prefixes_and_cjk_are_located() {
        let filler = "京北 fox red. ".repeat(80);
        for (query, passage) in [("\"red fox\"", "red fox"), ("photosyn*", "Photosynthesis"), ("北京", "在北京开会")]
        {
            assert!(snippet(query, &format!("{filler}{passage}. {filler}")).text.contains(passage), "{query}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn any_text_yields_a_bounded_snippet_that_holds_the_match_and_starts_where_it_says(
            content in "([語é 🎉。x]|word|\\. |\n\n){0,400} needle ([語é 🎉。x]|word|\\. |\n\n){0,400}",
        ) {
            let found = snippet("needles", &content);
            prop_assert!(found.text.contains("needle") && found.text.chars().count() <= SNIPPET_CHARS + 2);
            let rest: String = content.chars().skip(found.start).collect();
            prop_assert!(rest.trim_start().starts_with(found.text.trim_matches('…')));
        }
    }
}
