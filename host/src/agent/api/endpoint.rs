//! Sends a request to a model's API, again if the trouble may pass.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use anyhow::{Result, anyhow};
use http::HeaderMap;
use serde_json::Value;
use toolcrib_model::text;
use url::Url;

use crate::agent::{Operator, Provider, Settings, Step};
use crate::client;

/// A model that thinks, or one on a laptop, can take minutes.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(600);

/// With the wait doubling from the first, these take about 8 s in all.
const MAX_RETRIES: u32 = 4;
const FIRST_WAIT: Duration = Duration::from_millis(500);

/// An address where nothing listens is more likely wrong than busy.
const MAX_CONNECT_RETRIES: u32 = 2;

/// Someone is waiting at a terminal. Asked to wait longer, we tell them instead.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

const LONGEST_MESSAGE: usize = 600;

pub struct Endpoint<'a> {
    http: reqwest::Client,
    settings: &'a Settings,
    operator: &'a dyn Operator,
}

/// Why a request brought no answer.
#[derive(Default)]
pub struct ApiError {
    /// `None` if there was no response.
    pub status: Option<u16>,
    pub message: String,
    retries: u32,
    retry_after: Option<Duration>,
    out_of_quota: bool,
}

impl<'a> Endpoint<'a> {
    pub fn new(settings: &'a Settings, operator: &'a dyn Operator) -> Result<Self> {
        Ok(Self { http: client::http_client(&settings.base_url)?, settings, operator })
    }

    pub async fn post(&self, path: &str, body: &Value) -> Result<Value, ApiError> {
        let mut retried = 0;
        loop {
            let refusal = match self.attempt(path, body).await {
                Ok(answer) => return Ok(answer),
                Err(refusal) => refusal,
            };
            // Up to a quarter less, so that clients refused together do not return together.
            let jitter = 1.0 - (RandomState::new().hash_one(retried) % 256) as f64 / 1024.0;
            let wait = refusal.retry_after.unwrap_or((FIRST_WAIT * (1 << retried)).mul_f64(jitter));
            if retried >= refusal.retries || wait > LONGEST_WAIT {
                return Err(refusal);
            }
            self.operator.follow(Step::Retrying { reason: &self.describe(&refusal), wait });
            tokio::time::sleep(wait).await;
            retried += 1;
        }
    }

    async fn attempt(&self, path: &str, body: &Value) -> Result<Value, ApiError> {
        let request = self.http.post(join(&self.settings.base_url, path)).timeout(ANSWER_TIMEOUT).json(body);
        let is_anthropic = self.settings.provider == Provider::Anthropic;
        let request = if is_anthropic { request.header("anthropic-version", "2023-06-01") } else { request };
        let request = match &self.settings.key {
            Some(key) if is_anthropic && !self.settings.is_auth_token => request.header("x-api-key", key),
            Some(key) => request.bearer_auth(key),
            None => request,
        };
        let response = request.send().await?;
        let (status, headers) = (response.status(), response.headers().clone());
        let bytes = response.bytes().await?;
        match serde_json::from_slice::<Value>(&bytes) {
            Ok(answer) if status.is_success() && answer["error"].is_null() => Ok(answer),
            body => Err(ApiError::read(status.as_u16(), &headers, &body.unwrap_or_default(), &bytes)),
        }
    }

    fn describe(&self, ApiError { status, message, .. }: &ApiError) -> String {
        // Some servers quote the key that they refused.
        let key = self.settings.key.as_ref().filter(|key| key.len() >= 8);
        let message = key.map_or_else(|| message.clone(), |key| message.replace(key, "[key]"));
        let (origin, message) = (self.settings.origin(), text::shorten(&message, LONGEST_MESSAGE));
        match status {
            Some(status) => format!("{origin} answered {status}: {message}").trim_end_matches([':', ' ']).to_owned(),
            None => format!("cannot reach {origin}: {message}"),
        }
    }

