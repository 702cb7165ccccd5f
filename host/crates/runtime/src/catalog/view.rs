//! What a limited principal sees of a snapshot. A view is a snapshot too, so nothing that reads one can tell them more.

use std::collections::HashMap;
use std::path::{Component as Part, Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use toolcrib_capabilities::calls::Calls;
use toolcrib_model::{Config, Scope, disk, expand_tilde, normalize};

use super::policy::Resident;
use super::{Component, Policy, Snapshot, Tool};
use crate::Host;

/// Each may hold open databases. Past this many, they are made again as they are needed.
const MAX_VIEWS: usize = 256;

/// What a snapshot was made from, and the views that have been made of it.
pub(super) struct Views {
    pub host: Host,
    /// The folders that replaced the config's workspace.
    pub named_workspace: Vec<PathBuf>,
    pub resident: Resident,
    pub made: Mutex<HashMap<Arc<Scope>, Arc<Snapshot>>>,
}

impl Snapshot {
    /// The part that a principal with this scope may use, under the grants that then hold.
    pub fn seen_by(self: &Arc<Self>, scope: Option<&Arc<Scope>>) -> Arc<Self> {
        let Some((scope, views)) = scope.zip(self.views.as_ref()) else { return Arc::clone(self) };
        if let Some(view) = views.made.lock().get(scope) {
            return Arc::clone(view);
        }
        let view = Arc::new(self.limited_to(scope, views));
        let mut made = views.made.lock();
        if made.len() >= MAX_VIEWS {
            made.clear();
        }
        Arc::clone(made.entry(Arc::clone(scope)).or_insert(view))
    }

    fn limited_to(&self, scope: &Scope, views: &Views) -> Self {
        let host = Host { home: views.host.home.clone().in_space(scope.space.clone()), ..views.host.clone() };
        let workspace = scope.workspace.clone().map_or_else(|| views.named_workspace.clone(), |own| vec![own]);
        let mut policy =
            Policy::despite_faults(&host, narrowed(&self.config, scope), &workspace, views.resident.clone());
        let (config, workspace) = (Arc::clone(&policy.config), policy.workspace.clone());
        let mut view = Self { config, workspace, is_limited: !scope.tools.is_empty(), ..Self::default() };

        let is_named = scope.tool_filter();
        let allowed: Vec<_> = self
            .tools
            .values()
            .filter(|tool| is_named(&tool.name) && !(scope.read_only && only_writes(tool)))
            .collect();
        for (name, whole) in &self.components {
            let own: Vec<_> = allowed.iter().filter(|tool| tool.component.name == whole.name).collect();
            let is_visible = !own.is_empty() || (whole.description.tools.is_empty() && is_named(&format!("{name}__")));
            let grants = policy.tables.remove(name).and_then(|(_, grants)| Arc::into_inner(grants.ok()?));
            let (true, Some(mut grants)) = (is_visible, grants.or_else(|| self.nothing_for(name))) else { continue };
            let mut tools = grants.get::<Calls>().tools.clone();
            tools.retain(|name| allowed.iter().any(|tool| tool.name == *name));
            grants.set(Calls { tools });
            grants.revoked = whole.grants.revoked.clone();
            let component = Arc::new(Component {
                grants: Arc::new(grants),
                space: scope.space.clone(),
                _whole: Some(Arc::clone(whole)),
                ..Component::clone(whole)
            });

            view.tools.extend(own.iter().map(|tool| (tool.name.clone(), Arc::new(tool.of(&component)))));
            if self.readers_of(whole).all(|tool| is_named(&tool.name)) {
                view.copy_offers(self, &component);
            }
            view.components.insert(name.clone(), component);
        }
        view
    }

    /// The grants of a component that has no table.
    fn nothing_for(&self, name: &str) -> Option<toolcrib_sandbox::Grants> {
        let has_table = self.config.components.contains_key(name) || self.components[name].standard;
        (!has_table).then(|| toolcrib_capabilities::no_grants(Default::default()))
    }

    /// The tools that read what the component's resources and prompts may show. If it marks none so, any may.
    fn readers_of<'a>(&'a self, component: &'a Component) -> impl Iterator<Item = &'a Arc<Tool>> {
        let marks_some = component.description.tools.iter().any(|tool| tool.is_read_only());
        let own = self.tools.values().filter(|tool| tool.component.name == component.name);
        own.filter(move |tool| !marks_some || tool.described().is_read_only())
    }
}

/// A standard component's one tool, such as `run_python`, has other uses, and its writes are denied. A third party's
/// could change things over the network, where the host cannot tell.
fn only_writes(tool: &Tool) -> bool {
    let has_other_uses =
        tool.component.standard && !tool.component.description.tools.iter().any(|it| it.is_read_only());
    !tool.described().is_read_only() && !has_other_uses
}

fn narrowed(config: &Config, scope: &Scope) -> Config {
    let mut config = config.clone();
    config.read_only |= scope.read_only;
    if let Some(own) = &scope.workspace {
        // If it cannot be made, the policy grants no folder.
        let _ = disk::create_private_folder(own);
        let is_within = |entry: &Path| {
            let entry = expand_tilde(entry).unwrap_or_else(|_| entry.into());
            if entry.is_absolute() {
                normalize(&entry).starts_with(own)
            } else {
                entry.components().all(|it| it != Part::ParentDir)
            }
        };
        config
            .components
            .values_mut()
            .for_each(|table| table.granted.retain(|held| held.folder().is_none_or(is_within)));
    }
    config
}
