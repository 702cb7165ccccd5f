//! Reads a user's repositories page by page. The API cannot sort them by stars, so it takes them all.

use std::collections::HashSet;
use std::time::SystemTime;

use toolcrib_sdk::{Result, context, fail, serde_json};
use toolcrib_web::{Head, Url, below};

use crate::refusal;
use crate::repository::Listed;

/// A sixth of the hourly allowance without a token.
const MAX_PAGES: usize = 10;
/// A full page is about 600 KB.
const MAX_PAGE_BYTES: usize = 8 << 20;
const HEADERS: &[(&str, &str)] = &[("accept", "application/vnd.github+json"), ("x-github-api-version", "2022-11-28")];

pub struct Listing {
    pub repositories: Vec<Listed>,
    /// Why the list stops before its end, if it does.
    pub cut: Option<String>,
}

pub fn read(base: &str, login: &str) -> Result<Listing> {
    let parameters = [("per_page", "100"), ("type", "owner"), ("sort", "pushed")];
    let first = below(base, &format!("/users/{login}/repos"), &parameters);
    let mut url = first.map_err(|error| format!("GitHub could not be reached: {error}."))?;
    let origin = url.origin();
    let (mut repositories, mut names) = (Vec::new(), HashSet::new());
    for number in 1..=MAX_PAGES {
        let (entries, next) = match page(url, login) {
            Ok(page) => page,
            Err(reason) if number == 1 => fail!("{reason}."),
            Err(reason) => return Ok(Listing { repositories, cut: Some(reason) }),
        };
        // A push between two requests moves a repository from one page to the next.
        let fresh = entries.into_iter().filter(|entry| entry.private != Some(true) && names.insert(entry.name.clone()));
        repositories.extend(fresh);
        context::progress(number as u64, None, &format!("Read {} repositories", repositories.len()));
        url = match next {
            None => return Ok(Listing { repositories, cut: None }),
            Some(next) if next.origin() == origin => next,
            Some(_) => return Ok(Listing { repositories, cut: Some("the next page is on another server".into()) }),
        };
    }
    Ok(Listing { repositories, cut: Some(format!("there are more than the limit of {MAX_PAGES} pages")) })
}

fn page(url: Url, login: &str) -> Result<(Vec<Listed>, Option<Url>), String> {
    let response = toolcrib_web::get(url, HEADERS, toolcrib_web::time_to_wait());
    let (head, body) = response.map_err(|error| format!("GitHub could not be reached: {error}"))?;
    let body = body.whole(MAX_PAGE_BYTES);
    if !head.is_success() {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        return Err(refusal::explain(&head, &body.unwrap_or_default(), login, now));
    }
    let body = body.map_err(|error| format!("GitHub's reply could not be read: {error}"))?;
    let entries = serde_json::from_slice(&body);
    let entries =
        entries.map_err(|_| "GitHub's reply was not a list of repositories; check GITHUB_API_URL if it is set")?;
    Ok((entries, next_link(&head)))
}

/// The `Link` header's next page. Its path differs from the first page's, so it cannot be built by hand.
fn next_link(head: &Head) -> Option<Url> {
    // Splitting at `<` and not at commas, which a URL may hold.
    let links = head.all("link").flat_map(|header| header.split('<')).filter_map(|link| link.split_once('>'));
    let is_next = |parameter: &str| {
        let (key, relations) = parameter.split_once('=').unwrap_or_default();
        key.trim() == "rel" && relations.split(['"', ' ', ',']).any(|relation| relation == "next")
    };
    links
        .filter(|(_, parameters)| parameters.split(';').any(is_next))
        .find_map(|(target, _)| head.url.join(target).ok())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn the_next_link_is_found_among_others_in_any_order(
            next in prop::option::of(r#"</n\?a=1,2>; ?rel=(next|"next"|"next last")"#), at in 0usize..3, per_header in 1usize..4,
        ) {
            let mut links = vec![r#"</first?rel=next>; rel="first""#, r#"</last>; title="next"; rel="last""#];
            links.splice(at..at, next.as_deref());
            let headers = links.chunks(per_header).map(|part| ("link".into(), part.join(", "))).collect();
            let head = Head { url: "https://a.test/x".parse().unwrap(), status: 200, headers };
            prop_assert_eq!(next_link(&head).map(String::from), next.map(|_| "https://a.test/n?a=1,2".into()));
        }
    }
}
