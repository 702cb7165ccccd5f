//! Where a component comes from: a file, an HTTPS URL, an OCI registry, an npm registry or a folder of JavaScript.

mod oci;
pub(crate) mod web;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use futures::{Stream, StreamExt};
use tempfile::NamedTempFile;
use toolcrib_model::address::is_loopback;
use toolcrib_model::package::{Manifest, Package};
use toolcrib_model::{Config, Home, expand_tilde};
use toolcrib_runtime::{Code, Loader, code};
use url::Url;

use super::wassette::PolicyFile;
use crate::package::{self, Extras, Invocation, npm};

/// A download may take as long as it needs, but not stand still for longer than this.
const STALL: Duration = Duration::from_secs(60);

const USER_AGENT: &str = concat!("toolcrib/", env!("CARGO_PKG_VERSION"));

#[derive(Clone)]
pub enum Source {
    File(PathBuf),
    Web(Url),
    Oci(oci_client::Reference),
    Npm(npm::Spec),
    Folder(PathBuf),
}

/// What fetching draws on. Only packages need the loader and the invocation.
pub struct Fetching<'a> {
    pub home: &'a Home,
    pub config: &'a Config,
    pub loader: &'a Loader,
    pub invocation: &'a Invocation,
}

pub struct Fetched {
    pub bytes: Vec<u8>,
    /// Where it came from, without any credentials.
    pub origin: String,
    pub policy: Option<PolicyFile>,
    pub extras: Extras,
}

/// Told how many bytes of the component have come, and how many are expected.
pub type Meter<'a> = &'a mut dyn FnMut(u64, Option<u64>);

impl FromStr for Source {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url = || Url::parse(text).map_err(|error| format!("it is not a URL: {error}"));
        if let Some(spec) = text.strip_prefix("npm:") {
            return spec.parse().map(Self::Npm);
        }
        match text.split_once("://") {
            None if expand_tilde(text.as_ref()).is_ok_and(|path| path.join("package.json").is_file()) => {
                let absolute = expand_tilde(text.as_ref()).and_then(|path| Ok(std::path::absolute(path)?));
                absolute.map(|path| Self::Folder(toolcrib_model::normalize(&path))).map_err(|error| error.to_string())
            }
            None => Ok(Self::File(text.into())),
            Some(("file", path)) => {
                Ok(Self::File(url().ok().and_then(|url| url.to_file_path().ok()).unwrap_or(path.into())))
            }
            Some(("oci", reference)) => reference
                .parse()
                .map(Self::Oci)
                .map_err(|error| format!("{error}; write oci://REGISTRY/REPOSITORY, then :TAG or @sha256:DIGEST")),
            Some(("https" | "http", _)) => match url()? {
                url if url.scheme() == "https" || is_loopback(&url) => Ok(Self::Web(url)),
                _ => Err("anyone on the way could replace a download over plain HTTP; use https://".into()),
            },
            Some(_) => Err("give a file, npm:PACKAGE, an https:// URL or an oci:// reference".into()),
        }
    }
}

impl Source {
    /// The name that the component gets unless the operator gives one.
    pub fn name(&self) -> String {
        let last = match self {
            Self::File(path) | Self::Folder(path) => path.file_name().unwrap_or_default().to_string_lossy(),
            Self::Npm(spec) => spec.component_names()[0].clone().into(),
            Self::Web(url) => url.path().rsplit('/').next().unwrap_or_default().into(),
            Self::Oci(reference) => reference.repository().rsplit('/').next().unwrap_or_default().into(),
        };
        let stem = last.strip_suffix(".wasm").unwrap_or(&last);
        stem.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_', "-")
    }

    /// Whether it is JavaScript, which has to be packed.
    pub fn is_package(&self) -> bool {
        matches!(self, Self::Npm(_) | Self::Folder(_))
    }

