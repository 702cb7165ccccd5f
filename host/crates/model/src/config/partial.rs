//! What can be learnt from a config file that has mistakes, or may not have been written to its end.

use std::collections::BTreeSet;

use toml_edit::{Document, DocumentMut, Item, Table};

use super::{Config, ConfigFile, VERSION};
use crate::{GrantKey, Home};

impl Config {
    /// The keys that are valid on their own, and the components whose tables had others.
    /// `None` if the text is not TOML, or is for a newer release.
    pub fn valid_parts(text: &str, home: &Home, keys: &[&'static GrantKey]) -> Option<(Self, BTreeSet<String>)> {
        let mut document: DocumentMut = text.parse().ok()?;
        if document.get("version").and_then(Item::as_integer) > Some(VERSION) {
            return None;
        }
        let parse = |table: Table| Self::parse(DocumentMut::from(table).to_string(), home.config(), keys).ok();
        let is_valid = |path: &[&str], item: &Item| {
            let nested = path.iter().rev().fold(item.clone(), |item, key| Table::from_iter([(*key, item)]).into());
            nested.into_table().ok().and_then(parse).is_some()
        };
        let mut faulty = BTreeSet::new();
        let components = document.get_mut("components").and_then(Item::as_table_like_mut);
        for (name, table) in components.into_iter().flat_map(|components| components.iter_mut()) {
            let table = table.as_table_like_mut()?;
            let invalid = table.iter().filter(|(key, item)| !is_valid(&["components", name.get(), key], item));
            for key in invalid.map(|(key, _)| key.to_owned()).collect::<Vec<_>>() {
                table.remove(&key);
                faulty.insert(name.get().to_owned());
            }
        }
        document.retain(|key, item| is_valid(&[key], item));
        let source = ConfigFile { path: home.config(), text: text.to_owned() };
        Some((Self { source, ..parse(document.into_table())? }, faulty))
    }

    /// Whether the last key of `earlier` is missing here, as it is from a file that was cut short.
    pub fn lacks_last_key_of(&self, earlier: &Self) -> bool {
        let present = key_paths(self.text());
        key_paths(earlier.text()).into_iter().max().is_some_and(|(_, last)| present.iter().all(|(_, key)| *key != last))
    }
}

/// Each key's place in the text, and its dotted path.
fn key_paths(text: &str) -> Vec<(usize, String)> {
    fn walk(table: &Table, path: &str, found: &mut Vec<(usize, String)>) {
        for (key, item) in table {
            let path = format!("{path}.{key}");
            match item {
                Item::Table(table) => walk(table, &path, found),
                Item::ArrayOfTables(tables) => tables.iter().for_each(|table| walk(table, &path, found)),
                value => found.push((value.span().unwrap_or_default().start, path)),
            }
        }
    }
    let mut found = Vec::new();
    Document::parse(text).iter().for_each(|document| walk(document.as_table(), "", &mut found));
    found
}
