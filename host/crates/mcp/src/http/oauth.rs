//! Being an OAuth resource server: checking the provider's JWTs, and telling clients where to get one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Header, Validation};
use serde::Deserialize;
use serde_json::{Value, json};
use toolcrib_capabilities::network::Network;
use toolcrib_model::address::is_loopback;
use toolcrib_model::{Config, OauthConfig, Principal, SecureUrl};

use super::bearer::Identity;
use super::rejection::Rejection;

pub const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

/// A key that the provider has withdrawn works for at most this long, while the provider can be reached.
const KEYS_FRESH_FOR: Duration = Duration::from_secs(300);
/// And for this long while it cannot.
const KEYS_USABLE_FOR: Duration = Duration::from_secs(3600);
/// A token with an unknown key makes the server ask again, but strangers must not be able to flood the provider.
const BETWEEN_FETCHES: Duration = Duration::from_secs(2);
const FETCH_TIMEOUT: Duration = Duration::from_secs(5);
/// How far ahead the provider's clock may be.
const CLOCK_SKEW_SECONDS: u64 = 60;

#[derive(Default)]
pub struct Verifier {
    keys: parking_lot::Mutex<Option<Arc<Keys>>>,
    /// When they were last asked for. It is held during a fetch.
    asked: tokio::sync::Mutex<Option<Instant>>,
}

struct Keys {
    issuer: String,
    all: Vec<(Option<String>, DecodingKey)>,
    fetched: Instant,
}

#[derive(Deserialize)]
struct Claims {
    sub: String,
    exp: f64,
    /// Words or a list. Microsoft and Okta call it `scp`.
    #[serde(default)]
    scope: Value,
    #[serde(default)]
    scp: Value,
}

impl Verifier {
    pub async fn check(&self, token: &str, oauth: &OauthConfig, config: &Config) -> Result<Identity, Rejection> {
        let invalid = |reason: &str| Rejection::BadJwt(reason.into());
        let header = jsonwebtoken::decode_header(token).map_err(|_| invalid("it is not a JWT"))?;
        let keys = self.keys_for(&header, oauth, config).await.ok_or(Rejection::TokensUnreadable)?;

        let mut rules = Validation::new(header.alg);
        rules.set_issuer(&[&oauth.issuer.text]);
        rules.set_audience(&[oauth.audience.as_ref().unwrap_or(&oauth.resource.text)]);
        rules.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        (rules.validate_nbf, rules.leeway) = (true, CLOCK_SKEW_SECONDS);
        let attempts = keys.matching(&header).map(|key| jsonwebtoken::decode::<Claims>(token, key, &rules));
        let mut attempts =
            attempts.filter(|attempt| !attempt.as_ref().is_err_and(|it| *it.kind() == ErrorKind::InvalidSignature));
        let decoded = attempts.next().ok_or_else(|| invalid("none of the issuer's keys signed it"))?;
        let Claims { sub, exp, scope, scp } = decoded.map_err(|error| invalid(explain(error.kind())))?.claims;

        let held = |claim: &Value, name: &str| match claim {
            Value::Array(names) => names.iter().any(|held| held == name),
            words => words.as_str().is_some_and(|words| words.split(' ').any(|held| held == name)),
        };
        let granted = oauth.scopes.iter().find(|known| held(&scope, &known.name) || held(&scp, &known.name));
        let limits = granted.ok_or(Rejection::NoScope)?.limits_for(&sub);
        let expires = Timestamp::from_second(exp as i64).unwrap_or(Timestamp::MAX);
        Identity::new(Principal::Token(format!("oauth:{sub}").into()), limits, Some(expires))
    }

    /// `None` if the provider cannot be reached, and no keys are at hand that are recent enough.
    async fn keys_for(&self, header: &Header, oauth: &OauthConfig, config: &Config) -> Option<Arc<Keys>> {
        let younger_than = |age| {
            self.keys.lock().clone().filter(|keys| keys.issuer == oauth.issuer.text && keys.fetched.elapsed() < age)
        };
        let with_key = |age| younger_than(age).filter(|keys| keys.matching(header).next().is_some());
        if let Some(keys) = with_key(KEYS_FRESH_FOR) {
            return Some(keys);
        }
        // While one request asks a slow provider, the others go on with the keys that they have.
        let mut asked = match (self.asked.try_lock(), with_key(KEYS_USABLE_FOR)) {
            (Ok(asked), _) => asked,
            (Err(_), Some(keys)) => return Some(keys),
            (Err(_), None) => self.asked.lock().await,
        };
        if asked.is_none_or(|last| last.elapsed() >= BETWEEN_FETCHES) {
            match fetch_keys(&oauth.issuer, config).await {
                Ok(keys) => *self.keys.lock() = Some(Arc::new(keys)),
                Err(error) => tracing::error!("cannot get the keys of {}: {error:#}", oauth.issuer.text),
            }
            *asked = Some(Instant::now());
        }
        younger_than(KEYS_USABLE_FOR)
    }
}

