//! `search_github_repos`: a user's public repositories, most stars first.

mod listing;
mod refusal;
mod repository;
mod username;

use toolcrib_sdk::{Result, component, context, data, fail, tool};

use repository::Repository;

const API_URL: &str = "https://api.github.com";
const DEFAULT_LIMIT: usize = 5;

#[data]
struct Repositories {
    /// The matches with the most stars.
    repositories: Vec<Repository>,
    /// How many repositories matched, before `limit`.
    matched: usize,
    /// How many of the user's repositories were looked at.
    searched: usize,
    /// True if the user has more repositories than were looked at.
    truncated: bool,
    /// What was left out, or why nothing matched.
    note: Option<String>,
}

/// Lists the public GitHub repositories of one user or organisation, most stars first, optionally filtered by name or
/// description. Use web_search if you do not know the owner, and fetch_url_text to read a repository's page.
#[tool(title = "Search a user's GitHub repositories", read_only, open_world)]
fn search_github_repos(
    /// The login of the user or organisation, such as "rust-lang".
    #[schemars(length(min = 1, max = 100))]
    username: String,
    /// Words that must all occur in the name or description, in any case. Leave out to list all.
    #[schemars(length(max = 256))]
    query: Option<String>,
    /// The most repositories to return. Default 5.
    #[schemars(range(min = 1, max = 20))]
    limit: Option<usize>,
) -> Result<Repositories> {
    let login = username::parse(&username)?;
    let base = toolcrib_web::setting("GITHUB_API_URL").unwrap_or_else(|| API_URL.into());
    let listing = listing::read(&base, login)?;
    let searched = listing.repositories.len();
    let cut =
        listing.cut.map(|reason| format!("Only the first {searched} repositories of {login} were searched: {reason}."));
    // A program would not read the note, and would take the ranking for complete.
    if let Some(cut) = cut.as_ref().filter(|_| context::is_nested()) {
        fail!("{cut}");
    }

    let mut repositories = repository::rank(listing.repositories, &query.unwrap_or_default());
    let matched = repositories.len();
    repositories.truncate(limit.unwrap_or(DEFAULT_LIMIT));
    let summary = match repositories.len() {
        _ if searched == 0 => Some(format!("{login} has no public repositories.")),
        0 => Some(format!("None of the {searched} repositories searched matches. Try fewer words, or no `query`.")),
        shown if shown < matched => {
            Some(format!("These are the top {shown} of {matched}. Raise `limit` or narrow `query`."))
        }
        _ => None,
    };
    let truncated = cut.is_some();
    let note = cut.into_iter().chain(summary).reduce(|cut, summary| format!("{cut} {summary}"));
    Ok(Repositories { repositories, matched, searched, truncated, note })
}

component! {
    tools: [search_github_repos],
    grants: {
        "net": [API_URL],
        "settings": {
            "GITHUB_API_URL": { "description": "The base URL of the API, for GitHub Enterprise or a mirror", "endpoint": true },
            "USER_AGENT": { "description": "The User-Agent header that GitHub sees" },
        },
        "secrets": [{
            "origin": API_URL,
            "originSetting": "GITHUB_API_URL",
            "header": "Authorization",
            "value": "Bearer ${GITHUB_TOKEN}",
            "optional": true,
            "description": "Raises GitHub's limit from 60 to 5,000 requests an hour; it needs no scopes",
        }],
    },
}
