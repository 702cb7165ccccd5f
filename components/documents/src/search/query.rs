//! Reads what a person or a model types. No input is a syntax error, and none reaches FTS5 as syntax.

use super::stop_words;
use super::terms::{stem, stems_shorter_than};
use super::words::{self, Script};

/// A shorter word starts too many others for a guess to be useful: `cat`, "category".
const MIN_GUESSED_PREFIX: usize = 4;

/// Terms that must stand side by side. Most clauses have one.
#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    pub terms: Vec<String>,
    /// The last term is only the start of a word.
    pub prefix: bool,
}

/// A document matches if it has every required clause or, when there are none, any optional one.
#[derive(Debug, Default, PartialEq)]
pub struct Query {
    pub required: Vec<Clause>,
    pub optional: Vec<Clause>,
    /// How many telling words and phrases were typed. One may give several clauses.
    pub telling: usize,
    /// It asks for exact spellings alone: identifiers, prefixes or phrases.
    pub is_literal: bool,
    /// It has words such as "what" and "the", so it is not a list of alternatives.
    pub is_sentence: bool,
}

/// Words typed as one: `boiler`, `INV-204`, `isn't`, `北京`.
struct Unit<'a> {
    typed: &'a str,
    folded: Vec<String>,
    script: Script,
    starred: bool,
}

impl Query {
    pub fn parse(text: &str) -> Self {
        Self::read(text, false)
    }

    /// As [`Query::parse`], but takes each longer word for the start of one.
    pub fn parse_as_prefixes(text: &str) -> Self {
        Self::read(text, true)
    }

    fn read(text: &str, guess_prefixes: bool) -> Self {
        let mut query = Self::default();
        let sections: Vec<_> = text.split(['"', '“', '”', '„', '«', '»']).collect();
        let mut loose = Vec::new();
        let mut phrases = Vec::new();
        for (index, section) in sections.iter().enumerate() {
            // A quote that is never closed is only punctuation.
            if index % 2 == 1 && index + 1 < sections.len() {
                phrases.extend(quoted(section));
            } else {
                loose.extend(units(section));
            }
        }
        let alternatives = loose.iter().any(|unit| unit.typed == "OR");
        *(if alternatives { &mut query.optional } else { &mut query.required }) = phrases;

        let shouted = !text.chars().any(char::is_lowercase);
        if !query.is_empty() || !loose.iter().all(|unit| unit.is_filler(shouted)) {
            query.is_sentence = !alternatives && loose.iter().any(|unit| unit.is_filler(shouted));
            loose.retain(|unit| !unit.is_filler(shouted));
        }
        query.telling = query.required.len() + query.optional.len() + loose.len();
        query.is_literal = loose.iter().all(|unit| unit.starred || unit.is_identifier());
        for unit in &loose {
            for clause in unit.clauses(loose.len() == 1, guess_prefixes) {
                if !query.optional.contains(&clause) {
                    query.optional.push(clause);
                }
            }
        }
        query
    }

    pub fn is_empty(&self) -> bool {
        self.required.is_empty() && self.optional.is_empty()
    }

    pub fn clauses(&self) -> impl Iterator<Item = &Clause> {
        self.required.iter().chain(&self.optional)
    }

    /// What a document must match, in FTS5's language.
    pub fn required_expression(&self) -> Option<String> {
        (!self.required.is_empty()).then(|| join(&self.required, " AND "))
    }

    /// The query in FTS5's language.
    pub fn expression(&self) -> String {
        let (all, any) = (join(&self.required, " AND "), join(&self.optional, " OR "));
        match self.required.first() {
            None => any,
            Some(_) if any.is_empty() => all,
            // Repeating a required clause lets the optional ones rank without excluding anything.
            Some(first) => format!("{all} AND ({} OR {any})", first.quote()),
        }
    }
}

pub fn join<'a>(clauses: impl IntoIterator<Item = &'a Clause>, operator: &str) -> String {
    clauses.into_iter().map(Clause::quote).collect::<Vec<_>>().join(operator)
}

impl Clause {
    /// Whether a text is unlikely to have it by chance, as it could a single word or a year.
    pub fn is_distinctive(&self) -> bool {
        let is_code = |term: &String| term.contains(is_digit) && (term.len() > 4 || !term.chars().all(is_digit));
        self.terms.len() > 1 || self.terms.iter().any(is_code)
    }

