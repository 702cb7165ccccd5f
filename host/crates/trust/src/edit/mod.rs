//! Changes to one component's table in `config.toml`. The rest of the file stays as the operator wrote it.

mod comments;
pub(crate) mod lists;

use anyhow::{Context, Result, bail};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value, value};
use toolcrib_model::{Config, Digest, Entry, Form, GrantKey, Lock, Origin, Permission, Placement, SecretConfig, disk};
use toolcrib_runtime::{Host, Policy};

use super::Configured;

/// Other commands wait, and servers do not reload, for as long as this lives.
pub struct Edit<'a> {
    host: &'a Host,
    component: &'a str,
    /// The config as it was.
    pub config: Config,
    /// The component's grants as they were.
    pub configured: Configured,
    document: DocumentMut,
    _lock: Lock,
}

impl<'a> Edit<'a> {
    pub fn begin(host: &'a Host, component: &'a str) -> Result<Self> {
        Self::of(host, component, Lock::to_change(&host.home)?, host.config()?)
    }

    /// For an edit that grants nothing, which must work even if the config has mistakes outside this table.
    pub fn begin_taking_away(host: &'a Host, component: &'a str) -> Result<Self> {
        let lock = Lock::to_change(&host.home)?;
        Self::of(host, component, lock, read_despite_mistakes(host, Config::read(&host.home)?, component)?)
    }

    fn of(host: &'a Host, component: &'a str, _lock: Lock, config: Config) -> Result<Self> {
        let (document, configured) = (config.text().parse()?, Configured::of(host, &config, component));
        Ok(Self { host, component, config, configured, document, _lock })
    }

    pub fn pin(&mut self, digest: &Digest) {
        set(self.table(), "sha256", digest.as_str().into());
    }

    /// Gives it a private folder, unless the operator has said otherwise.
    pub fn give_home(&mut self) {
        self.table().entry("home").or_insert(value(true));
    }

    pub fn unpin(&mut self) {
        self.table().remove("sha256");
    }

    pub fn add(&mut self, permission: &Permission) {
        if !self.configured.has(permission) {
            self.spell_out_default(permission.key);
            insert(self.table(), permission);
            self.configured.granted.push(permission.clone());
        }
    }

    /// Takes away a grant, given as it is in `configured`.
    pub fn remove(&mut self, permission: &Permission) {
        let key = permission.key;
        self.spell_out_default(key);
        self.configured.granted.retain(|held| held != permission);
        let has_default = self.defaults().iter().any(|default| default.key == key);
        let table = self.table();
        let Some(item) = table.get_mut(key.name) else { return };
        let emptied = match &permission.entry {
            Entry::On => true,
            Entry::Named { name, .. } => {
                item.as_table_like_mut().is_some_and(|entries| entries.remove(name).is_some() && entries.is_empty())
            }
            Entry::Header(secret) => remove_header(item, secret),
            Entry::Value(value) => item.as_array_mut().is_some_and(|list| {
                lists::remove(list, |entry| {
                    entry.as_str().is_some_and(|entry| (key.parse)(entry).as_ref() == Ok(value))
                });
                list.is_empty()
            }),
        };
        // For a standard component, a key that is not written means its default.
        match (emptied, has_default) {
            (false, _) => {}
            (true, false) => drop(table.remove(key.name)),
            (true, true) if key.form == Form::Switch => set(table, key.name, false.into()),
            (true, true) => set(table, key.name, Array::new().into()),
        }
    }

    pub fn remove_table(&mut self) {
        if let Some(components) = self.document.get_mut("components").and_then(Item::as_table_like_mut) {
            components.remove(self.component);
        }
    }

    /// Why a server would refuse the config as it now is.
    pub fn check(&self) -> Result<()> {
        let edited = Config::parse(self.edited_text(), self.host.home.config(), &toolcrib_capabilities::keys())?;
        Policy::new(self.host, self.host.with_connected(edited)?, &[]).map(drop)
    }

