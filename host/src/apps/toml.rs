//! Codex's config, in TOML.

use anyhow::{Context, Result};
use serde::Deserialize;
use toml_edit::{Array, DocumentMut, Item, Table, TableLike, value};

use super::{Launch, NAME};

pub fn find(text: &str) -> Result<Option<Launch>> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct File {
        mcp_servers: Servers,
    }
    #[derive(Default, Deserialize)]
    struct Servers {
        toolcrib: Option<Launch>,
    }
    Ok(toml_edit::de::from_str::<File>(text).context("it is not valid")?.mcp_servers.toolcrib)
}

pub fn register(text: &str, launch: &Launch) -> Result<String> {
    let mut document: DocumentMut = text.parse().context("it is not valid TOML")?;
    let entry = table(table(document.as_table_mut(), "mcp_servers")?, NAME)?;
    entry.insert("command", value(&launch.command));
    entry.insert("args", value(Array::from_iter(&launch.args)));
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