    fn exact(folded: &[String]) -> Self {
        Self { terms: folded.iter().map(|word| stem(word)).collect(), prefix: false }
    }

    fn ending_in(before: &[String], last: String, prefix: bool) -> Self {
        let mut terms = Self::exact(before).terms;
        terms.push(last);
        Self { terms, prefix }
    }

    fn quote(&self) -> String {
        format!("\"{}\"{}", self.terms.join(" "), if self.prefix { "*" } else { "" })
    }
}

fn quoted(section: &str) -> Option<Clause> {
    let folded: Vec<_> = words::split(section).map(|word| fold(&section[word.bytes])).collect();
    let (last, before) = folded.split_last()?;
    if !section.trim_end().ends_with('*') {
        return Some(Clause::exact(&folded));
    }
    // One clause must cover every completion, so keep only what all their stems share.
    let mut shared = last.clone();
    for stem in stems_shorter_than(last) {
        shared.truncate(shared.bytes().zip(stem.bytes()).take_while(|(a, b)| a == b).count());
    }
    Some(Clause::ending_in(before, shared, true))
}

fn fold(word: &str) -> String {
    let mut folded = String::new();
    words::fold(word, &mut folded);
    folded
}

fn units(text: &str) -> Vec<Unit<'_>> {
    let mut units: Vec<Unit> = Vec::new();
    let (mut start, mut end) = (0, 0);
    for word in words::split(text) {
        let (gap, folded) = (&text[end..word.bytes.start], fold(&text[word.bytes.clone()]));
        end = word.bytes.end;
        let starred = text[end..].starts_with('*');
        match units.last_mut().filter(|unit| unit.script == word.script && unit.continues(gap, &folded)) {
            Some(unit) => {
                unit.folded.push(folded);
                (unit.typed, unit.starred) = (&text[start..end], starred);
            }
            None => {
                start = word.bytes.start;
                units.push(Unit { typed: &text[start..end], folded: vec![folded], script: word.script, starred });
            }
        }
    }
    for unit in units.iter_mut().filter(|unit| ["'s", "’s", "'S", "’S"].iter().any(|end| unit.typed.ends_with(end)))
    {
        unit.folded.truncate((unit.folded.len() - 1).max(1));
    }
    units
}

impl Unit<'_> {
    fn continues(&self, gap: &str, next: &str) -> bool {
        match self.script {
            Script::Spaced if gap == "," => {
                self.typed.ends_with(is_digit) && next.len() == 3 && next.chars().all(is_digit)
            }
            Script::Spaced => !gap.contains("..") && gap.chars().all(|sign| "-‐‑–_./\\:@&+=#'’ʼ".contains(sign)),
            Script::Cjk | Script::Unspaced => gap.is_empty(),
            Script::Emoji => false,
        }
    }

    fn is_identifier(&self) -> bool {
        self.typed.contains(|sign| is_digit(sign) || "_.:@\\".contains(sign))
    }

    fn is_filler(&self, shouted: bool) -> bool {
        let capitals = self.typed.len() > 1 && self.typed.bytes().all(|byte| byte.is_ascii_uppercase());
        let acronym = capitals && !shouted && !matches!(self.typed, "AND" | "OR" | "NOT");
        let first = stop_words::contains(&self.folded[0]);
        let contraction = self.folded.len() == 2 && self.typed.contains(['\'', '’']) && self.folded[1].len() <= 2;
        first && !acronym && !self.starred && (self.folded.len() == 1 || contraction)
    }

    fn clauses(&self, alone: bool, guess_prefix: bool) -> Vec<Clause> {
        // Word boundaries are unknown in these scripts, so match overlapping runs about a word long.
        let run = match self.script {
            Script::Cjk => 2,
            Script::Unspaced => 3,
            Script::Spaced | Script::Emoji => return self.spaced_clauses(alone, guess_prefix),
        };
        self.folded.windows(run.min(self.folded.len())).map(Clause::exact).collect()
    }

    fn spaced_clauses(&self, alone: bool, guess_prefix: bool) -> Vec<Clause> {
        let (last, before) = self.folded.split_last().expect("a unit has a word");
        let guessed = guess_prefix && last.chars().count() >= MIN_GUESSED_PREFIX && !last.contains(is_digit);
        if self.starred || guessed {
            let shorter = stems_shorter_than(last).into_iter().map(|stem| Clause::ending_in(before, stem, false));
            return shorter.chain([Clause::ending_in(before, last.clone(), true)]).collect();
        }
        let mut clauses = vec![Clause::exact(&self.folded)];
        if before.is_empty() {
            clauses.extend(in_thousands(last));
            return clauses;
        }
        // `e-mail` finds "email" and `1,000` finds "1000", but `3.5` must not find "35".
        let splits_digits =
            self.folded.windows(2).any(|pair| pair[0].ends_with(is_digit) && pair[1].starts_with(is_digit));
        if !splits_digits || self.typed.chars().all(|sign| is_digit(sign) || sign == ',') {
            clauses.push(Clause::exact(&[self.folded.concat()]));
        }
        // Someone who types only `INV-204` does not want every other invoice.
        if !(alone && self.is_identifier()) {
            let telling = |part: &&String| part.len() > 1 && !part.chars().all(is_digit) && !stop_words::contains(part);
            clauses.extend(self.folded.iter().filter(telling).map(|part| Clause::exact(std::slice::from_ref(part))));
        }
        clauses
    }
}

