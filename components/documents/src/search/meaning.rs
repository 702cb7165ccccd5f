//! Finds the passages whose vectors are nearest to a query's.

use std::cmp::Reverse;
use std::collections::HashMap;

use toolcrib_sdk::Result;

use super::vector::Probe;
use crate::bindings::embeddings::{self, Model, Purpose};
use crate::store::{Scope, Store, document_of};

/// How many of the best estimates are kept from the scan.
const SHORTLIST: usize = 1_000;
/// So many of those get their true cosine, and then as many again from other documents, lest one book fill the list.
const RESCORED: usize = 150;
const RESCORED_PER_OTHER_DOCUMENT: usize = 2;

pub struct Meaning {
    probe: Probe,
    model: Model,
}

impl Meaning {
    /// `None` if the model cannot read the query's script.
    pub fn of(query: &str, model: Model) -> Result<Option<Self>, String> {
        let letters = || query.chars().filter(|sign| sign.is_alphabetic());
        let is_latin = |letter: &char| matches!(u32::from(*letter), ..0x250 | 0x1E00..0x1F00);
        if !model.multilingual && letters().filter(is_latin).count() * 2 <= letters().count() {
            return Ok(None);
        }
        let vector = embeddings::embed(&model.id, &[query.into()], Purpose::Query)?.pop();
        Ok(vector.map(|vector| Self { probe: Probe::new(vector, &model.centre), model }))
    }

    /// Whether the store's vectors are this model's.
    pub fn fits(&self, store: &Store) -> Result<bool> {
        Ok(store.has_index() && store.model()?.as_ref() == Some(&self.model.id))
    }

    /// The passages that are likely to be nearest.
    pub(super) fn candidates(&self, store: &Store, scope: &Scope) -> Result<Vec<i64>> {
        let allowed = store.documents_in(scope)?;
        let (mut best, mut least) = (Vec::new(), i32::MIN);
        store.scan_signs(self.probe.sign_bytes(), |passage, signs| {
            let estimate = self.probe.estimate(signs);
            if estimate > least && allowed.as_ref().is_none_or(|allowed| allowed.contains(&document_of(passage))) {
                best.push((Reverse(estimate), passage));
                if best.len() == 2 * SHORTLIST {
                    least = best.select_nth_unstable(SHORTLIST).1.0.0;
                    best.truncate(SHORTLIST);
                }
            }
        })?;
        best.sort_unstable();
        let mut counts = HashMap::<_, usize>::new();
        let is_wanted = |(rank, passage): &(usize, i64)| {
            let count = counts.entry(document_of(*passage)).or_default();
            *count += 1;
            *rank < RESCORED || *count <= RESCORED_PER_OTHER_DOCUMENT
        };
        let ranked = best.into_iter().map(|(_, passage)| passage).enumerate();
        Ok(ranked.filter(is_wanted).map(|(_, passage)| passage).take(2 * RESCORED).collect())
    }

    /// For each passage that has a vector, its cosine on a scale where 0 is usual for an unrelated text, and 1 for an
    /// answer.
    pub(super) fn closeness(&self, store: &Store, passages: &[i64]) -> Result<Vec<(i64, f64)>> {
        let Model { unrelated, related, .. } = self.model;
        let scale = |cosine: f32| f64::from((cosine - unrelated) / (related - unrelated));
        Ok(store.vectors(passages)?.into_iter().map(|(it, vector)| (it, scale(self.probe.cosine(&vector)))).collect())
    }
}
