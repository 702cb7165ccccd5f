//! Cuts text into pieces that join to the original. Positions count characters, not bytes.

use toolcrib_sdk::{Result, fail};

#[derive(Debug)]
pub struct Piece<'a> {
    pub text: &'a str,
    pub total: usize,
    start: usize,
    end: usize,
}

impl<'a> Piece<'a> {
    pub fn cut(whole: &'a str, start: usize, max_chars: usize) -> Result<Self> {
        let total = whole.chars().count();
        if start > total {
            fail!("`start` is {start}, past the end of the text, which has {total} characters. Use a smaller `start`.");
        }
        let offset = |text: &str, chars| text.char_indices().nth(chars).map_or(text.len(), |(offset, _)| offset);
        let rest = &whole[offset(whole, start)..];
        Ok(Self {
            text: &rest[..offset(rest, max_chars)],
            total,
            start,
            end: start.saturating_add(max_chars).min(total),
        })
    }

    pub fn next_start(&self) -> Option<usize> {
        (self.end < self.total).then_some(self.end)
    }

    pub fn note(&self) -> Option<String> {
        let Self { start, end, total, .. } = self;
        if *total == 0 {
            return Some("The page has no text. It may need JavaScript, which this tool does not run.".into());
        }
        self.next_start()
            .map(|_| format!("Characters {start} to {end} of {total}. For more, call again with start={end}."))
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
                next = piece.next_start();
                let length = piece.text.chars().count();
                prop_assert!(length == size || (next.is_none() && length < size));
                joined += piece.text;
            }
            prop_assert_eq!(joined, whole);
        }
    }
}
