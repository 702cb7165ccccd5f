//! Joins the config, the standard components and the drop-ins into a snapshot.

use std::collections::HashMap;
use std::sync::Arc;

use toolcrib_model::{ComponentConfig, Description, Digest, LONGEST_TOOL_NAME, ToolDescription, text};

use super::discover::DropIn;
use super::policy::{misspelt_tool, short_name};
use super::view::Views;
use super::{Code, Component, DescribeOutcome, Policy, Problem, Snapshot, Tool};
use crate::admission::CallQueue;
use crate::{Host, Standard};

fn disables(table: &ComponentConfig, component: &str, tool: &str) -> bool {
    table.disabled_tools.iter().any(|entry| short_name(component, entry) == tool)
}

pub struct Assembly<'a> {
    host: &'a Host,
    policy: &'a Policy,
    previous: &'a Snapshot,
    installed: Vec<&'a str>,
    snapshot: Snapshot,
}

/// What is known about each drop-in's bytes. `None` while they are being described.
pub type DescribeOutcomes = HashMap<Digest, (Arc<Code>, Option<DescribeOutcome>)>;

impl<'a> Assembly<'a> {
    pub fn run(
        host: &'a Host,
        policy: &'a Policy,
        previous: &'a Snapshot,
        drop_ins: &'a [DropIn],
        outcomes: &DescribeOutcomes,
    ) -> Snapshot {
        let snapshot = Snapshot {
            config: Arc::clone(&policy.config),
            workspace: policy.workspace.clone(),
            problems: policy.problems.clone(),
            standard: Arc::clone(&host.standard),
            views: Some(Views {
                host: host.clone(),
                named_workspace: policy.named_workspace.clone(),
                resident: policy.resident.clone(),
                made: Default::default(),
            }),
            ..Snapshot::default()
        };
        let installed =
            host.standard.iter().map(|standard| standard.name).chain(drop_ins.iter().map(|file| &*file.name));
        let mut assembly = Self { host, policy, previous, installed: installed.clone().collect(), snapshot };
        // Standard components come first, so that no drop-in can take one of their tools' names.
        host.standard.iter().for_each(|standard| assembly.add_standard(standard));
        drop_ins.iter().for_each(|file| assembly.add_drop_in(file, outcomes));

        for name in policy.config.components.keys().filter(|name| !installed.clone().any(|known| known == *name)) {
            let suggestion = text::did_you_mean(name, installed.clone());
            assembly.report(
                name,
                &format!("the config has a table for it, but there is no components/{name}.wasm.{suggestion}"),
            );
        }
        assembly.snapshot
    }

    fn report(&mut self, component: &str, message: &str) {
        self.snapshot.problems.push(Problem::new(Some(component), message));
    }

    fn is_off(&self, name: &str) -> bool {
        self.policy.disabled.contains(name)
            || self.policy.config.components.get(name).is_some_and(|table| table.enabled == Some(false))
    }

    fn add_standard(&mut self, standard @ Standard { name, description, .. }: &Standard) {
        let loaded = self.previous.components.get(*name).map(|loaded| Arc::clone(&loaded.code));
        match loaded.or_else(|| Code::of_standard(standard)) {
            _ if self.is_off(name) => {}
            Some(code) => self.add(name, &code, description),
            None => self.report(
                name,
                "this binary was built without it; install Python 3 with pip and venv and build again, or set `enabled = false`",
            ),
        }
    }

    fn add_drop_in(&mut self, DropIn { name, digest, .. }: &DropIn, outcomes: &DescribeOutcomes) {
        if self.is_off(name) && self.host.standard(name).is_none() {
            return;
        }
        let digest = match digest {
            Ok(digest) => digest,
            Err(reason) => return self.report(name, &format!("{name}.wasm was not loaded: {reason}")),
        };
        let pin = self.policy.config.components.get(name).and_then(|table| table.sha256.as_ref());
        if pin.is_some_and(|pin| pin != digest) {
            let advice = format!(
                "it is held back, because its file is not the one that its grants are pinned to; review it with `toolcrib approve {name}`"
            );
            return self.report(name, &advice);
        }
        match outcomes.get(digest) {
            Some((code, Some(DescribeOutcome::Described(description)))) => self.add(name, code, description),
            Some((_, Some(DescribeOutcome::Broken { reason, .. }))) => {
                self.report(name, &format!("{name}.wasm was not loaded: {reason}"))
            }
            _ => {
                self.snapshot.pending.insert(name.clone());
                // The old version serves meanwhile, unless the grants are now pinned to the new one.
                if let (None, Some(old)) = (pin, self.previous.components.get(name)) {
                    self.add(name, &old.code, &old.description);
                }
            }
        }
    }

    fn add(&mut self, name: &str, code: &Arc<Code>, description: &Arc<Description>) {
        let (table, grants) = self.policy.of(name);
        let grants = match grants {
            Ok(grants) => grants,
            Err(secret) => {
                return self.report(
                    name,
                    &format!(
                        "it is disabled, because the secret {secret} is not set; run `toolcrib secret set {secret}`"
                    ),
                );
            }
        };
        if let Some(reason) = misspelt_tool(name, &table, description) {
            self.report(name, &reason);
        }
        let standard = self.host.standard(name).is_some();
        let kept_queue =
            self.previous.components.get(name).map(|old| &old.queue).filter(|queue| queue.enforces(&grants.limits));
        let prefixed = table.prefix.unwrap_or(!standard);
        let component = Arc::new(Component {
            name: name.into(),
            standard,
            code: Arc::clone(code),
            description: Arc::clone(description),
            queue: kept_queue.cloned().unwrap_or_else(|| Arc::new(CallQueue::new(&grants.limits))),
            kept_terms: (!standard && table.keep_instance.unwrap_or(description.keep_instance))
                .then(|| self.policy.terms(&table, &code.digest)),
            grants,
            verbatim_schemas: table.verbatim_schemas,
            space: None,
            _whole: None,
            schemes: description.offers.schemes(prefixed.then_some(name)),
        });

        let prefix = if prefixed { format!("{name}__") } else { String::new() };
        // A component's one tool, such as `run_python`, has other uses than writing, and stays.
        let reads_only =
            self.policy.config.read_only && standard && description.tools.iter().any(ToolDescription::is_read_only);
        let enabled = description.tools.iter().enumerate();
        let enabled =
            enabled.filter(|(_, tool)| !disables(&table, name, &tool.name) && (!reads_only || tool.is_read_only()));
        let tools: Vec<_> = enabled
            .map(|(index, tool)| Tool::new(format!("{prefix}{}", tool.name), Arc::clone(&component), index))
            .collect();
        let intrudes = |tool: &&Tool| {
            self.snapshot.tools.contains_key(&tool.name) || (prefix.is_empty() && tool.name.contains("__"))
        };
        if let Some(tool) = tools.iter().find(intrudes) {
            let message = format!(
                "it was not loaded: its tool `{}` collides with another component's; remove `prefix = false`",
                tool.name
            );
            return self.report(name, &message);
        }
        if let Err(collision) = self.snapshot.add_offers(&component, &prefix, &self.installed) {
            return self.report(name, &collision);
        }
        for tool in tools {
            if tool.name.len() > LONGEST_TOOL_NAME {
                self.report(name, &format!("the tool name `{}` is longer than {LONGEST_TOOL_NAME} characters; give the file a shorter name", text::shorten(&tool.name, 100)));
            } else {
                self.snapshot.tools.insert(tool.name.clone(), Arc::new(tool));
            }
        }
        self.snapshot.components.insert(name.to_owned(), component);
    }
}
