//! How every reader writes what it finds, so that the same thing looks the same in each format.
//!
//! Bold and italics are left out: they cost tokens and split phrases.

mod inline;
pub mod table;

pub use inline::{Inline, Script, Style, bracketed};

/// A box that is ticked or empty.
pub fn checkbox(is_ticked: bool) -> char {
    if is_ticked { '☒' } else { '☐' }
}

/// A reviewer's comment.
pub fn comment(author: Option<&str>, text: &str) -> String {
    let author = author.filter(|name| !name.is_empty()).map(|name| format!(" by {name}")).unwrap_or_default();
    format!("[Comment{author}: {}]", text.split_whitespace().collect::<Vec<_>>().join(" "))
}
