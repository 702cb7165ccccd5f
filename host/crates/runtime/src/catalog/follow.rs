//! Decides what a running server makes of its config file, which may be mistaken, missing or half written.
//!
//! Only a complete file can widen access. Whatever else is there can still take it away.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind, Read};
use std::time::{Duration, Instant};

use toolcrib_capabilities::{has_writer, keys, with_defaults};
use toolcrib_model::{ComponentConfig, Config, Form, Permission};

use crate::Host;

/// A file that may have been cut short looks just like one whose last line was deleted. It counts as complete once
/// it has stayed the same for this long.
const DOUBT: Duration = Duration::from_secs(5);

pub struct ConfigFollower {
    /// The last complete config, less whatever has been taken away since.
    pub applied: Config,
    /// The file's text, and since when it has had it.
    seen: (String, Instant),
}

#[derive(Default)]
pub struct Reading {
    /// Why the file is not fully in effect.
    pub problem: Option<String>,
    /// Whether reading it again may help, even if it does not change.
    pub retry: bool,
    /// Whether something that it takes away may not have been seen.
    pub unread: bool,
}

impl ConfigFollower {
    pub fn new(applied: Config) -> Self {
        Self { seen: (applied.text().to_owned(), Instant::now()), applied }
    }

    pub fn read(&mut self, host: &Host) -> Reading {
        let path = host.home.config();
        let (text, being_written) = match read(&path) {
            Ok(read) => read,
            Err(error) => {
                let problem = Some(format!("keeping the last good config: cannot read {}: {error}", path.display()));
                return Reading { problem, retry: true, unread: true };
            }
        };
        if self.seen.0 != text {
            self.seen = (text.clone(), Instant::now());
        }
        let is_new = self.seen.1.elapsed() < DOUBT;
        if being_written && is_new {
            return Reading { problem: None, retry: true, unread: true };
        }
        let is_blank = |text: &str| text.trim_start_matches('\u{feff}').trim().is_empty();
        let config = match Config::parse(text.clone(), path.clone(), &keys()) {
            Ok(config) => config.approving_trial(&host.home),
            Err(error) => {
                if let Some((valid, faulty)) = Config::valid_parts(&text, &host.home, &keys()) {
                    self.narrow(host, &valid, &faulty);
                }
                let problem = format!("keeping the last good config, less what the new one takes away: {error:#}");
                return Reading { problem: Some(problem), ..Reading::default() };
            }
        };
        let emptied = is_blank(&text) && !is_blank(self.applied.text());
        let in_doubt = being_written || (is_new && !emptied && config.lacks_last_key_of(&self.applied));
        if !emptied && !in_doubt {
            self.applied = config;
            return Reading::default();
        }
        self.narrow(host, &config, &BTreeSet::new());
        let problem = emptied.then(|| {
            format!(
                "{} is empty or missing, so nothing more is allowed until it has text or the server restarts",
                path.display()
            )
        });
        Reading { problem, retry: in_doubt, unread: false }
    }

    /// Keeps only what `partial` allows too. In the `faulty` tables, a key that is missing may be one that was misspelt.
    fn narrow(&mut self, host: &Host, partial: &Config, faulty: &BTreeSet<String>) {
        let applied = &mut self.applied;
        applied.read_only |= partial.read_only;
        // Any difference could be a limit that was added or one that was cut off, so only unchanged scopes stay.
        if let Some(oauth) = &mut applied.oauth {
            let same_issuer =
                partial.oauth.as_ref().filter(|new| (&new.issuer, &new.audience) == (&oauth.issuer, &oauth.audience));
            let unchanged = same_issuer
                .map_or(0, |new| new.scopes.iter().zip(&oauth.scopes).take_while(|(new, old)| new == old).count());
            oauth.scopes.truncate(unchanged);
        }
        add_missing(&mut applied.exclude, partial.exclude.iter().filter(|line| !line.starts_with('!')));
        add_missing(&mut applied.protect, partial.protect.iter().filter(|line| !line.starts_with('!')));
        if applied.workspace.iter().any(|folder| partial.workspace.contains(folder)) {
            applied.workspace.retain(|folder| partial.workspace.contains(folder));
        }

        let is_gone =
            |name: &str| host.standard(name).is_none() && !host.home.components().join(format!("{name}.wasm")).exists();
        applied.components.retain(|name, _| partial.components.contains_key(name) || !is_gone(name));
        let names: BTreeSet<_> = applied.components.keys().chain(partial.components.keys()).cloned().collect();
        for name in names {
            let in_effect = |table: Option<&ComponentConfig>| {
                let table = table.cloned().unwrap_or_default();
                let defaults = host.standard(&name).map(|standard| &standard.description.grants);
                defaults.and_then(|defaults| with_defaults(table.clone(), defaults).ok()).unwrap_or(table)
            };
            let (mut table, new) = (in_effect(applied.components.get(&name)), in_effect(partial.components.get(&name)));
            let may_be_misspelt =
                |held: &Permission| faulty.contains(&name) && !new.written.contains_key(held.key.name);
            let still_readable = |wanted: &&Permission| {
                wanted.key.form == Form::Folders { writable: false }
                    && table.granted.iter().any(|held| held.folder() == wanted.folder())
            };
            let readable: Vec<_> = new.granted.iter().filter(still_readable).cloned().collect();
            table.granted.retain(|held| new.granted.contains(held) || may_be_misspelt(held));
            add_missing(&mut table.granted, readable.iter());
            // So that no default comes back.
            table.written.extend(keys().iter().map(|key| (key.name.to_owned(), serde_json::Value::Null)));
            add_missing(&mut table.disabled_tools, new.disabled_tools.iter());
            table.enabled = new.enabled.filter(|enabled| !enabled).or(table.enabled);
            table.sha256 = table.sha256.or(new.sha256);
            applied.components.insert(name, table);
        }
    }
}

fn add_missing<'a, T: Clone + PartialEq + 'a>(list: &mut Vec<T>, more: impl Iterator<Item = &'a T>) {
    for item in more {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}

/// The file's text, and whether a program has it open for writing. A missing file is an empty one.
fn read(path: &std::path::Path) -> io::Result<(String, bool)> {
    let mut file = match std::fs::File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Default::default()),
        opened => opened?,
    };
    let (mut text, being_written) = (String::new(), has_writer(&file) == Some(true));
    file.read_to_string(&mut text).map(|_| (text, being_written))
}
