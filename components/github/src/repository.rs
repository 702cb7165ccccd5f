//! A repository as GitHub sends it and as the tool returns it, and their ranking.

use std::cmp::Reverse;

use serde::Deserialize;
use toolcrib_sdk::data;
use toolcrib_web::excerpt;

/// GitHub allows 350 today, but some older repositories have pages of it.
const MAX_DESCRIPTION_CHARS: usize = 1000;

/// The fields used of GitHub's eighty or so.
#[derive(Deserialize)]
pub struct Listed {
    pub name: String,
    pub private: Option<bool>,
    html_url: Option<String>,
    description: Option<String>,
    stargazers_count: Option<u64>,
    language: Option<String>,
    fork: Option<bool>,
    archived: Option<bool>,
    pushed_at: Option<String>,
}

#[data]
pub struct Repository {
    /// Its name, without the owner.
    name: String,
    /// Empty if it has none.
    description: String,
    /// How many people have starred it.
    stars: u64,
    /// Its page on GitHub.
    url: String,
    /// Its main language, if GitHub knows one.
    language: Option<String>,
    /// Whether it is a fork of another repository.
    fork: bool,
    /// Whether its owner has made it read-only.
    archived: bool,
    /// When it was last pushed to, in ISO 8601.
    pushed_at: Option<String>,
}

/// The repositories that hold every word of `query`, by stars and then by name.
pub fn rank(mut listed: Vec<Listed>, query: &str) -> Vec<Repository> {
    let query = query.to_lowercase();
    listed.retain(|entry| {
        let text = format!("{} {}", entry.name, entry.description.as_deref().unwrap_or_default()).to_lowercase();
        query.split_whitespace().all(|word| text.contains(word.trim_matches('"')))
    });
    listed.sort_by_cached_key(|entry| (Reverse(entry.stargazers_count.unwrap_or(0)), entry.name.to_lowercase()));
    listed.into_iter().map(Repository::from).collect()
}

impl From<Listed> for Repository {
    fn from(entry: Listed) -> Self {
        Self {
            name: entry.name,
            description: excerpt(&entry.description.unwrap_or_default(), MAX_DESCRIPTION_CHARS),
            stars: entry.stargazers_count.unwrap_or(0),
            url: entry.html_url.unwrap_or_default(),
            language: entry.language,
            fork: entry.fork.unwrap_or(false),
            archived: entry.archived.unwrap_or(false),
            pushed_at: entry.pushed_at,
        }
    }
}
