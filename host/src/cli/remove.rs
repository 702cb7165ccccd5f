//! `toolcrib remove`.

use std::collections::BTreeSet;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

use super::{consent, revoke, terminal};
use crate::catalog::{Code, discover, standard};
use crate::disk;
use crate::home::Home;
use crate::secrets::Secrets;
use crate::trust::data::Data;
use crate::trust::{Edit, Installed, Permission, Profile, secret_uses};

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
    pub fn run(self, home: &Home) -> Result<ExitCode> {
        let name = &self.name;
        let path = Installed::path(home, name);
        let has_file = !name.contains(std::path::is_separator) && path.symlink_metadata().is_ok();
        let delete_file =
            || disk::remove_if_present(&path).with_context(|| format!("cannot delete {}", path.display()));
        match discover::check_name(name) {
            Ok(()) => {}
            // It was never served, so any table or data of that name is not its own.
            Err(_) if has_file => {
                delete_file()?;
                terminal::status("Removed", path.display());
                return Ok(ExitCode::SUCCESS);
            }
            Err(_) if standard::find(name).is_some() => bail!(
                "`{name}` is built in. To turn it off, put `enabled = false` under [components.{name}] in {}",
                home.config().display()
            ),
            Err(_) => return Err(Installed::unknown(home, name)),
        }

        let (mut edit, data) = (Edit::begin(home, name)?, Data::of(home, name));
        let has_data = data.exists() || (self.purge && !data.kept().is_empty());
        if !has_file && !has_data && !edit.config.components.contains_key(name) {
            return Err(Installed::unknown(home, name));
        }
        let file = Code::from_file(&path).ok().map(|code| code.digest.clone());
        let approved = Profile::approved(home, name)?.map(|approved| approved.sha256);
        let owner = edit.standing.pin.clone().or(file).or(approved);

        // The file goes first: without its table it would be served again, even if it was held back.
        delete_file()?;
        let kept = if self.purge { data.purge().map(|()| None)? } else { data.set_aside(owner.as_ref())? };
        edit.remove_table();
        let config = edit.write()?;
        Profile::forget(home, name)?;

        terminal::status("Removed", name);
        if let Some(path) = kept {
            terminal::status("Kept", format!("its data, as {}", path.display()));
            terminal::note(format!(
                "installing the same file brings it back; `toolcrib remove {name} --purge` deletes it"
            ));
        } else if has_data {
            terminal::status("Deleted", "its data");
        }
        let (uses, stored) = (secret_uses(home, &config), Secrets::load(home).unwrap_or_default());
        let in_use: BTreeSet<_> = uses.iter().flat_map(|(_, used)| used.secrets()).map(|secret| secret.name).collect();
        let its: BTreeSet<_> =
            edit.standing.granted.iter().flat_map(Permission::secrets).map(|secret| secret.name).collect();
        for secret in its.difference(&in_use).filter(|secret| stored.is_stored(secret)) {
            terminal::note(format!(
                "nothing uses the secret {secret} now; `toolcrib secret remove {secret}` deletes it"
            ));
        }
        revoke::warn_if_not_in_effect(&edit);
        consent::name_clients_to_restart(home);
        Ok(ExitCode::SUCCESS)
    }
}
