//! A versioned file of the home's `data`, which is in the shared store when there is one.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use toolcrib_capabilities::store::SharedStore;
use toolcrib_model::versioned::Versioned;
use toolcrib_model::{Home, disk, versioned};
use toolcrib_runtime::Runtime;

/// Where such files are.
#[derive(Clone)]
pub struct Files {
    pub home: Home,
    pub store: Option<Arc<SharedStore>>,
}

pub trait SharedFile: Serialize + DeserializeOwned {
    const NAME: &str;
    /// The newest that this release reads.
    const VERSION: u32;
    /// What to do if it is damaged.
    const ADVICE: &str;
}

impl Files {
    pub fn of(runtime: &Runtime) -> Self {
        Self { home: runtime.home().clone(), store: runtime.catalog().current().store().cloned() }
    }

    pub fn path<F: SharedFile>(&self) -> PathBuf {
        self.home.data().join(F::NAME)
    }

    pub async fn load<F: SharedFile>(&self) -> Result<Option<F>> {
        match &self.store {
            Some(store) => parse(store.read_file(F::NAME).await?),
            None => versioned::load(&self.path::<F>(), F::VERSION, F::ADVICE),
        }
    }

    /// Stores what `change` makes of it. Others wait their turn, so that none can undo this change.
    pub async fn change<F: SharedFile, T>(&self, change: impl FnOnce(Option<F>) -> Result<(F, T)>) -> Result<T> {
        if let Some(store) = &self.store {
            let as_text =
                |old| change(parse(old)?).and_then(|(new, outcome)| Ok((serde_json::to_string(&new)?, outcome)));
            return store.change_file(F::NAME, as_text).await;
        }
        let path = self.path::<F>();
        let unwritable = || format!("cannot write {}", path.display());
        let turn = disk::private_file().write(true).open(path.with_extension("lock")).with_context(unwritable)?;
        turn.lock().with_context(unwritable)?;
        let (new, outcome) = change(versioned::load(&path, F::VERSION, F::ADVICE)?)?;
        versioned::save(&path, &new).map(|()| outcome)
    }

    /// Copies the tokens and the sealing key, and reads them back.
    pub async fn copy_to(&self, other: &Self) -> Result<()> {
        self.copy::<crate::tokens::Tokens>(other).await?;
        self.copy::<crate::seal::KeyFile>(other).await
    }

    async fn copy<F: SharedFile>(&self, other: &Self) -> Result<()> {
        let Some(file) = self.load::<F>().await? else { return Ok(()) };
        let expected = serde_json::to_value(Some(&file))?;
        other.change(|_| Ok((file, ()))).await?;
        ensure!(serde_json::to_value(other.load::<F>().await?)? == expected, "the copy of {} differs", F::NAME);
        Ok(())
    }
}

fn parse<F: SharedFile>(text: Option<String>) -> Result<Option<F>> {
    let Some(text) = text else { return Ok(None) };
    let damaged = || format!("{} in the shared store is damaged", F::NAME);
    let Versioned { version } = serde_json::from_str(&text).with_context(damaged)?;
    ensure!(version <= F::VERSION, "{} in the shared store was written by a newer toolcrib; upgrade this one", F::NAME);
    serde_json::from_str(&text).with_context(damaged).map(Some)
}
