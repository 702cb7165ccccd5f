//! `toolcrib backup` and `toolcrib restore`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use toolcrib_model::{Home, text};
use toolcrib_trust::backup::{self, Manifest, Part};

use super::{help, terminal};

/// Save the home's config, components, stores and audit log to one file
///
/// It is safe while servers run. Workspace folders and the journal are not included.
#[derive(clap::Args)]
#[command(after_help = help::examples("toolcrib backup toolcrib.tar"))]
pub struct Backup {
    /// The file to write, a tar archive
    file: PathBuf,

    /// Include the stored secrets, unencrypted, and the tokens
    #[arg(long, alias = "with-secrets", alias = "include-secrets")]
    secrets: bool,
}

/// Replace the home's config, components and stores with those of a backup
///
/// It is safe while servers run. What it replaces is first saved as a backup in the home.
#[derive(clap::Args)]
#[command(after_help = help::examples("toolcrib restore toolcrib.tar"))]
pub struct Restore {
    /// A file that `toolcrib backup` wrote
    file: PathBuf,

    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

impl Backup {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let manifest = backup::create(home, &self.file, self.secrets)?;
        terminal::status("Backed up", format!("{} to {}", contents(&manifest), self.file.display()));
        if !self.secrets {
            terminal::note("secrets and tokens were left out; --secrets includes them");
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Restore {
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let restore = backup::Restore::unpack(home, &self.file)?;
        terminal::status("Backup", format!("of {}, with {}", restore.manifest.created, contents(&restore.manifest)));
        for surplus in restore.surplus()? {
            terminal::warning(format!("it has no {surplus}, so that will be removed"));
        }
        if !self.yes {
            ensure!(terminal::is_interactive(), "nothing was restored: there is no terminal to ask at, so add --yes");
            ensure!(
                terminal::confirm(&format!("Restore it to {}?", home.root().display()), false)?,
                "nothing was restored"
            );
        }
        let earlier = restore.commit()?;
        terminal::status("Restored", home.root().display());
        terminal::note(format!("`toolcrib restore {}` brings back what it replaced", earlier.display()));
        toolcrib_runtime::await_servers(home).map(|()| ExitCode::SUCCESS)
    }
}

fn contents(manifest: &Manifest) -> String {
    let count = |part| manifest.files.keys().filter(|name| Part::of(name) == Some(part)).count() as u64;
    let parts = [
        (count(Part::Config) > 0).then(|| "the config".to_owned()),
        Some(text::counted(count(Part::Component), "component")),
        Some(text::counted(count(Part::Database), "store")),
        (count(Part::Secret) > 0).then(|| "secrets".to_owned()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
