//! The grants to suggest, from what the operator gave and what the survey found.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::{Value, json};
use toolcrib_model::{Origin, stand_in};

use super::{Survey, is_secret_name};
use crate::package::Invocation;

/// More than this is a list of links, and no longer a suggestion.
const MOST_ORIGINS: usize = 4;
/// Labels of hosts that are there to be read by people, or as examples.
const NOT_SERVICES: [&str; 9] =
    ["docs", "developer", "developers", "www", "example", "help", "support", "staging", "localhost"];
/// A file that a variable with one of these words names is only read.
const READ_ONLY_WORDS: [&str; 6] = ["CERT", "CONFIG", "CREDENTIAL", "KEY", "SPEC", "TOKEN"];

impl Survey {
    /// As a description has them. `needed` are the keys that the server will not start without.
    pub fn suggest(&self, given: &Invocation, needed: &[String]) -> Value {
        let values = given.values();
        let named: Vec<_> = values
            .iter()
            .filter_map(|(name, value)| Some((&**name, Origin::of_url(value).ok()?.to_string())))
            .collect();
        // An operator who names an address has a server of their own, in place of the vendor's.
        let origins = if named.is_empty() {
            self.likely_origins()
        } else {
            named.iter().map(|(_, origin)| origin.clone()).collect()
        };
        // One origin for each key: where its name points, and for a key that is in use, otherwise the first.
        let origin_for = |variable: &str, in_use: bool| {
            let word = variable.split('_').next().unwrap_or_default();
            let by_variable =
                named.iter().find(|(name, _)| name.split('_').next() == Some(word)).map(|(_, origin)| origin);
            let by_host = || {
                origins
                    .iter()
                    .find(|origin| labels(origin).any(|label| label.eq_ignore_ascii_case(word) && label != "api"))
            };
            by_variable.or_else(by_host).or(origins.first().filter(|_| in_use))
        };

        let settings = self.settings();
        let in_values = values.iter().flat_map(|(_, value)| stand_in::find(value));
        let mut keys: BTreeMap<_, _> = in_values.chain(needed.iter().cloned()).map(|name| (name, true)).collect();
        if keys.is_empty() {
            keys.extend(settings.keys().filter(|name| is_secret_name(name)).map(|name| (name.to_string(), false)));
        }
        let secrets = keys.iter().filter_map(|(secret, in_use)| {
            let holder = values.iter().find(|(name, value)| !name.is_empty() && stand_in::find(value).any(|it| it == *secret));
            let origin = origin_for(holder.map_or(secret, |(name, _)| name), *in_use)?;
            let about = settings.get(&**secret).unwrap_or(&"");
            Some(json!({"origin": origin, "env": secret, "value": format!("${{{secret}}}"), "optional": !in_use, "description": about}))
        });

        let (mut read, mut write) = (BTreeSet::new(), BTreeSet::new());
        for (name, path) in
            values.iter().map(|(name, value)| (name, Path::new(value))).filter(|(_, path)| path.is_absolute())
        {
            let is_input =
                path.is_file() && (name.is_empty() || READ_ONLY_WORDS.iter().any(|word| name.contains(word)));
            let folder = if path.is_dir() {
                Some(path)
            } else {
                path.parent().filter(|it| it.parent().is_some() && it.is_dir())
            };
            if is_input { &mut read } else { &mut write }.extend(folder);
        }
        json!({
            "net": origins.iter().collect::<BTreeSet<_>>(),
            "read": read.difference(&write).collect::<Vec<_>>(),
            "write": write,
            "secrets": secrets.collect::<Vec<_>>(),
            "settings": settings.iter().map(|(name, about)| (*name, json!({"description": about}))).collect::<Value>(),
        })
    }

    /// The APIs that are named as the package is; failing those, other hosts so named; failing those, any API.
    fn likely_origins(&self) -> Vec<String> {
        let rank = |(origin, is_api): (&String, &bool)| {
            let is_own = labels(origin).any(|label| self.words.iter().any(|word| label.starts_with(word.as_str())));
            let is_service = origin.contains('.')
                && !labels(origin).any(|label| NOT_SERVICES.contains(&label) && !(*is_api && label == "www"));
            (is_service && (is_own || *is_api)).then(|| (u8::from(!is_own) * 2 + u8::from(!is_api), origin.clone()))
        };
        let mut ranked: Vec<_> = self.origins.iter().filter_map(rank).collect();
        ranked.sort_by_key(|(rank, origin)| (*rank, !origin.starts_with("https://api."), origin.len()));
        let best = ranked.first().map(|(rank, _)| *rank);
        ranked
            .into_iter()
            .filter(|(rank, _)| Some(*rank) == best)
            .take(MOST_ORIGINS)
            .map(|(_, origin)| origin)
            .collect()
    }
}

fn labels(origin: &str) -> impl Iterator<Item = &str> {
    origin.split_once("://").map_or("", |(_, host)| host).split(['.', '-', ':'])
}
