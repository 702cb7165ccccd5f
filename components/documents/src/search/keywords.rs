//! Finds the passages and the documents that have a query's words.

use std::collections::{HashMap, HashSet};

use toolcrib_sdk::Result;

use super::query::{Clause, Query, join};
use crate::store::{Scope, Scored, Store, document_of};

/// Passages that are ranked further, for each result that is wanted.
const PASSAGES_PER_RESULT: u32 = 20;

/// Up to this many passages, every one that has any of the words is scored. Each takes a microsecond or two.
const MAX_EXHAUSTIVE: u64 = 20_000;
/// In a larger store, a query's rare words are those that are together in at most this many passages.
const MAX_RARE: u64 = 3_000;
/// A word in more than this share (1/8) of the passages adds little to a score.
const COMMON_SHARE: u64 = 8;
/// Each costs a pass over the lists of all commoner words.
const MAX_PAIRINGS: usize = 3;

#[derive(Default)]
pub struct Matches {
    pub passages: Vec<Scored>,
    /// A document as a whole can have words that no one of its passages has together.
    pub documents: Vec<Scored>,
}

/// `scope` holds the query's required phrases.
pub fn find(store: &Store, query: &Query, scope: &Scope, limit: u32) -> Result<Matches> {
    if query.is_empty() {
        return Ok(Matches::default());
    }
    let (expression, wanted) = (query.expression(), limit.max(5) * PASSAGES_PER_RESULT);
    if !store.has_index() {
        return Ok(Matches { passages: Vec::new(), documents: store.best_documents(&expression, scope, limit)? });
    }
    let mut passages = without_common_words(store, query, scope, wanted)?;
    if documents_of(&passages).len() < limit as usize {
        passages = store.best_passages(&join(query.clauses(), " OR "), scope, wanted)?;
    }
    let numbers = Vec::from_iter(documents_of(&passages));
    let mut documents = store.score_documents(&expression, &numbers)?;
    // A few long documents may have filled the list, and a phrase may run from one passage into the next.
    let may_have_missed = passages.len() == wanted as usize || query.clauses().any(|clause| clause.terms.len() > 1);
    if (numbers.len() < limit as usize && may_have_missed) || store.unindexed_count()? > 0 {
        documents.extend(store.best_documents(&expression, scope, limit)?);
    }
    Ok(Matches { passages, documents })
}

fn documents_of(passages: &[Scored]) -> HashSet<i64> {
    passages.iter().map(|(number, _)| document_of(*number)).collect()
}

/// The best of the passages that have a rare word or several others, which spares scoring the many that have one
/// common word. Their scores count all of the words. None if scoring everything is quick.
fn without_common_words(store: &Store, query: &Query, scope: &Scope, wanted: u32) -> Result<Vec<Scored>> {
    let total = if query.clauses().nth(1).is_some() { store.passage_count()? } else { 0 };
    if total <= MAX_EXHAUSTIVE {
        return Ok(Vec::new());
    }
    let common = MAX_RARE.max(total / COMMON_SHARE) + 1;
    let count = |clause| Ok((store.count_passages(&join([clause], ""), common)?, clause));
    let mut counted: Vec<(u64, &Clause)> = query.clauses().map(count).collect::<Result<_>>()?;
    counted.sort_by_key(|(count, _)| *count);
    let any = |clauses: &[(u64, &Clause)]| format!("({})", join(clauses.iter().map(|(_, clause)| *clause), " OR "));
    let mut sum = 0;
    let is_rare = |(count, _): &&(u64, &Clause)| {
        sum += count;
        sum <= MAX_RARE
    };
    let (rare, others) = counted.split_at(counted.iter().take_while(is_rare).count());
    if others.is_empty() {
        return Ok(Vec::new());
    }

    // A passage may match several expressions. The one that names all of its words gives the highest score.
    let mut scores = HashMap::<i64, f64>::new();
    let mut score = |expression: String| -> Result<usize> {
        for (number, score) in store.best_passages(&expression, scope, wanted)? {
            scores.entry(number).and_modify(|best| *best = best.max(score)).or_insert(score);
        }
        Ok(scores.len())
    };
    let mut found = 0;
    if rare.iter().any(|(count, _)| *count > 0) {
        score(any(rare))?;
        found = score(format!("{} AND {}", any(rare), any(others)))?;
    }
    for (place, (count, _)) in others[..others.len() - 1].iter().enumerate().take(MAX_PAIRINGS) {
        if *count < common || found < wanted as usize {
            found = score(format!("{} AND {}", any(&others[place..=place]), any(&others[place + 1..])))?;
        }
    }
    let mut best = Vec::from_iter(scores);
    best.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    best.truncate(wanted as usize);
    Ok(best)
}
