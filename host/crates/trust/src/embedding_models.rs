//! The embedding models that toolcrib downloads by name, each pinned to a commit and to the hash of every file.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toolcrib_capabilities::embeddings::hash_file;
use toolcrib_model::{Config, Home, disk};
use url::Url;

use crate::source::web;

const HUB: &str = "https://huggingface.co";

pub struct KnownModel {
    /// What `toolcrib model use` takes, beside the repository's name.
    pub alias: &'static str,
    pub repository: &'static str,
    commit: &'static str,
    files: &'static [PinnedFile],
}

pub struct PinnedFile {
    name: &'static str,
    pub size: u64,
    sha256: &'static str,
}

const fn file(name: &'static str, size: u64, sha256: &'static str) -> PinnedFile {
    PinnedFile { name, size, sha256 }
}

/// The default is first. Both are under the Apache 2.0 licence, and both pool by the mean.
pub const KNOWN_MODELS: [KnownModel; 2] = [
    KnownModel {
        alias: "english",
        repository: "sentence-transformers/all-MiniLM-L6-v2",
        commit: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        files: &[
            file("config.json", 612, "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"),
            file("tokenizer.json", 466_247, "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"),
            file("model.safetensors", 90_868_376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"),
        ],
    },
    KnownModel {
        alias: "multilingual",
        repository: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        commit: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        files: &[
            file("config.json", 645, "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e"),
            file("tokenizer.json", 9_081_518, "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"),
            file("model.safetensors", 470_641_600, "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"),
        ],
    },
];

impl KnownModel {
    pub fn named(name: &str) -> Option<&'static Self> {
        let is_named = |model: &&Self| {
            [model.alias, model.repository, model.short_name()].iter().any(|known| known.eq_ignore_ascii_case(name))
        };
        KNOWN_MODELS.iter().find(is_named)
    }

    pub fn short_name(&self) -> &'static str {
        self.repository.rsplit('/').next().unwrap_or_default()
    }

    /// Where it is kept once it is downloaded.
    pub fn folder(&self, home: &Home) -> PathBuf {
        home.data().join("models").join(self.short_name())
    }

    /// The files that the home lacks, or has with other contents.
    pub fn missing(&self, home: &Home) -> Vec<&'static PinnedFile> {
        let is_intact =
            |file: &PinnedFile| hash_file(&self.folder(home).join(file.name)).is_ok_and(|it| it == file.sha256);
        self.files.iter().filter(|file| !is_intact(file)).collect()
    }

    /// Puts one of its files in its folder, if what comes has the pinned hash. `meter` is told of each piece's size.
    pub async fn download(&self, file: &PinnedFile, home: &Home, config: &Config, meter: impl Fn(u64)) -> Result<()> {
        let url = format!("{}/{}/resolve/{}/{}", hub(), self.repository, self.commit, file.name);
        let url = Url::parse(&url).context("HF_ENDPOINT is not a URL")?;
        let fetched = fetch(&url, file, &self.folder(home), config, meter).await;
        fetched.with_context(|| format!("cannot download {} from {}", file.name, url.origin().ascii_serialization()))
    }
}

/// Hugging Face, or the mirror that its own tools would use.
pub fn hub() -> String {
    let mirror = std::env::var("HF_ENDPOINT").ok().filter(|mirror| !mirror.is_empty());
    mirror.as_deref().unwrap_or(HUB).trim_end_matches('/').to_owned()
}

async fn fetch(url: &Url, file: &PinnedFile, folder: &Path, config: &Config, meter: impl Fn(u64)) -> Result<()> {
    let mut response = web::client(url, config)?.get(url.clone()).send().await.map_err(reqwest::Error::without_url)?;
    ensure!(response.status().is_success(), "the server answered {}", response.status());
    disk::create_private_folder(folder)?;
    let (mut staged, mut size) = (tempfile::NamedTempFile::new_in(folder)?, 0);
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        size += chunk.len() as u64;
        ensure!(size <= file.size, "it is larger than the pinned file");
        staged.write_all(&chunk)?;
        meter(chunk.len() as u64);
    }
    ensure!(hash_file(staged.path())? == file.sha256, "its SHA-256 is not the pinned one, so it was discarded");
    staged.as_file().sync_all()?;
    Ok(staged.persist(folder.join(file.name)).map(drop)?)
}
