//! A model behind OpenAI's `/v1/embeddings`, which Ollama, llama.cpp and others also serve.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use reqwest::Method;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolcrib_model::{Secrets, address, text};
use url::Url;

use super::Embedder;
use crate::network::{Reach, Route};

/// Sixteen vectors of 8,192 dimensions, as indented JSON, take a quarter of this.
const LARGEST_REPLY: usize = 16 << 20;
const LISTING_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Serialize, Deserialize)]
pub struct Endpoint {
    /// Where requests are posted.
    pub url: String,
    /// None for a server that has only one.
    pub model: Option<String>,
    /// The name of the secret that is sent as a bearer token.
    pub secret: Option<String>,
}

#[derive(Deserialize)]
struct List<T> {
    data: Vec<T>,
}

#[derive(Deserialize)]
struct Embedding {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

#[derive(Deserialize)]
struct Offered {
    id: String,
}

impl Endpoint {
    /// `url` may be a server's root, its API's base or the whole address.
    pub fn new(mut url: Url, model: Option<String>, secret: Option<String>) -> Result<Self> {
        ensure!(matches!(url.scheme(), "http" | "https"), "an endpoint is an http:// or https:// URL");
        ensure!(url.username().is_empty() && url.password().is_none(), "give a key with --secret, not in the URL");
        ensure!(
            secret.is_none() || url.scheme() == "https" || address::is_loopback(&url),
            "a key is not sent to another machine over plain HTTP; use https://"
        );
        let base = url.path().trim_end_matches('/').trim_end_matches("/embeddings").to_owned();
        url.set_path(&format!("{}/embeddings", if base.is_empty() { "/v1" } else { &base }));
        Ok(Self { url: url.into(), model, secret })
    }

    /// The names of the models that the server has.
    pub async fn models(&self, embedder: &Embedder) -> Result<Vec<String>> {
        let url = Url::parse(&self.url)?.join("models")?;
        let offered: List<Offered> = self.request(embedder, url, None, LISTING_TIMEOUT).await?;
        Ok(offered.data.into_iter().map(|model| model.id).collect())
    }

    pub(super) async fn embed(
        &self,
        embedder: &Embedder,
        texts: &[String],
        timeout: Duration,
    ) -> Result<Vec<Vec<f32>>> {
        let mut body = json!({"input": texts});
        if let Some(model) = &self.model {
            body["model"] = json!(model);
        }
        let reply = self.request(embedder, Url::parse(&self.url)?, Some(body), timeout).await;
        let List::<Embedding> { mut data } = reply.with_context(|| format!("the endpoint {} failed", self.url))?;
        ensure!(data.len() == texts.len(), "{} gave {} vectors for {} texts", self.url, data.len(), texts.len());
        data.sort_by_key(|item| item.index);
        Ok(data.into_iter().map(|item| item.embedding).collect())
    }

    async fn request<T: DeserializeOwned>(
        &self,
        Embedder { home, network, .. }: &Embedder,
        url: Url,
        body: Option<Value>,
        timeout: Duration,
    ) -> Result<T> {
        // The operator named this address, so it may be a private one.
        let route = match network.route(&url, Reach::PublicOnly) {
            Route::Proxied if !address::is_loopback(&url) => Route::Proxied,
            _ => Route::Private,
        };
        let client = network.client(route).map_err(|reason| anyhow!(reason))?;
        let mut request = client.request(if body.is_some() { Method::POST } else { Method::GET }, url).timeout(timeout);
        if let Some(body) = &body {
            request = request.json(body);
        }
        let key = self.secret.as_ref().map(|name| {
            let key = Secrets::load(home)?.get(name);
            key.with_context(|| format!("the secret {name} is not set; run `toolcrib secret set {name}`"))
        });
        let key = key.transpose()?;
        if let Some(key) = &key {
            request = request.bearer_auth(key);
        }
        let mut response = request.send().await.map_err(reqwest::Error::without_url)?;
        let mut reply = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
            reply.extend(chunk);
            ensure!(reply.len() <= LARGEST_REPLY, "its reply is too large");
        }
        if !response.status().is_success() {
            // The message reaches a component, and a server may quote the key that it refused.
            let said = String::from_utf8_lossy(&reply).into_owned();
            let said = key.iter().fold(said, |said, key| said.replace(key, "[secret]"));
            anyhow::bail!("it answered {}: {}", response.status(), text::one_line(&text::shorten(&said, 200)));
        }
        serde_json::from_slice(&reply).ok().context("its reply is not in the form of OpenAI's embeddings API")
    }
}
