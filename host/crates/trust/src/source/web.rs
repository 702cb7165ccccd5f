//! Downloads a component, and the policy file beside it.

use anyhow::{Context, Result, ensure};
use futures::TryStreamExt;
use reqwest::{Client, NoProxy, Proxy, redirect};
use toolcrib_capabilities::network::Network;
use toolcrib_model::Config;
use toolcrib_runtime::code::LARGEST_FILE;
use url::Url;

use super::{Fetched, Meter, STALL, USER_AGENT, collect, is_loopback};
use crate::wassette;
use crate::wassette::PolicyFile;

const MAX_REDIRECTS: usize = 10;

pub async fn fetch(url: &Url, config: &Config, meter: Meter<'_>) -> Result<Fetched> {
    let (client, origin) = (client(url, config)?, without_credentials(url));
    let bytes = get(&client, url, LARGEST_FILE, meter).await.with_context(|| format!("cannot download {origin}"))?;
    Ok(Fetched::new(bytes, origin, policy(&client, url).await))
}

/// Servers answer for a missing file in too many ways to tell them apart, so any failure means none.
async fn policy(client: &Client, component: &Url) -> Option<PolicyFile> {
    let mut url = component.clone();
    url.set_path(&format!("{}.policy.yaml", component.path().strip_suffix(".wasm")?));
    let bytes = get(client, &url, wassette::LARGEST, &mut |_, _| {}).await.ok()?;
    PolicyFile::new(without_credentials(&url), bytes).ok()
}

async fn get(client: &Client, url: &Url, limit: u64, meter: Meter<'_>) -> Result<Vec<u8>> {
    let response = client.get(url.clone()).send().await.map_err(reqwest::Error::without_url)?;
    ensure!(response.status().is_success(), "the server answered {}", response.status());
    let length = response.content_length();
    collect(response.bytes_stream().map_err(reqwest::Error::without_url), length, limit, meter).await
}

pub fn client(first: &Url, config: &Config) -> Result<Client> {
    let proxy = config.network.proxy.as_ref().map(Proxy::all).transpose()?;
    Network::new(config)?.build(|builder| {
        let redirects = redirect::Policy::custom(|attempt| match attempt.url() {
            _ if attempt.previous().len() > MAX_REDIRECTS => attempt.error("there are too many redirects"),
            url if attempt.previous().iter().all(|earlier| may_follow(earlier, url)) => attempt.follow(),
            _ => attempt.error("it redirects to plain HTTP"),
        });
        let builder = builder.user_agent(USER_AGENT).read_timeout(STALL).redirect(redirects).referer(false);
        // With no proxy in the config, the environment's applies: the request is the operator's own.
        match proxy.clone() {
            _ if is_loopback(first) => builder.no_proxy(),
            Some(proxy) => builder.proxy(proxy.no_proxy(NoProxy::from_string(&config.network.no_proxy.join(",")))),
            None => builder,
        }
    })
}

/// A signed URL carries its credentials in the query.
fn without_credentials(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

fn may_follow(from: &Url, to: &Url) -> bool {
    to.scheme() == "https" || (from.scheme() == "http" && is_loopback(to))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Source;

    #[test]
    fn plain_http_is_for_loopback_alone() {
        let accepted = |text: &str| text.parse::<Source>().is_ok();
        assert!(
            ["https://a.test/a.wasm", "http://localhost:1/a.wasm", "http://[::1]/a.wasm"].into_iter().all(accepted)
        );
        assert!(!["http://a.test/a.wasm", "http://localhost.a.test/a.wasm"].into_iter().any(accepted));
    }

    #[test]
    fn a_redirect_cannot_leave_https() {
        let follows = |from: &str, to: &str| may_follow(&from.parse().unwrap(), &to.parse().unwrap());
        assert!(follows("https://a.test", "https://b.test") && follows("http://localhost:1", "http://localhost:2"));
        assert!(!follows("https://a.test", "http://localhost") && !follows("http://localhost", "http://a.test"));
    }
}
