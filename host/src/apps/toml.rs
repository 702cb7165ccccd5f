//! Codex's config, in TOML.

use anyhow::{Context, Result};
use serde::Deserialize;
use toml_edit::{Array, DocumentMut, Item, Table, TableLike, value};

use super::{Launch, NAME, Servers};

pub fn servers(text: &str) -> Result<Servers> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct File {
        mcp_servers: Servers,
    }
    Ok(toml_edit::de::from_str::<File>(text).context("it is not valid")?.mcp_servers)
}

pub fn find(text: &str) -> Result<Option<Launch>> {
    servers(text)?.remove(NAME).map(serde_json::from_value).transpose().context("it is not valid")
}

pub fn unregister(text: &str, server: &str) -> Result<String> {
    edit(text, |servers| {
        servers.remove(server);
        Ok(())
    })
}

pub fn register(text: &str, launch: &Launch) -> Result<String> {
    edit(text, |servers| {
        let entry = table(servers, NAME)?;
        entry.insert("command", value(&launch.command));
        entry.insert("args", value(Array::from_iter(&launch.args)));
        Ok(())
    })
}

fn edit(text: &str, change: impl FnOnce(&mut dyn TableLike) -> Result<()>) -> Result<String> {
    let mut document: DocumentMut = text.parse().context("it is not valid TOML")?;
    change(table(document.as_table_mut(), "mcp_servers")?)?;
    let edited = document.to_string();
    Ok(if text.contains("\r\n") { edited.replace("\r\n", "\n").replace('\n', "\r\n") } else { edited })
}

fn table<'a>(parent: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(key, Item::Table(table));
    }
    parent.get_mut(key).and_then(Item::as_table_like_mut).with_context(|| format!("its `{key}` is not a table"))
}
