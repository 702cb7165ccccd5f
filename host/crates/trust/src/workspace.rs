//! The folders that all standard tools use, for every server on the home: those in the config, and those that
//! `connect` gave to a client.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use toml_edit::{Array, DocumentMut, value};
use toolcrib_model::{Config, Connected, Home, Lock, Registration, disk, expand_tilde, normalize};
use toolcrib_runtime::{Host, Policy};

use crate::edit::lists;

/// Notes the folders that have been written into a client's config. With none, its server follows ours.
pub fn record_client(home: &Home, file: &Path, folders: &[PathBuf]) -> Result<()> {
    let (_lock, mut connected) = (Lock::to_change(home)?, Connected::load(home)?);
    if connected.clients.is_empty() && folders.is_empty() {
        return Ok(());
    }
    connected.clients.retain(|client| client.file != file);
    // Servers are told apart by their flags alone.
    connected.clients.iter_mut().filter(|client| client.flags == folders).for_each(|it| it.folders = folders.into());
    if !folders.is_empty() {
        connected.clients.insert(0, Registration { file: file.into(), flags: folders.into(), folders: folders.into() });
    }
    connected.save(home)
}

/// False if every server had it already. `folder` is absolute.
pub fn add(host: &Host, folder: &Path) -> Result<bool> {
    let (_lock, mut connected) = (Lock::to_change(&host.home)?, Connected::load(&host.home)?);
    let (config, mut document, mut list) = open(host)?;
    Policy::new(host, config.clone(), &[folder.into()])?;
    let mut changed = false;
    if !config.workspace.iter().any(|listed| is_same(listed, folder)) {
        // The default folder stays for as long as there is something in it.
        let default = host.home.workspace();
        if list.is_empty() && default != folder && default.read_dir().is_ok_and(|mut entries| entries.next().is_some())
        {
            lists::push(&mut list, text(&default)?.into());
        }
        lists::push(&mut list, text(folder)?.into());
        document["workspace"] = value(list);
        save(&host.home, &document)?;
        changed = true;
    }
    for client in connected.clients.iter_mut().filter(|client| !client.folders.iter().any(|it| is_same(it, folder))) {
        client.folders.push(folder.into());
        changed = true;
    }
    if connected.clients.is_empty() { Ok(changed) } else { connected.save(&host.home).map(|()| changed) }
}

pub fn remove(host: &Host, folder: &Path) -> Result<()> {
    let (_lock, mut connected) = (Lock::to_change(&host.home)?, Connected::load(&host.home)?);
    let (config, mut document, mut list) = open(host)?;
    let in_config = config.workspace.iter().any(|listed| is_same(listed, folder));
    let in_a_client = connected.clients.iter().flat_map(|client| &client.folders).any(|it| is_same(it, folder));
    ensure!(
        in_config || in_a_client,
        "{} was not added to the workspace; `toolcrib workspace list` shows the folders",
        folder.display()
    );
    if in_a_client {
        connected.clients.iter_mut().for_each(|client| client.folders.retain(|it| !is_same(it, folder)));
        connected.save(&host.home)?;
    }
    if in_config {
        lists::remove(&mut list, |entry| entry.as_str().is_some_and(|listed| is_same(listed.as_ref(), folder)));
        // The key stays, so that running servers do not take the file for one that was cut short.
        document["workspace"] = value(list);
        save(&host.home, &document)?;
    }
    Ok(())
}

/// The config, its document, and its `workspace` as a list.
fn open(host: &Host) -> Result<(Config, DocumentMut, Array)> {
    let config = Config::load(&host.home, &toolcrib_capabilities::keys())?;
    let document: DocumentMut = config.text().parse()?;
    let written = document.get("workspace").and_then(|item| item.as_value());
    let list = written.map(|one| one.as_array().cloned().unwrap_or_else(|| Array::from_iter(one.as_str())));
    Ok((config, document, list.unwrap_or_default()))
}

fn save(home: &Home, document: &DocumentMut) -> Result<()> {
    let path = home.config();
    disk::write_atomically(&path, document.to_string().as_bytes())
        .with_context(|| format!("cannot write {}", path.display()))
}

fn text(folder: &Path) -> Result<&str> {
    folder.to_str().with_context(|| format!("{} is not UTF-8, so the config cannot name it", folder.display()))
}

fn is_same(listed: &Path, folder: &Path) -> bool {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| normalize(path));
    expand_tilde(listed).is_ok_and(|listed| real(&listed) == real(folder))
}
