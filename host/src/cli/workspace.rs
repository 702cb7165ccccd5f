//! `toolcrib workspace`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use toolcrib_capabilities::Boundaries;
use toolcrib_model::{expand_tilde, normalize, text};
use toolcrib_runtime::{Host, await_servers};
use toolcrib_trust::workspace;

use super::terminal;

const EXAMPLES: &str = "\
toolcrib workspace add ~/notes
toolcrib workspace list";

/// Manage the folders that all standard tools use
///
/// Running servers follow at once, and so do those of clients that `connect` gave a workspace. A server that you
/// start with `--workspace` keeps to its flags.
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Workspace {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Let the standard tools read and write a folder
    Add {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Take a folder away from them. Nothing in it is deleted
    Remove {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// List the folders. Relative paths start at the first
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

impl Workspace {
    pub fn run(self, host: &Host) -> Result<ExitCode> {
        let absolute = |folder: &Path| anyhow::Ok(normalize(&std::path::absolute(expand_tilde(folder)?)?));
        match self.action {
            Action::Add { folder } => {
                let folder = absolute(&folder)?;
                let verb = if workspace::add(host, &folder)? { "Added" } else { "Unchanged" };
                await_servers(&host.home)?;
                terminal::status(verb, folder.display());
            }
            Action::Remove { folder } => {
                let folder = absolute(&folder)?;
                workspace::remove(host, &folder)?;
                await_servers(&host.home)?;
                terminal::status("Removed", folder.display());
            }
            Action::List { json } => {
                let Boundaries { workspace, faults, .. } = Boundaries::new(&host.home, &host.config()?, &[]);
                let folders: Vec<_> = workspace.iter().map(|folder| folder.named.to_string_lossy()).collect();
                match json {
                    true => terminal::print_json(&folders)?,
                    false => folders.iter().try_for_each(|folder| terminal::print(text::one_line(folder)))?,
                }
                faults.iter().for_each(terminal::warning);
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
