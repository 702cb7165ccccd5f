//! Puts GitHub's error responses into words.

use toolcrib_sdk::{Value, serde_json};
use toolcrib_web::{Head, excerpt};

/// The hourly allowance without a token.
const ANONYMOUS_LIMIT: u64 = 60;

/// A sentence without its full stop. `now` is in seconds since 1970.
pub fn explain(head: &Head, body: &[u8], login: &str, now: u64) -> String {
    let reply: Value = serde_json::from_slice(body).unwrap_or_default();
    let message = excerpt(reply["message"].as_str().unwrap_or_default(), 200);
    let number = |name| head.header(name).and_then(|value| value.parse::<u64>().ok());
    let is_throttled =
        head.status == 429 || head.retry_advice().is_some() || message.to_lowercase().contains("rate limit");
    match head.status {
        404 => format!("GitHub user or organisation {login:?} was not found. Check the spelling of `username`"),
        401 => "GitHub rejected the credentials (HTTP 401). The operator must set a valid GITHUB_TOKEN, or remove it"
            .into(),
        403 | 429 if number("x-ratelimit-remaining") == Some(0) => {
            let reset = number("x-ratelimit-reset").map(|reset| {
                let (hour, minute) = (reset / 3600 % 24, reset / 60 % 60);
                format!(
                    "it resets at {hour:02}:{minute:02} UTC, in {} min",
                    reset.saturating_sub(now).div_ceil(60).max(1)
                )
            });
            let when = reset.or_else(|| head.retry_advice()).unwrap_or_else(|| "it resets within an hour".into());
            // The token is the host's alone, so only the size of the allowance shows whether there is one.
            let remedy = match number("x-ratelimit-limit") {
                Some(limit) if limit > ANONYMOUS_LIMIT => "",
                _ => ". The operator can raise the limit with `toolcrib secret set GITHUB_TOKEN`",
            };
            format!("GitHub's rate limit is used up; {when}{remedy}")
        }
        403 | 429 if is_throttled => {
            let when = head.retry_advice().unwrap_or_else(|| "retry in a minute".into());
            format!("GitHub's rate limit on bursts of requests was hit; {when}")
        }
        status @ 500.. => format!("GitHub is having trouble (HTTP {status}). Try again later"),
        status if message.is_empty() => format!("GitHub refused the request (HTTP {status})"),
        status => format!("GitHub refused the request (HTTP {status}): {}", message.trim_end_matches('.')),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn forbidden(headers: &[(&str, &str)], body: &str) -> String {
        let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        explain(&Head { url: "https://a.test".parse().unwrap(), status: 403, headers }, body.as_bytes(), "me", 3000)
    }

    #[test]
    fn a_token_is_suggested_only_to_those_without_one() {
        let spent = |limit| {
            forbidden(
                &[("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "3725"), ("x-ratelimit-limit", limit)],
                "",
            )
        };
        assert_eq!(spent("5000"), "GitHub's rate limit is used up; it resets at 01:02 UTC, in 13 min");
        assert!(spent("60").contains("GITHUB_TOKEN"));
    }

    #[test]
    fn not_every_403_is_a_rate_limit() {
        let remaining = [("x-ratelimit-remaining", "41")];
        assert!(
            forbidden(&remaining, r#"{"message": "You have exceeded a secondary rate limit"}"#).contains("in a minute")
        );
        assert_eq!(
            forbidden(&remaining, r#"{"message": "Suspended."}"#),
            "GitHub refused the request (HTTP 403): Suspended"
        );
    }
}
