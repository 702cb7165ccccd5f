//! A component that the operator names: a standard one, or a file in `components/`.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use tempfile::NamedTempFile;
use toolcrib_model::{Home, text};
use toolcrib_runtime::{Code, Host, Loader, Standard};

use super::Profile;
use super::wassette::PolicyFile;

pub enum Installed<'a> {
    Standard(&'a Standard),
    DropIn(Arc<Code>),
}

impl<'a> Installed<'a> {
    pub fn find(host: &'a Host, name: &str) -> Result<Self> {
        if let Some(standard) = host.standard(name) {
            return Ok(Self::Standard(standard));
        }
        let path = Self::path(&host.home, name);
        if host.check_name(name).is_err() || path.symlink_metadata().is_err() {
            return Err(Self::unknown(host, name));
        }
        Code::from_file(&path).map(Self::DropIn).with_context(|| path.display().to_string())
    }

    /// The drop-in of this name, if there is one and it is a component.
    pub fn code(home: &Home, name: &str) -> Option<Arc<Code>> {
        Code::from_file(&Self::path(home, name)).ok()
    }

    /// Refuses a name that differs only in case from another component's. On macOS and Windows they would share files.
    pub fn check_case(host: &Host, name: &str) -> Result<()> {
        let names = Self::names(host);
        match names.iter().find(|known| known.eq_ignore_ascii_case(name)) {
            Some(twin) if !names.iter().any(|known| known == name) => {
                Err(anyhow!("`{name}` differs only in case from the component `{twin}`"))
            }
            _ => Ok(()),
        }
    }

    /// Those of the standard components and the drop-ins, in order.
    pub fn names(host: &Host) -> Vec<String> {
        let files = fs::read_dir(host.home.components()).into_iter().flatten().flatten();
        let dropped = files.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".wasm")?.to_owned()));
        let mut names: Vec<_> = dropped.chain(host.standard.iter().map(|standard| standard.name.into())).collect();
        names.sort();
        names
    }

    /// The error for a name that nothing has.
    pub fn unknown(host: &Host, name: &str) -> anyhow::Error {
        let names = Self::names(host);
        let suggestion = text::did_you_mean(name, names.iter().map(String::as_str));
        anyhow!("there is no component named `{name}`.{suggestion} The components are: {}.", names.join(", "))
    }

    pub fn path(home: &Home, name: &str) -> PathBuf {
        home.components().join(format!("{name}.wasm"))
    }

    /// Writes bytes where no server looks, one rename away from being a component.
    pub fn stage(home: &Home, bytes: &[u8]) -> Result<NamedTempFile> {
        let stage = || {
            let mut staged = NamedTempFile::new_in(home.components())?;
            staged.write_all(bytes)?;
            staged.as_file().sync_all().map(|()| staged)
        };
        stage().with_context(|| format!("cannot write to {}", home.components().display()))
    }

    /// A drop-in as it is now. It keeps the policy that it was installed with, unless one lies beside it.
    pub async fn profile(home: &Home, loader: &Arc<Loader>, name: &str, code: &Arc<Code>) -> Result<Profile> {
        let (path, approved) = (Self::path(home, name), Profile::approved(home, name)?);
        let mut profile = Profile::describe(loader, code).await.with_context(|| path.display().to_string())?;
        let earlier = approved.filter(|approved| approved.resembles(&profile));
        let (source, policy) = earlier
            .map(|earlier| (earlier.source.filter(|_| earlier.sha256 == code.digest), earlier.policy))
            .unwrap_or_default();
        (profile.source, profile.policy) = (source, PolicyFile::beside(&path)?.or(policy));
        Ok(profile)
    }
}
