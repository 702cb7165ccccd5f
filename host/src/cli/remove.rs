//! `toolcrib remove`.

use std::process::ExitCode;

use anyhow::Result;
use toolcrib_runtime::Host;
use toolcrib_trust::Removal;

use super::{consent, revoke, terminal};

const EXAMPLES: &str = "toolcrib remove weather";

/// Remove a component and its grants
///
/// Its data is kept, for the same file alone.
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Remove {
    /// The component
    name: String,

    /// Delete its data too, and any that was kept under its name before
    #[arg(long)]
    purge: bool,

    /// Accepted so that scripts can treat all commands alike; nothing is asked
    #[arg(long, short, hide = true)]
    yes: bool,
}

impl Remove {
    pub fn run(self, host: &Host) -> Result<ExitCode> {
        let name = &self.name;
        let Removal { kept, had_data, unused_secrets, config_error } = toolcrib_trust::remove(host, name, self.purge)?;

        toolcrib_runtime::await_servers(&host.home)?;
        terminal::status("Removed", name);
        if let Some(path) = kept {
            terminal::status("Kept", format!("its data, as {}", path.display()));
            terminal::note(format!(
                "installing the same file brings it back; `toolcrib remove {name} --purge` deletes it"
            ));
        } else if had_data {
            terminal::status("Deleted", "its data");
        }
        for secret in unused_secrets {
            terminal::note(format!(
                "nothing uses the secret {secret} now; `toolcrib secret remove {secret}` deletes it"
            ));
        }
        revoke::warn_of_mistake(config_error);
        consent::name_clients_to_restart(&host.home);
        Ok(ExitCode::SUCCESS)
    }
}
