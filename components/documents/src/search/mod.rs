//! Turns text into index terms, ranks passages by keywords and by meaning, and makes snippets.
//!
//! FTS5 only stores and ranks the terms. Its own tokenizers cannot split Chinese, and its
//! stemmer mangles prefixes (`analys*` would miss "analysis"), so the language lives here.

mod keywords;
mod meaning;
pub mod query;
pub mod ranking;
pub mod snippet;
mod stop_words;
pub mod terms;
pub mod vector;
mod words;

pub use self::meaning::Meaning;
