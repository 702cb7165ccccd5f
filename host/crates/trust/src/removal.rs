//! Removing a component with its grants and its data, as one transaction.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use toolcrib_model::{Permission, Secrets, disk};
use toolcrib_runtime::Host;

use crate::data::Data;
use crate::{Edit, Installed, Profile, secret_uses};

#[derive(Default)]
pub struct Removal {
    /// Where its data now is.
    pub kept: Option<PathBuf>,
    pub had_data: bool,
    /// Stored secrets that nothing uses any more.
    pub unused_secrets: BTreeSet<String>,
    /// A mistake elsewhere in the config.
    pub config_error: Option<anyhow::Error>,
}

/// `purge` deletes its data, which is otherwise kept for the same bytes alone.
pub fn remove(host: &Host, name: &str, purge: bool) -> Result<Removal> {
    let (home, path) = (&host.home, Installed::path(&host.home, name));
    if home.ignores_case() {
        Installed::check_case(host, name)?;
    }
    let has_file = !name.contains(std::path::is_separator) && path.symlink_metadata().is_ok();
    let delete_file = || disk::remove_if_present(&path).with_context(|| format!("cannot delete {}", path.display()));
    match host.check_name(name) {
        Ok(()) => {}
        // It was never served, so any table or data of that name is not its own.
        Err(_) if has_file => return delete_file().map(|()| Removal::default()),
        Err(_) if host.standard(name).is_some() => bail!(
            "`{name}` is built in. To turn it off, put `enabled = false` under [components.{name}] in {}",
            home.config().display()
        ),
        Err(_) => return Err(Installed::unknown(host, name)),
    }

    let (mut edit, data) = (Edit::begin_taking_away(host, name)?, Data::of(home, name));
    let had_data = data.exists() || (purge && !data.kept().is_empty());
    if !has_file && !had_data && !edit.config.components.contains_key(name) {
        return Err(Installed::unknown(host, name));
    }
    let file = Installed::code(home, name).map(|code| code.digest.clone());
    let owner = edit.configured.pin.clone().or(file).or(Profile::approved(home, name)?.map(|last| last.sha256));

    // The file goes first: without its table it would be served again, even if it was held back.
    delete_file()?;
    let kept = if purge { data.purge().map(|()| None)? } else { data.set_aside(owner.as_ref())? };
    edit.remove_table();
    let (uses, stored) = (secret_uses(host, &edit.write()?), Secrets::load(home).unwrap_or_default());
    Profile::forget(home, name)?;

    let its = edit.configured.granted.iter().flat_map(Permission::secrets).map(|secret| secret.name);
    let unused = its.filter(|secret| stored.is_stored(secret) && !uses.iter().any(|(_, used)| used.draws_on(secret)));
    Ok(Removal { kept, had_data, unused_secrets: unused.map(Into::into).collect(), config_error: edit.check().err() })
}