    /// Where to look for a newer version of what came from `origin`, whose file has these bytes. The error says why nowhere.
    pub fn of_newer(origin: Option<&str>, installed: &[u8]) -> Result<Self, &'static str> {
        if let Ok(Some(Package { manifest: Manifest { npm: Some(release), .. }, .. })) = Package::parse(installed) {
            return Ok(Self::Npm(npm::Spec::newer_than(&release)));
        }
        match origin.and_then(|origin| origin.parse().ok()) {
            Some(Self::Oci(pulled)) => {
                let tag = pulled.tag().ok_or("it was installed by its digest, with no tag to follow")?;
                Ok(Self::Oci(oci_client::Reference::with_tag(
                    pulled.registry().into(),
                    pulled.repository().into(),
                    tag.into(),
                )))
            }
            Some(web @ Self::Web(_)) => Ok(web),
            _ => Err("it came from a file on this machine; `toolcrib install` takes a newer one"),
        }
    }

    pub async fn fetch(&self, with: &Fetching<'_>, meter: Meter<'_>) -> Result<Fetched> {
        let Fetching { home, config, loader, invocation } = *with;
        let packed = |origin, (bytes, extras)| Fetched { bytes, origin, policy: None, extras };
        match self {
            Self::Folder(path) => {
                let made = package::pack(loader, home, (path, ""), (None, invocation)).await;
                Ok(packed(path.display().to_string(), made.with_context(|| path.display().to_string())?))
            }
            Self::Npm(spec) => {
                let scratch = package::scratch_folder(home)?;
                let release = npm::download(spec, invocation.bin.clone(), scratch.path()).await;
                let release = release.with_context(|| format!("npm:{}", spec.name))?;
                let (origin, folder) =
                    (format!("npm:{}@{}", spec.name, npm::version_of(&release)), npm::folder_of(&spec.name) + "/");
                let made = package::pack(loader, home, (scratch.path(), &folder), (Some(release), invocation)).await;
                Ok(packed(origin.clone(), made.context(origin)?))
            }
            Self::File(path) => read(path).with_context(|| path.display().to_string()),
            Self::Web(url) => web::fetch(url, config, meter).await,
            Self::Oci(reference) => {
                oci::fetch(reference, config, meter).await.with_context(|| format!("cannot pull oci://{reference}"))
            }
        }
    }
}

impl Fetched {
    fn new(bytes: Vec<u8>, origin: String, policy: Option<PolicyFile>) -> Self {
        Self { bytes, origin, policy, extras: Extras::default() }
    }

    /// The bytes as code to compile, which lasts as long as the file does. The source can no longer change them.
    pub fn as_code(&self, home: &Home) -> Result<(Arc<Code>, NamedTempFile)> {
        // The cache clears away what an interrupted command leaves in it.
        let mut file = NamedTempFile::new_in(home.cache()).or_else(|_| NamedTempFile::new())?;
        file.write_all(&self.bytes).with_context(|| format!("cannot write {}", file.path().display()))?;
        Ok((Code::from_file(file.path()).with_context(|| self.origin.clone())?, file))
    }
}

fn read(path: &Path) -> Result<Fetched> {
    let path = std::path::absolute(expand_tilde(path)?)?;
    Ok(Fetched::new(code::read(&path)?, path.display().to_string(), PolicyFile::beside(&path)?))
}

/// Reads a body of at most `limit` bytes, whatever length it announced.
async fn collect<E: std::error::Error + Send + Sync + 'static>(
    body: impl Stream<Item = Result<Bytes, E>>,
    announced: Option<u64>,
    limit: u64,
    meter: Meter<'_>,
) -> Result<Vec<u8>> {
    let too_large = || format!("it is too large: the limit is {}", toolcrib_model::Size(limit));
    ensure!(announced.unwrap_or(0) <= limit, too_large());
    let (mut body, mut bytes) = (std::pin::pin!(body), Vec::new());
    while let Some(chunk) = body.next().await {
        bytes.extend_from_slice(&chunk?);
        ensure!(bytes.len() as u64 <= limit, too_large());
        meter(bytes.len() as u64, announced);
    }
    Ok(bytes)
}
