//! Turns text into index terms, questions into FTS5 queries, and hits into snippets.
//!
//! FTS5 only stores and ranks the terms. Its own tokenizers cannot split Chinese, and its
//! stemmer mangles prefixes (`analys*` would miss "analysis"), so the language lives here.

pub mod query;
pub mod snippet;
mod stop_words;
pub mod terms;
mod words;
