//! Merges the evidence of keywords and of meaning into a list of documents, each with its best passages.

use std::collections::BTreeMap;

use toolcrib_sdk::Result;

use super::keywords::{self, Matches};
use super::meaning::Meaning;
use super::query::Query;
use crate::store::{Scope, Store, document_of};

/// Less close than this, a passage is not found by meaning alone.
pub const MIN_CLOSENESS: f64 = 0.55;
/// Meaning's share in the order of documents, and in that of one document's passages, which all share its subject's words.
const MEANING_IN_DOCUMENTS: f64 = 0.5;
const MEANING_IN_PASSAGES: f64 = 0.7;
/// The best of many passages owes some of its score to chance.
const PASSAGE_DISCOUNT: f64 = 0.8;
/// Each kind of score is scaled from that of the document at this rank, 0, to that of the best, 1.
const SCALE_DEPTH: usize = 20;
/// A passage is left out if it scores less than this share of its document's best.
const MIN_SHARE_OF_BEST: f64 = 0.5;

pub struct Ranked {
    pub document: i64,
    pub score: f64,
    /// The best first. Empty if only the document as a whole matched.
    pub passages: Vec<i64>,
    /// That of its closest passage, unless its best passages have no vectors.
    pub closeness: Option<f64>,
}

#[derive(Clone, Copy, Default)]
struct Evidence {
    bm25: f64,
    closeness: Option<f64>,
}

#[derive(Default)]
struct Candidate {
    bm25: f64,
    passages: BTreeMap<i64, Evidence>,
}

impl Candidate {
    /// A document scores as a whole or as its best passage, without which long ones would always lose.
    fn evidence(&self) -> Evidence {
        let best = self.passages.values().map(|passage| passage.bm25).fold(0.0, f64::max);
        let is_embedded = self.passages.values().all(|passage| passage.closeness.is_some());
        let closeness = self.passages.values().filter_map(|passage| passage.closeness).reduce(f64::max);
        let closeness = closeness.filter(|closeness| is_embedded || *closeness >= MIN_CLOSENESS);
        Evidence { bm25: self.bm25.max(best * PASSAGE_DISCOUNT), closeness }
    }

    fn best_passages(&self) -> Vec<i64> {
        let top = |score: fn(&Evidence) -> f64| self.passages.values().map(score).fold(f64::MIN_POSITIVE, f64::max);
        let bm25 = Scale { low: 0.0, high: top(|passage| passage.bm25) };
        let closeness = Scale { low: 0.0, high: top(|passage| passage.closeness.unwrap_or(0.0)) };
        let blended =
            |(number, passage): (&i64, &Evidence)| (*number, passage.blend(&bm25, &closeness, MEANING_IN_PASSAGES));
        let mut scored: Vec<_> = self.passages.iter().filter(|(_, passage)| passage.is_match()).map(blended).collect();
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        let least = scored.first().map_or(0.0, |(_, best)| best.min(best * MIN_SHARE_OF_BEST));
        scored.into_iter().filter(|(_, score)| *score >= least).map(|(number, _)| number).collect()
    }
}

impl Evidence {
    fn is_match(&self) -> bool {
        self.bm25 > 0.0 || self.closeness.is_some_and(|closeness| closeness >= MIN_CLOSENESS)
    }

    /// A text that waits for its vector is judged by its words alone, so that a new note is not at a disadvantage.
    fn blend(&self, bm25: &Scale, closeness: &Scale, meaning: f64) -> f64 {
        let words = bm25.apply(self.bm25);
        self.closeness.map_or(words, |it| (1.0 - meaning) * words + meaning * closeness.apply(it))
    }
}

struct Scale {
    low: f64,
    high: f64,
}

impl Scale {
    fn of(scores: impl Iterator<Item = f64>) -> Self {
        let mut scores: Vec<_> = scores.collect();
        scores.sort_by(|a, b| b.total_cmp(a));
        let high = scores.first().copied().unwrap_or(0.0).max(f64::MIN_POSITIVE);
        // Where all score alike, the gaps between them mean little and must not be magnified.
        Self { low: scores.get(SCALE_DEPTH).map_or(0.0, |low| low.min(0.8 * high)), high }
    }

    /// Below `low` it falls slowly towards 0, which keeps the order.
    fn apply(&self, score: f64) -> f64 {
        const TAIL: f64 = 0.05;
        (1.0 - TAIL) * ((score - self.low) / (self.high - self.low)).max(0.0) + TAIL * (score / self.high).max(0.0)
    }
}

pub fn rank(store: &Store, query: &Query, meaning: Option<&Meaning>, scope: &Scope, limit: u32) -> Result<Vec<Ranked>> {
    let scope = Scope { phrases: query.required_expression(), ..scope.clone() };
    let Matches { passages, documents } = keywords::find(store, query, &scope, limit)?;
    let mut candidates = BTreeMap::<i64, Candidate>::new();
    for (number, bm25) in documents {
        candidates.entry(number).or_default().bm25 = bm25;
    }
    for (number, bm25) in &passages {
        candidates.entry(document_of(*number)).or_default().passages.entry(*number).or_default().bm25 = *bm25;
    }
    if let Some(meaning) = meaning {
        let mut numbers = meaning.candidates(store, &scope)?;
        numbers.extend(passages.iter().map(|(number, _)| number));
        numbers.sort_unstable();
        numbers.dedup();
        for (number, closeness) in meaning.closeness(store, &numbers)? {
            let document = candidates.entry(document_of(number)).or_default();
            document.passages.entry(number).or_default().closeness = Some(closeness);
        }
    }

    let all: Vec<_> = candidates.iter().map(|(number, candidate)| (*number, candidate.evidence())).collect();
    let bm25 = Scale::of(all.iter().map(|(_, evidence)| evidence.bm25));
    let closeness = Scale::of(all.iter().filter_map(|(_, evidence)| evidence.closeness));
    let ranked = |(document, evidence): (i64, Evidence)| Ranked {
        document,
        score: evidence.blend(&bm25, &closeness, MEANING_IN_DOCUMENTS),
        passages: Vec::new(),
        closeness: evidence.closeness,
    };
    let mut ranked: Vec<_> = all.into_iter().filter(|(_, evidence)| evidence.is_match()).map(ranked).collect();
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.document.cmp(&a.document)));
    ranked.truncate(limit as usize);
    ranked.iter_mut().for_each(|result| result.passages = candidates[&result.document].best_passages());
    Ok(ranked)
}