    /// Writes the file, and returns what it now says.
    pub fn write(&self) -> Result<Config> {
        let (edited, path) =
            (read_despite_mistakes(self.host, self.edited_text(), self.component)?, self.host.home.config());
        if edited.text() != self.config.text() {
            // An editor takes no lock.
            if Config::read(&self.host.home)? != self.config.text() {
                bail!("{} was changed meanwhile; try again", path.display());
            }
            disk::write_atomically(&path, edited.text().as_bytes())
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(edited)
    }

    fn edited_text(&self) -> String {
        comments::carry_over(self.config.text(), &self.document.to_string())
    }

    fn defaults(&self) -> Vec<Permission> {
        let standard = self.host.standard(self.component);
        standard.map(|found| toolcrib_capabilities::asked(&found.description.grants)).unwrap_or_default()
    }

    /// A written key replaces a standard component's default, so the default is written before it is changed.
    fn spell_out_default(&mut self, key: &GrantKey) {
        if self.table().contains_key(key.name) {
            return;
        }
        // A default secret follows its endpoint setting, so it is taken as it is in effect.
        let defaults = if key.form == Form::Headers { self.configured.granted.clone() } else { self.defaults() };
        defaults.iter().filter(|default| default.key == key).for_each(|default| insert(self.table(), default));
    }

    /// The component's table. A new one goes at the end of the file, below any last comments.
    fn table(&mut self) -> &mut dyn TableLike {
        let components = self.document.get("components");
        if components.is_none_or(|all| all.is_table() && all.get(self.component).is_none()) {
            let mut table = Table::new();
            let last_lines = self.document.trailing().as_str().unwrap_or_default().trim_end().to_owned();
            if !last_lines.is_empty() {
                table.decor_mut().set_prefix(format!("{last_lines}\n\n"));
            }
            self.document.set_trailing("");
            table.set_position(Some(isize::MAX));
            let mut components = Table::new();
            components.set_implicit(true);
            self.document.entry("components").or_insert(components.into())[self.component] = table.into();
        }
        let table = self.document["components"][self.component].or_insert(value(InlineTable::new()));
        table.as_table_like_mut().expect("the config was parsed, so this is a table")
    }
}

fn read_despite_mistakes(host: &Host, text: String, component: &str) -> Result<Config> {
    let keys = toolcrib_capabilities::keys();
    let config = Config::parse(text.clone(), host.home.config(), &keys).or_else(|error| {
        let valid = Config::valid_parts(&text, &host.home, &keys).filter(|(_, faulty)| !faulty.contains(component));
        valid.map(|(config, _)| config).ok_or(error)
    })?;
    Ok(host.with_connected(config.clone()).unwrap_or(config))
}

fn insert(table: &mut dyn TableLike, permission: &Permission) {
    let key = permission.key.name;
    match &permission.entry {
        Entry::On => set(table, key, true.into()),
        Entry::Header(secret) => insert_header(table, secret),
        Entry::Named { name, value: text } => {
            let entries = table.entry(key).or_insert(value(InlineTable::new())).as_table_like_mut();
            entries.into_iter().for_each(|entries| set(entries, name, text.into()));
        }
        Entry::Value(text) => {
            let list = table.entry(key).or_insert(value(Array::new())).as_array_mut();
            list.into_iter().for_each(|list| lists::push(list, text.into()));
        }
    }
}

/// Sets a key, and keeps the comment after it.
fn set(table: &mut dyn TableLike, key: &str, mut new: Value) {
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        None => drop(table.insert(key, new.into())),
    }
}

/// An origin gets one value for a header, so this replaces an earlier one.
fn insert_header(table: &mut dyn TableLike, secret: &SecretConfig) {
    let mut entry = Table::new();
    entry["origin"] = value(secret.origin.to_string());
    let (key, name) = placement(secret);
    entry[key] = value(name);
    entry["value"] = value(&secret.value);
    if secret.optional {
        entry["optional"] = value(true);
    }
    let Some(item) = table.get_mut("secrets") else {
        table.insert("secrets", ArrayOfTables::from_iter([entry]).into());
        return;
    };
    remove_header(item, secret);
    match item {
        Item::ArrayOfTables(entries) => entries.push(entry),
        Item::Value(Value::Array(list)) => lists::push(list, entry.into_inline_table().into()),
        _ => {}
    }
}

fn placement(secret: &SecretConfig) -> (&'static str, &str) {
    match secret.placement() {
        Placement::Header(name) => ("header", name),
        Placement::Env(name) => ("env", name),
    }
}

/// Returns whether none is left.
fn remove_header(item: &mut Item, secret: &SecretConfig) -> bool {
    let is_it = |entry: &dyn TableLike| {
        let text = |key| entry.get(key).and_then(Item::as_str).unwrap_or_default();
        let (key, name) = placement(secret);
        text("origin").parse::<Origin>().as_ref() == Ok(&secret.origin) && text(key).eq_ignore_ascii_case(name)
    };
    match item {
        Item::ArrayOfTables(entries) => {
            entries.retain(|entry| !is_it(entry));
            entries.is_empty()
        }
        Item::Value(Value::Array(list)) => {
            lists::remove(list, |entry| entry.as_inline_table().is_some_and(|entry| is_it(entry)));
            list.is_empty()
        }
        _ => false,
    }
}
