//! Searches a page's text. Positions count characters, as `start` does.

use toolcrib_sdk::{Result, fail};

use crate::piece::Piece;

/// Shown on each side of a match.
const CONTEXT_CHARS: usize = 100;

/// One character for each of the text's, so that positions carry over.
fn folded(text: &str) -> String {
    let fold = |letter: char| match letter {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        'ς' => 'σ',
        _ if letter.is_whitespace() => ' ',
        _ => letter.to_lowercase().next().unwrap_or(letter),
    };
    text.chars().map(fold).collect()
}

/// Where `wanted` is, in any case, and across the ends of lines.
pub fn positions(text: &str, wanted: &str) -> Vec<usize> {
    let (text, mut bytes, mut chars) = (folded(text), 0, 0);
    let position = |(offset, _)| {
        (chars, bytes) = (chars + text[bytes..offset].chars().count(), offset);
        chars
    };
    text.match_indices(&folded(wanted.trim())).map(position).collect()
}

/// An excerpt around each match from `start` on, as many as fit in `max_chars`.
pub fn matches(text: &str, wanted: &str, start: usize, max_chars: usize) -> Result<Piece> {
    if wanted.trim().is_empty() {
        fail!("`find` is blank. Give it a word or a phrase, or leave it out.");
    }
    let (found, length) = (positions(text, wanted), wanted.trim().chars().count());
    let (mut letters, mut taken) = (text.chars(), 0);
    let (mut excerpts, mut size, mut next_start) = (Vec::new(), 0_usize, None);
    for position in found.iter().filter(|position| **position >= start) {
        if position + length <= taken {
            continue;
        }
        let (from, to) = (position.saturating_sub(CONTEXT_CHARS).max(taken), position + length + CONTEXT_CHARS);
        let words: String = letters.by_ref().skip(from - taken).take(to - from).collect();
        let excerpt = format!("[start={from}] {}", words.replace('\n', " "));
        (taken, size) = (to, size + excerpt.chars().count() + 2);
        if size > max_chars {
            next_start = Some(*position);
            break;
        }
        excerpts.push(excerpt);
    }
    let more = next_start.map(|next| format!(" For more matches, call again with start={next}.")).unwrap_or_default();
    let note = match found.len() {
        0 => "The text has no match.".into(),
        count => format!("Matches: {count}. To read at one, pass its start without `find`.{more}"),
    };
    Ok(Piece { text: excerpts.join("\n\n"), total: text.chars().count(), next_start, note: Some(note) })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn paging_shows_every_match_at_a_true_position(gaps in prop::collection::vec("[İ€a ]{0,300}", 1..12)) {
            let text: String = gaps.iter().enumerate().map(|(index, gap)| format!("{gap}TIDE<{index}>")).collect();
            let (mut seen, mut next) = (Vec::new(), Some(0));
            while let Some(start) = next {
                let piece = matches(&text, "tide", start, 500).unwrap();
                prop_assert!(piece.text.chars().count() <= 500);
                for excerpt in piece.text.split("\n\n") {
                    let (from, words) = excerpt.strip_prefix("[start=").unwrap().split_once("] ").unwrap();
                    let from: usize = from.parse().unwrap();
                    prop_assert!(text.chars().skip(from).collect::<String>().starts_with(words));
                    seen.push(from..from + words.chars().count());
                }
                next = piece.next_start;
            }
            let found = positions(&text, "tide");
            prop_assert_eq!(found.len(), gaps.len());
            prop_assert!(found.iter().all(|position| seen.iter().any(|range| range.contains(position))));
        }
    }
}
