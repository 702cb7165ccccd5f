//! `toolcrib pack`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use toolcrib_runtime::{Host, Loader};
use toolcrib_trust::source::{Fetching, Source};

use super::{help, review, terminal};

/// Make a component of a JavaScript project
#[derive(clap::Args)]
#[command(after_help = help::examples("toolcrib pack\ntoolcrib pack ~/code/weather --out weather.wasm"))]
pub struct Pack {
    /// The folder with its package.json
    #[arg(default_value = ".", value_name = "DIR")]
    folder: Source,

    /// The file to write [default: NAME.wasm, in that folder]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Pack {
    pub async fn run(self, host: &Host) -> Result<ExitCode> {
        let Source::Folder(folder) = &self.folder else {
            bail!("that folder has no package.json; `toolcrib new NAME --lang js` starts a project");
        };
        let (config, loader) = (host.config()?, Loader::new(host));
        let fetching = Fetching { home: &host.home, config: &config, loader: &loader, invocation: &Default::default() };
        let packed = review::fetch(&self.folder, &fetching).await?;
        let file = self.out.unwrap_or_else(|| folder.join(format!("{}.wasm", self.folder.name())));
        std::fs::write(&file, packed.bytes).with_context(|| format!("cannot write {}", file.display()))?;
        terminal::status("Packed", file.display());
        Ok(ExitCode::SUCCESS)
    }
}