    /// The error for the user, with what to do about it.
    pub fn explain(&self, refusal: &ApiError) -> anyhow::Error {
        let vendor = self.settings.provider.vendor();
        let advice = match (refusal.status, refusal.retry_after) {
            _ if refusal.out_of_quota => "The account's quota is used up, so waiting will not help.".to_owned(),
            (_, Some(wait)) if wait > LONGEST_WAIT => {
                format!("It asks to be left for {}.", humantime::format_duration(Duration::from_secs(wait.as_secs())))
            }
            (Some(401 | 403), _) if self.settings.withheld.is_some() => {
                format!("Set {} and {} in the same place.", vendor.key, vendor.base_url)
            }
            (Some(401 | 403), _) => format!("Check {}.", vendor.key),
            (Some(404), _) if refusal.message.contains("model") => {
                format!("Choose a model with --model or {}.", vendor.model)
            }
            (None | Some(200..=399 | 404 | 405), _) if self.settings.provider == Provider::Anthropic => {
                format!("Check {}.", vendor.base_url)
            }
            (None | Some(200..=399 | 404 | 405), _) => format!("Check {}, which usually ends in /v1.", vendor.base_url),
            _ => String::new(),
        };
        anyhow!("{}\n{advice}", self.describe(refusal))
    }
}

impl ApiError {
    fn read(status: u16, headers: &HeaderMap, body: &Value, bytes: &[u8]) -> Self {
        let error = &body["error"];
        let message = [&error["message"], error, &body["message"]].into_iter().find_map(Value::as_str);
        let raw = || String::from_utf8_lossy(bytes).split_whitespace().collect::<Vec<_>>().join(" ");
        let out_of_quota = error["type"] == "insufficient_quota"
            || error["code"] == "insufficient_quota"
            || error["details"]["error_code"] == "enforced_spend_limit_reached";
        let header = |name| headers.get(name)?.to_str().ok();
        let may_pass =
            matches!(status, 408 | 409 | 429 | 500..) && !out_of_quota && header("x-should-retry") != Some("false");
        Self {
            status: Some(status),
            message: message.map_or_else(raw, str::to_owned),
            retries: if may_pass { MAX_RETRIES } else { 0 },
            retry_after: header("retry-after").and_then(read_wait),
            out_of_quota,
        }
    }
}

impl From<reqwest::Error> for ApiError {
    fn from(error: reqwest::Error) -> Self {
        let retries = match (error.is_connect(), error.is_timeout()) {
            (true, _) => MAX_CONNECT_RETRIES,
            // It has had ten minutes already.
            (false, true) => 0,
            (false, false) => MAX_RETRIES,
        };
        Self { message: anyhow::Error::from(error.without_url()).root_cause().to_string(), retries, ..Self::default() }
    }
}

/// `Retry-After` holds seconds or a date.
fn read_wait(header: &str) -> Option<Duration> {
    let until = || {
        let date = jiff::fmt::rfc2822::parse(header).ok()?.timestamp();
        Some(date.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
    };
    header.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or_else(until)
}

/// Keeps the base's query, and forgives a `/v1` that the path has too.
fn join(base: &Url, path: &str) -> Url {
    let folder = base.path().trim_end_matches('/');
    let folder = folder.strip_suffix("/v1").filter(|_| path.starts_with("v1/")).unwrap_or(folder);
    let mut url = base.clone();
    url.set_path(&format!("{folder}/{path}"));
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        assert_eq!(read_wait("1.5"), Some(Duration::from_millis(1500)));
        assert_eq!(read_wait("Wed, 21 Oct 2015 07:28:00 GMT"), Some(Duration::ZERO));
        assert!(read_wait("Fri, 01 Jan 2100 00:00:00 GMT").unwrap() > LONGEST_WAIT);
        assert_eq!((read_wait("-1"), read_wait("soon")), (None, None));
    }

    #[test]
    fn paths_join_whatever_the_base_ends_in() {
        let joined = |base: &str, path| join(&base.parse().unwrap(), path).to_string();
        assert_eq!(joined("http://a/v1/", "v1/messages"), "http://a/v1/messages");
        assert_eq!(joined("http://a/b/v1?c=d", "responses"), "http://a/b/v1/responses?c=d");
    }
}
