//! English words that say nothing about a question's subject.
//!
//! They are indexed, so that phrases stay exact, but left out of queries: they would match
//! nearly every document, and take most of the time.

/// Words that are often a subject, such as "may" and "will", are absent on purpose.
const STOP_WORDS: &str = "a about am an and any are aren as at be been being but by can could couldn did didn do \
    does doesn don for from had hadn has hasn have haven he her him his how i if in into is isn it its ll me my no \
    not of on or our re she should shouldn so some such than that the their them then there these they this those \
    to us ve was wasn we were weren what when where which who whom whose why with would wouldn you your";

pub fn contains(folded: &str) -> bool {
    STOP_WORDS.as_bytes().split(|byte| *byte == b' ').any(|word| word == folded.as_bytes())
}
