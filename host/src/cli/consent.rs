//! Asks the operator for grants and secrets, and tells them what came of it.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use toolcrib_model::{Home, Permission, Secrets, text};
use toolcrib_trust::Profile;
use toolcrib_trust::assess::{Assessment, State};
use toolcrib_trust::data::DataChange;

use super::terminal::{self, Style};
use super::{review, secret};
use crate::apps;

/// Which of the grants asked for to give. `yes` takes all but another component's secrets; with neither it
/// nor a terminal, none is given.
pub fn choose(asks: &[Assessment], yes: bool) -> Result<Vec<Permission>> {
    let open: Vec<_> = asks.iter().filter(|ask| ask.is_open()).collect();
    let interactive = !yes && terminal::is_interactive() && !open.is_empty();
    let (mut all, mut each) = (yes, false);
    while interactive && !all && !each {
        let answer = terminal::ask("Grant what it asks for?", "y: all, s: some, N: none, q: quit")?;
        match answer.unwrap_or("q".into()).to_lowercase().as_str() {
            "y" | "yes" | "a" | "all" => all = true,
            "s" | "some" => each = true,
            "" | "n" | "no" | "none" => return Ok(Vec::new()),
            "q" | "quit" => bail!("nothing was changed"),
            _ => {}
        }
    }
    let mut chosen = Vec::new();
    for Assessment { permission, state, note } in open {
        let wanted = match state {
            State::Borrowed => interactive && terminal::confirm(&format!("{note}. Allow that?"), false)?,
            _ => all || (each && terminal::confirm(&format!("Grant {permission}?"), false)?),
        };
        chosen.extend(wanted.then(|| permission.clone()));
    }
    Ok(chosen)
}

/// Says what was granted, and how to grant each thing that was not.
pub fn report(component: &str, asks: &[Assessment], chosen: &[Permission]) {
    chosen.iter().for_each(|permission| terminal::status("Granted", permission));
    for Assessment { permission, state, .. } in asks.iter().filter(|ask| !chosen.contains(&ask.permission)) {
        if matches!(state, State::Open | State::Borrowed) {
            let remedy = permission.command(component).map(|command| format!("; to allow it: {command}"));
            terminal::status_in(
                &Style::new().yellow(),
                "Withheld",
                format!("{permission}{}", remedy.unwrap_or_default()),
            );
        }
    }
}

/// Prompts for the secrets that these grants draw on and that are not stored, or says how to set them.
pub fn secrets(
    host: &toolcrib_runtime::Host,
    component: &str,
    granted: &[Permission],
    profile: Option<&Profile>,
) -> Result<()> {
    let stored = Secrets::load(&host.home)?;
    let mut missing = BTreeMap::new();
    for reference in granted.iter().flat_map(Permission::secrets).filter(|secret| !stored.is_stored(secret.name)) {
        *missing.entry(reference.name).or_insert(true) &= reference.optional;
    }
    for (name, optional) in missing {
        if terminal::is_interactive() {
            let declared = profile.iter().flat_map(|profile| &profile.description.grants.secrets);
            let purpose =
                declared.filter(|secret| secret.value.contains(name)).find(|secret| !secret.description.is_empty());
            if let Some(secret) = purpose {
                let purpose = review::flowing(&secret.description);
                terminal::note(format!(
                    "`{component}` says of {name}: {}",
                    text::one_line(&text::shorten(&purpose, 300))
                ));
            }
            let value = terminal::ask_hidden(&format!("{name} (hidden; Enter to skip)"))?;
            if !value.is_empty() {
                secret::store(host, name, value)?;
                continue;
            }
        }
        let remedy = format!("run `toolcrib secret set {name}`");
        match stored.get(name) {
            Some(_) => {
                terminal::note(format!("{name} is only in this environment, which clients do not pass on; {remedy}"))
            }
            None if optional => {
                terminal::note(format!("`{component}` can use the secret {name}; to give it, {remedy}"))
            }
            None => terminal::warning(format!("`{component}` is disabled until the secret {name} is set; {remedy}")),
        }
    }
    Ok(())
}

pub fn report_data(component: &str, change: &DataChange) {
    match change {
        DataChange::SetAside(path) => terminal::status(
            "Set aside",
            format!("the data of the component that had this name, as {}", path.display()),
        ),
        DataChange::Restored(path) => {
            terminal::status("Restored", format!("the data that was kept as {}", path.display()))
        }
        DataChange::Withheld => terminal::note(format!(
            "`{component}` starts with no data. What an earlier component of that name left is kept; \
             to hand it over, run `toolcrib grant {component} --inherit-data`"
        )),
    }
}

/// Running servers follow the change, but some clients never ask for the tools again.
pub fn name_clients_to_restart(home: &Home) {
    let (stale, current): (Vec<_>, Vec<_>) =
        apps::registered(home).into_iter().partition(|client| client.needs_restart);
    let titles =
        |clients: &[apps::Registered]| clients.iter().map(|client| client.title).collect::<Vec<_>>().join(", ");
    if !stale.is_empty() {
        terminal::status_in(&Style::new().yellow(), "Restart", format!("{} to see the change", titles(&stale)));
    }
    if !current.is_empty() {
        terminal::note(format!("no restart is needed for {}", titles(&current)));
    } else if stale.is_empty() {
        terminal::note(
            "servers follow this at once, but a client that lists tools only once, such as Claude Desktop, needs a restart",
        );
    }
}
