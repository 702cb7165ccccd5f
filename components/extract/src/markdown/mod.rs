//! How every reader writes what it finds, so that the same thing looks the same in each format.
//!
//! Bold and italics are left out: they cost tokens and split phrases.

mod blocks;
mod formula;
mod grid;
mod inline;
mod numerals;
pub mod table;

pub use blocks::{Blocks, Role, distinct_margins};
pub use formula::Formula;
pub use grid::Grid;
pub use inline::{Inline, Script, Style, bracketed, is_typed_fraction};
pub use numerals::{Numerals, bullet};

/// A box that is ticked or empty.
pub fn checkbox(is_ticked: bool) -> char {
    if is_ticked { '☒' } else { '☐' }
}

/// A reviewer's comment.
pub fn comment(author: Option<&str>, text: &str) -> String {
    let author =
        author.map(str::trim).filter(|name| !name.is_empty()).map(|name| format!(" by {name}")).unwrap_or_default();
    format!("[Comment{author}: {}]", text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// `text` with each `[label](target)` cut down to its label.
pub fn without_link_targets(text: &str) -> String {
    let mut pieces = text.split("](");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    // Where the next link's label may start.
    let mut start = 0;
    for piece in pieces {
        let closes = |depth: &mut usize, letter, (open, close)| {
            *depth = *depth + usize::from(letter == open) - usize::from(letter == close);
            *depth == 0
        };
        let (mut round, mut square) = (1, 1);
        let end = piece.find(|letter| closes(&mut round, letter, ('(', ')'))).filter(|end| piece[..*end].contains(':'));
        match (plain[start..].rfind(|letter| closes(&mut square, letter, (']', '['))), end) {
            (Some(label), Some(end)) if !piece[..end].contains(' ') => {
                plain.remove(start + label);
                start = plain.len();
                plain.push_str(&piece[end + 1..]);
            }
            _ => {
                start = plain.len();
                plain.extend(["](", piece]);
            }
        }
    }
    plain
}
