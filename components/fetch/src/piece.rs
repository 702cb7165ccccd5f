//! Cuts text into pieces that join to the original. Positions count characters, not bytes.

use toolcrib_sdk::{Result, fail};

#[derive(Debug)]
pub struct Piece {
    pub text: String,
    /// The length of the whole text.
    pub total: usize,
    pub next_start: Option<usize>,
    /// How to continue.
    pub note: Option<String>,
}

impl Piece {
    pub fn cut(whole: &str, start: usize, max_chars: usize) -> Result<Self> {
        let total = whole.chars().count();
        if start > total {
            fail!("`start` is {start}, past the end of the text, which has {total} characters. Use a smaller `start`.");
        }
        let next_start = Some(start.saturating_add(max_chars)).filter(|end| *end < total);
        let note = next_start
            .map(|end| format!("Characters {start} to {end} of {total}. For more, call again with start={end}."));
        Ok(Self { text: whole.chars().skip(start).take(max_chars).collect(), total, next_start, note })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Piece;

    #[test]
    fn a_start_past_the_end_names_the_length() {
        assert!(Piece::cut("€€", 3, 500).unwrap_err().message().contains("has 2 characters"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn pieces_of_any_size_join_to_the_original(whole in "[aé€😀\n]{0,60}", size in 1usize..20) {
            let (mut joined, mut next) = (String::new(), Some(0));
            while let Some(start) = next {
                let piece = Piece::cut(&whole, start, size).unwrap();
                next = piece.next_start;
                let length = piece.text.chars().count();
                prop_assert!(length == size || (next.is_none() && length < size));
                joined += &piece.text;
            }
            prop_assert_eq!(joined, whole);
        }
    }
}
