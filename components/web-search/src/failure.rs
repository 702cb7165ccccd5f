//! Why a source gave no answer. None of these means that nothing matches.

use toolcrib_web::Head;

use crate::source::Source;

/// Found in the bot checks of DuckDuckGo, Cloudflare and Anubis.
const CHALLENGE_MARKS: &[&str] =
    &["challenge-form", "anomaly-modal", "captcha", "challenge-platform", "just a moment", "not a bot"];

/// Each holds the detail. It displays as what follows a source's name in a sentence.
#[derive(Debug, PartialEq)]
pub enum Failure {
    Blocked(String),
    RateLimited(String),
    Unreachable(String),
    Faulty(String),
}

impl Failure {
    /// Explains a response that is not a success holding a JSON object.
    pub fn of_response(head: &Head, body: &str, source: Source) -> Self {
        let body = body.to_ascii_lowercase();
        match head.status {
            429 => {
                let (wait, remedy) = match source {
                    Source::SearXng => {
                        ("retry in an hour", "; the operator can add this machine to its limiter's pass_ip")
                    }
                    Source::Wikipedia => {
                        ("retry in a minute", "; it allows more if USER_AGENT holds a contact address")
                    }
                    Source::DuckDuckGo => ("retry in a minute", ""),
                };
                Self::RateLimited(head.retry_advice().unwrap_or_else(|| wait.into()) + remedy)
            }
            _ if CHALLENGE_MARKS.iter().any(|mark| body.contains(mark)) => {
                Self::Blocked("it sent a bot challenge".into())
            }
            403 if source == Source::SearXng => {
                Self::Blocked("HTTP 403; the operator must add json to search.formats in its settings.yml".into())
            }
            202 if body.contains('<') => Self::Blocked("it sent a bot challenge".into()),
            status @ (401 | 403 | 418 | 451) => Self::Blocked(format!("HTTP {status}")),
            _ if head.is_success() && body.trim().is_empty() => Self::Faulty("its reply was empty".into()),
            _ if head.is_success() => Self::unexpected(),
            status => Self::Faulty(format!("HTTP {status}")),
        }
    }

    pub fn unexpected() -> Self {
        Self::Faulty("its reply was not the JSON expected".into())
    }
}

impl From<toolcrib_web::Error> for Failure {
    fn from(error: toolcrib_web::Error) -> Self {
        match error {
            toolcrib_web::Error::TooLarge(_) => Self::Faulty(error.to_string()),
            _ => Self::Unreachable(error.to_string()),
        }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Blocked(detail) => write!(formatter, "blocked the request ({detail})"),
            Self::RateLimited(detail) => write!(formatter, "rate limited the request ({detail})"),
            Self::Unreachable(detail) => write!(formatter, "could not be reached ({detail})"),
            Self::Faulty(detail) => write!(formatter, "failed ({detail})"),
        }
    }
}
