//! GET requests for the components that use the web.
//!
//! The host checks each request's origin and address, but follows no redirects and decompresses
//! nothing. Both happen here, so every hop passes that check and every body is bounded by its real size.

mod body;
mod redirects;

use std::time::{Duration, Instant};

pub use body::Body;
use redirects::Trail;
use toolcrib_sdk::{context, http};
pub use url::Url;

/// What the `USER_AGENT` setting replaces. GitHub and Wikipedia refuse a request that has none.
const USER_AGENT: &str = concat!("toolcrib/", env!("CARGO_PKG_VERSION"));

/// Why there is no response, or no whole body.
#[derive(Debug, PartialEq)]
pub enum Error {
    /// The host refused this origin.
    Denied(String),
    /// The server took longer than it was given.
    TimedOut,
    /// The body is over this many bytes once decompressed.
    TooLarge(usize),
    /// Anything else, in words.
    Failed(String),
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Denied(origin) => write!(formatter, "access to {origin} is denied"),
            Self::TimedOut => write!(formatter, "timed out waiting for the server"),
            Self::TooLarge(limit) => write!(formatter, "the response is too large (over {} MiB)", limit >> 20),
            Self::Failed(reason) => formatter.write_str(reason),
        }
    }
}

impl std::error::Error for Error {}

/// A response without its body.
pub struct Head {
    /// Where the redirects ended.
    pub url: Url,
    pub status: u16,
    /// With lower-case names.
    pub headers: Vec<(String, String)>,
}

impl Head {
    /// Every value of a header, by its lower-case name.
    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.headers.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.trim())
    }

    /// The first value of a header, by its lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// `Retry-After` as advice, such as "retry in 30 seconds".
    pub fn retry_advice(&self) -> Option<String> {
        let value = self.header("retry-after")?;
        Some(match value.parse::<u64>() {
            Ok(seconds) => format!("retry in {seconds} seconds"),
            Err(_) => format!("retry after {}", excerpt(value, 40)),
        })
    }
}

/// Sends a GET and follows its redirects. The body too must arrive within `patience`.
pub fn get(url: Url, headers: &[(&str, &str)], patience: Duration) -> Result<(Head, Body), Error> {
    get_if(url, headers, patience, |_| Ok(()))
}

/// As [`get`], but `admit` may refuse the URL, and each that a redirect leads to, before it is requested.
pub fn get_if(
    mut url: Url,
    headers: &[(&str, &str)],
    patience: Duration,
    mut admit: impl FnMut(&Url) -> Result<(), Error>,
) -> Result<(Head, Body), Error> {
    let deadline = Instant::now() + patience;
    let agent = user_agent();
    let mut trail = Trail::default();
    loop {
        check(&url).map_err(Error::Failed)?;
        admit(&url)?;
        let left = deadline.checked_duration_since(Instant::now()).ok_or(Error::TimedOut)?;
        let mut request = http::get(url.as_str())
            .timeout(left)
            .header("user-agent", &agent)
            .header("accept-encoding", body::ENCODINGS);
        let cookies = trail.cookies(&url);
        for (name, value) in headers.iter().copied().chain(cookies.as_deref().map(|cookies| ("cookie", cookies))) {
            request = request.header(name, value);
        }
        let mut response = request.send().map_err(|error| match error {
            http::Error::Denied => Error::Denied(url.origin().ascii_serialization()),
            http::Error::TimedOut => Error::TimedOut,
            http::Error::Failed(reason) => Error::Failed(reason),
        })?;
        let head = Head { url, status: response.status, headers: std::mem::take(&mut response.headers) };
        match trail.follow(&head).map_err(Error::Failed)? {
            Some(next) => url = next,
            None => return Body::new(&head, response, deadline).map(|body| (head, body)),
        }
    }
}

/// The `User-Agent` header of every request.
pub fn user_agent() -> String {
    setting("USER_AGENT").unwrap_or_else(|| USER_AGENT.into())
}

/// Refuses a URL that cannot be requested, saying why.
pub fn check(url: &Url) -> Result<(), String> {
    if !matches!(url.scheme(), "http" | "https") {
        return Err(format!("only http and https URLs are supported, not {}", excerpt(url.scheme(), 40)));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("a URL with a user name or password is not supported".into());
    }
    Ok(())
}

/// The time that this call can spend waiting, keeping a tenth of it to use the answer or report its absence.
pub fn time_to_wait() -> Duration {
    context::time_left().mul_f64(0.9)
}

/// A setting from the operator, unless it is blank.
pub fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// `path` and `query` below a base URL, which may have a path of its own and may end in a slash.
pub fn below(base: &str, path: &str, query: &[(&str, &str)]) -> Result<Url, Error> {
    let mut url = Url::parse(base).map_err(|error| Error::Failed(format!("its base URL is not valid: {error}")))?;
    url.set_path(&format!("{}{path}", url.path().trim_end_matches('/')));
    if !query.is_empty() {
        url.query_pairs_mut().extend_pairs(query);
    }
    Ok(url)
}

/// A server's words on one line, with an ellipsis if they run past `max_chars`.
pub fn excerpt(text: &str, max_chars: usize) -> String {
    let words =
        text.split(|letter: char| letter.is_whitespace() || letter.is_control()).filter(|word| !word.is_empty());
    let mut letters = words.flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1);
    let mut line: String = letters.by_ref().take(max_chars).collect();
    line.extend(letters.next().map(|_| '…'));
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    pub fn head(url: &str, status: u16, headers: &[(&str, &str)]) -> Head {
        let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        Head { url: url.parse().unwrap(), status, headers }
    }

    #[test]
    fn a_base_url_keeps_its_own_path() {
        for base in ["https://a.test/api/v3", "https://a.test/api/v3/"] {
            assert_eq!(below(base, "/x", &[("q", "a&é")]).unwrap().as_str(), "https://a.test/api/v3/x?q=a%26%C3%A9");
        }
    }

    #[test]
    fn an_excerpt_shows_that_it_was_cut() {
        assert_eq!(excerpt(" €\n\x1b €", 3), "€ €");
        assert_eq!(excerpt("€€€€", 3), "€€€…");
    }
}
