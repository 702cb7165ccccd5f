//! `toolcrib model use`.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use toolcrib_capabilities::background;
use toolcrib_capabilities::embeddings::calibration::calibrate;
use toolcrib_capabilities::embeddings::{Embedder, Endpoint, LocalModel, Prefixes, Provider, Selection};
use toolcrib_model::{Size, address, expand_tilde};
use toolcrib_runtime::{Host, Job};
use toolcrib_trust::embedding_models::{KNOWN_MODELS, KnownModel, hub};
use url::Url;

use crate::cli::terminal::{self, Progress};

/// Families of models that were trained with prefixes: a word of the name, then the query's and the passage's.
const PREFIXES: [(&str, &str, &str); 2] =
    [("e5", "query: ", "passage: "), ("nomic", "search_query: ", "search_document: ")];

/// Download a model, or take one from a folder or an OpenAI-compatible endpoint
#[derive(clap::Args)]
pub struct Use {
    /// `english` (87 MiB), `multilingual` (458 MiB), a folder with a BERT model in safetensors, or a URL
    #[arg(value_name = "NAME|DIR|URL", default_value = KNOWN_MODELS[0].alias)]
    source: String,

    /// Do not ask before downloading, or before sending documents to another machine
    #[arg(long, short)]
    yes: bool,

    /// Which of an endpoint's models to use [default: its only embedding model]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,

    /// The secret that holds an endpoint's API key
    #[arg(long, value_name = "NAME")]
    secret: Option<String>,

    /// Text to put before each query [default: what E5 and Nomic models expect, else none]
    #[arg(long, value_name = "TEXT")]
    query_prefix: Option<String>,

    /// Text to put before each passage
    #[arg(long, value_name = "TEXT")]
    passage_prefix: Option<String>,
}

impl Use {
    pub async fn run(self, host: &Host) -> Result<()> {
        let embedder = super::embedder(host)?;
        let (name, provider) = if self.source.contains("://") {
            self.endpoint(&embedder).await?
        } else if self.model.is_some() || self.secret.is_some() {
            return Err(terminal::usage("--model and --secret go with a URL"));
        } else if let Some(known) = KnownModel::named(&self.source) {
            self.download(host, known).await?;
            (known.short_name().into(), Provider::Local(LocalModel::in_folder(known.folder(&host.home))?))
        } else {
            self.folder()?
        };
        let prefixes = self.prefixes(&name);
        let (mut selection, progress) =
            (Selection::new(name, provider, prefixes), Progress::spinner("Trying", "the model"));
        selection.calibration = calibrate(&embedder, &selection).await?;
        drop(progress);
        selection.save(&host.home)?;
        let others = background::requested(&host.home).into_iter().filter(|(_, job)| *job == Job::Shared);
        for (component, job) in others.chain([(super::DOCUMENTS.into(), Job::Shared)]) {
            background::wake(&host.home, &component, job).context("cannot tell running servers; restart them")?;
        }
        terminal::status("Using", &selection.name);
        terminal::note("servers embed the documents in the background; `toolcrib model embed` does it now");
        Ok(())
    }

    async fn download(&self, host: &Host, known: &KnownModel) -> Result<()> {
        let missing = known.missing(&host.home);
        if missing.is_empty() {
            return Ok(());
        }
        let size = missing.iter().map(|file| file.size).sum();
        self.confirm(&format!("Download {} ({}) from {}?", known.repository, Size(size), hub()))?;
        let (config, progress) = (host.config()?, Progress::bytes("Downloading", known.short_name(), Some(size)));
        for file in missing {
            known.download(file, &host.home, &config, |bytes| progress.advance(bytes)).await?;
        }
        drop(progress);
        terminal::status("Downloaded", known.folder(&host.home).display());
        Ok(())
    }

    fn folder(&self) -> Result<(String, Provider)> {
        let folder = expand_tilde(Path::new(&self.source))?.canonicalize().ok().filter(|folder| folder.is_dir());
        let names = KNOWN_MODELS.map(|known| known.alias).join(", ");
        let folder = folder.with_context(|| format!("`{}` is not a folder, a URL or one of: {names}", self.source))?;
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok((name, Provider::Local(LocalModel::in_folder(folder)?)))
    }

    async fn endpoint(&self, embedder: &Embedder) -> Result<(String, Provider)> {
        let url =
            Url::parse(&self.source).map_err(|error| terminal::usage(format!("the URL is not valid: {error}")))?;
        let mut endpoint = Endpoint::new(url.clone(), self.model.clone(), self.secret.clone())?;
        let origin = url.origin().ascii_serialization();
        if !address::is_loopback(&url) {
            self.confirm(&format!("Send every stored document and every query to {origin}?"))?;
        }
        if endpoint.model.is_none() {
            // A server that lists nothing has one model, and needs no name.
            let mut offered = endpoint.models(embedder).await.unwrap_or_default();
            if offered.iter().any(|name| name.contains("embed")) {
                offered.retain(|name| name.contains("embed"));
            }
            ensure!(offered.len() <= 1, "choose one of its models with --model: {}", offered.join(", "));
            endpoint.model = offered.pop();
        }
        Ok((endpoint.model.clone().unwrap_or(origin), Provider::Endpoint(endpoint)))
    }

    fn prefixes(&self, name: &str) -> Prefixes {
        let has_word =
            |word: &str| name.split(|sign: char| !sign.is_alphanumeric()).any(|it| it.eq_ignore_ascii_case(word));
        let (_, query, passage) = PREFIXES.into_iter().find(|(family, ..)| has_word(family)).unwrap_or_default();
        Prefixes {
            query: self.query_prefix.clone().unwrap_or(query.into()),
            passage: self.passage_prefix.clone().unwrap_or(passage.into()),
        }
    }

    fn confirm(&self, question: &str) -> Result<()> {
        if self.yes {
            return Ok(());
        }
        if !terminal::is_interactive() {
            bail!("there is no terminal to ask at, so add --yes to agree: {question}");
        }
        ensure!(terminal::confirm(question, false)?, "nothing was changed");
        Ok(())
    }
}