/// `12000` as the index holds "12,000".
fn in_thousands(word: &str) -> Option<Clause> {
    let is_large = word.len() > 3 && word.chars().all(is_digit) && !word.starts_with('0');
    let groups = word.as_bytes().rchunks(3).rev().map(|group| String::from_utf8_lossy(group).into_owned());
    is_large.then(|| Clause { terms: groups.collect(), prefix: false })
}

fn is_digit(sign: char) -> bool {
    sign.is_ascii_digit()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn expression(text: &str) -> String {
        Query::parse(text).expression().replace('"', "'")
    }

    #[test]
    fn a_question_keeps_only_its_telling_words() {
        assert_eq!(expression("When isn't the boiler's service due?"), "'boiler' OR 'servic' OR 'due'");
        assert_eq!(expression("the IT budget"), "'it' OR 'budget'");
        assert_eq!(expression("the who"), "'the' OR 'who'");
    }

    #[test]
    fn an_identifier_alone_is_matched_whole() {
        assert_eq!(expression("INV-204"), "'inv 204' OR 'inv204'");
        assert_eq!(expression("12000"), "'12000' OR '12 000'");
        assert_eq!(expression("10.0.0.1"), "'10 0 0 1'");
        assert_eq!(expression("isn't"), "'isn t' OR 'isnt'");
        assert_eq!(expression("l'école"), "'l ecol' OR 'lecol' OR 'ecol'");
    }

    #[test]
    fn quoted_phrases_are_required_unless_joined_by_or() {
        assert_eq!(expression("“state of the art”"), "'state of the art'");
        assert_eq!(expression(r#""red fox" den"#), "'red fox' AND ('red fox' OR 'den')");
        assert_eq!(expression(r#""red fox" OR "grey wolf""#), "'red fox' OR 'grey wolf'");
        assert_eq!(expression(r#""plan"#), "'plan'");
    }

    #[test]
    fn a_star_marks_a_prefix_that_is_not_stemmed() {
        assert_eq!(expression("photosynth*"), "'photosynth'*");
        assert_eq!(expression("configurat*"), "'configur' OR 'configurat'*");
        assert_eq!(expression(r#""new configurat*""#), "'new configur'*");
    }

    #[test]
    fn only_longer_words_are_guessed_to_be_prefixes() {
        assert_eq!(
            Query::parse_as_prefixes("cat photosynth note1").expression(),
            r#""cat" OR "photosynth"* OR "note1""#
        );
    }

    #[test]
    fn cjk_is_matched_in_overlapping_pairs() {
        assert_eq!(expression("在北京 猫"), "'在 北' OR '北 京' OR '猫'");
    }

    #[test]
    fn punctuation_alone_is_an_empty_query() {
        assert!(["???", "", "\"\"", "* - ( )"].iter().all(|text| Query::parse(text).is_empty()));
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn no_input_puts_syntax_into_a_term(text in r#"(["*()^:',. \x00-]|OR|NEAR|ing|c\+\+|[a1é北ก⑴ﷺͺ＂🎉]|\pM|\PC){0,12}"#) {
            for query in [Query::parse(&text), Query::parse_as_prefixes(&text)] {
                let terms = query.clauses().flat_map(|clause| &clause.terms);
                let plain = |sign: char| !sign.is_ascii() || sign.is_ascii_alphanumeric() || "+#".contains(sign);
                prop_assert!(terms.flat_map(|term| term.chars()).all(plain));
            }
        }
    }
}