impl Keys {
    fn matching(&self, header: &Header) -> impl Iterator<Item = &DecodingKey> {
        let named = self.all.iter().filter(|(id, _)| header.kid.is_none() || *id == header.kid).map(|(_, key)| key);
        named.filter(|key| key.family().algorithms().contains(&header.alg))
    }
}

fn explain(error: &ErrorKind) -> &'static str {
    match error {
        ErrorKind::ExpiredSignature => "it has expired",
        ErrorKind::ImmatureSignature => "it is not valid yet",
        ErrorKind::InvalidIssuer => "it is from another issuer",
        ErrorKind::InvalidAudience => "it was issued for another audience",
        _ => "it lacks `iss`, `aud`, `sub` or `exp`, or is malformed",
    }
}

async fn fetch_keys(issuer: &SecureUrl, config: &Config) -> Result<Keys> {
    let proxy =
        config.network.proxy.as_ref().filter(|_| !is_loopback(&issuer.url)).map(reqwest::Proxy::all).transpose()?;
    let proxy = proxy.map(|proxy| proxy.no_proxy(reqwest::NoProxy::from_string(&config.network.no_proxy.join(","))));
    let client = Network::new(config)?.build(|builder| {
        let builder = builder.timeout(FETCH_TIMEOUT).redirect(reqwest::redirect::Policy::none()).no_proxy();
        proxy.clone().into_iter().fold(builder, reqwest::ClientBuilder::proxy)
    })?;
    let get = |url: String| {
        let request = client.get(url);
        async move { request.send().await?.error_for_status()?.json::<Value>().await }
    };

    let (origin, path) = (issuer.url.origin().ascii_serialization(), issuer.url.path().trim_end_matches('/'));
    let metadata = match get(format!("{origin}{path}/.well-known/openid-configuration")).await {
        Err(error) if error.is_status() || error.is_decode() => {
            get(format!("{origin}/.well-known/oauth-authorization-server{path}")).await?
        }
        found => found?,
    };
    ensure!(
        metadata["issuer"] == issuer.text,
        "its metadata spells the issuer as {}, and so must the config",
        metadata["issuer"]
    );
    let location = metadata["jwks_uri"].as_str().context("its metadata has no `jwks_uri`")?;
    let set = get(SecureUrl::try_from(location.to_owned()).map_err(anyhow::Error::msg)?.text).await?;

    // A set may hold kinds of key that are unknown here. A symmetric one is no secret once it has been published.
    let usable = set["keys"].as_array().into_iter().flatten().filter_map(|key| {
        let key =
            Jwk::deserialize(key).ok().filter(|key| key.common.public_key_use != Some(PublicKeyUse::Encryption))?;
        Some((
            key.common.key_id.clone(),
            DecodingKey::from_jwk(&key).ok().filter(|key| key.family() != AlgorithmFamily::Hmac)?,
        ))
    });
    Ok(Keys { issuer: issuer.text.clone(), all: usable.collect(), fetched: Instant::now() })
}

fn scope_names(oauth: &OauthConfig) -> Vec<&str> {
    oauth.scopes.iter().map(|scope| &*scope.name).collect()
}

/// As RFC 9728 has it.
pub fn metadata(oauth: &OauthConfig) -> Value {
    json!({
        "resource": oauth.resource.text,
        "resource_name": "toolcrib",
        "authorization_servers": [oauth.issuer.text],
        "scopes_supported": scope_names(oauth),
        "bearer_methods_supported": ["header"],
    })
}

/// What `WWW-Authenticate` says besides the error.
pub fn challenge(oauth: &OauthConfig) -> String {
    let (origin, path) =
        (oauth.resource.url.origin().ascii_serialization(), oauth.resource.url.path().trim_end_matches('/'));
    format!(r#", resource_metadata="{origin}{METADATA_PATH}{path}", scope="{}""#, scope_names(oauth).join(" "))
}
