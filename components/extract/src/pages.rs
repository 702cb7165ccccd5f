//! Ranges of pages, as a print dialog takes them.

use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::Error;

/// A note names this many ranges of pages, and counts the rest.
const MAX_NAMED_RANGES: usize = 20;

/// Pages, slides, chapters or sheets by number, from 1. It parses from text such as `3`, `2-5`, `7-` or `1,4-6`.
#[derive(Clone, Debug, PartialEq)]
pub struct Pages(Vec<RangeInclusive<usize>>);

impl FromStr for Pages {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let range = |part: &str| {
            let (first, last) = part.split_once(['-', '–']).unwrap_or((part, part));
            let first = first.trim().parse().ok().filter(|first| *first > 0)?;
            let last = if last.trim().is_empty() { usize::MAX } else { last.trim().parse().ok()? };
            (first <= last).then_some(first..=last)
        };
        let ranges = text.split(',').map(range).collect::<Option<_>>();
        ranges.map(Self).ok_or_else(|| Error::Pages("`pages` counts from 1 and looks like 3, 2-5, 7- or 1,4-6".into()))
    }
}

impl Pages {
    /// The numbers that `wanted` selects of `count` pages, in order; all of them if it is none.
    /// A range may end past the last page, but not start there.
    pub fn select(wanted: Option<&Self>, count: usize) -> Result<Vec<usize>, Error> {
        let Some(Self(ranges)) = wanted else { return Ok((1..=count).collect()) };
        if let Some(range) = ranges.iter().find(|range| *range.start() > count) {
            return Err(Error::Pages(format!("there is no page {}: the last is {count}", range.start())));
        }
        Ok((1..=count).filter(|number| ranges.iter().any(|range| range.contains(number))).collect())
    }
}

/// Ascending numbers in words, such as `page 2` or `pages 2-4, 7`.
pub fn describe(unit: &str, numbers: &[usize]) -> String {
    let runs: Vec<_> = numbers.chunk_by(|one, next| one + 1 == *next).collect();
    let name = |run: &&[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let named = runs.iter().take(MAX_NAMED_RANGES).map(name).collect::<Vec<_>>().join(", ");
    match runs.iter().skip(MAX_NAMED_RANGES).map(|run| run.len()).sum() {
        0 if numbers.len() == 1 => format!("{unit} {named}"),
        0 => format!("{unit}s {named}"),
        more => format!("{unit}s {named} and {more} more"),
    }
}
