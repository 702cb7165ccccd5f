//! `toolcrib science`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use toolcrib_runtime::Host;

use super::terminal::{self, Progress};
use crate::science;

const EXAMPLES: &str = "\
toolcrib science install target/tools/science/python-science.wasm
toolcrib science remove";

/// Give run_python numpy, pandas and matplotlib, or take them away
///
/// scripts/install-science, in toolcrib's source, builds the file and installs it. Its grants and limits are those of
/// the `python` component.
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Science {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Compile a science build, and serve it as run_python
    Install {
        /// What scripts/build-science made
        file: PathBuf,
    },
    /// Go back to the Python that is built in
    Remove,
}

impl Science {
    pub async fn run(self, host: &Host) -> Result<ExitCode> {
        match self.action {
            Action::Install { file } => {
                let progress = Progress::spinner("Compiling", science::COMPONENT);
                science::install(host, &file).await.with_context(|| format!("cannot install {}", file.display()))?;
                drop(progress);
                terminal::status("Installed", "numpy, pandas and matplotlib for run_python");
            }
            Action::Remove if science::remove(&host.home)? => terminal::status("Removed", "the science build"),
            Action::Remove => {
                terminal::status("Unchanged", "no science build is installed in this home");
                return Ok(ExitCode::SUCCESS);
            }
        }
        terminal::note("restart your MCP clients, and any server that is running, to use the change");
        Ok(ExitCode::SUCCESS)
    }
}
