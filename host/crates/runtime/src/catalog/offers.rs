//! The names under which components' resources and prompts are served.

use std::sync::Arc;

use toolcrib_model::{PromptDescription, Resource, scheme_of};

use super::{Component, Snapshot};

/// A prompt that is served.
pub struct Prompt {
    /// The component that has it.
    pub component: Arc<Component>,
    index: usize,
}

impl Prompt {
    /// What its component says of it.
    pub fn described(&self) -> &PromptDescription {
        &self.component.description.offers.prompts[self.index]
    }
}

impl Snapshot {
    /// Serves all of a component's prompts and schemes, or says which one is another's.
    /// An installed component's name is its own even while it is off or broken.
    pub(super) fn add_offers(
        &mut self,
        component: &Arc<Component>,
        prefix: &str,
        installed: &[&str],
    ) -> Result<(), String> {
        let advice = if prefix.is_empty() { "remove `prefix = false`" } else { "give the file another name" };
        let collision =
            |what| Err(format!("it was not loaded: its {what} collides with another component's; {advice}"));

        for scheme in component.schemes.served() {
            let named = scheme.split('+').next().filter(|name| *name != &*component.name && !component.standard);
            if self.schemes.contains_key(scheme) || named.is_some_and(|name| installed.contains(&name)) {
                return collision(format!("URI scheme `{scheme}`"));
            }
        }
        let prompts = &component.description.offers.prompts;
        let names: Vec<_> = prompts.iter().map(|prompt| format!("{prefix}{}", prompt.name)).collect();
        let intrudes = |name: &&String| self.prompts.contains_key(*name) || (prefix.is_empty() && name.contains("__"));
        if let Some(name) = names.iter().find(intrudes) {
            return collision(format!("prompt `{name}`"));
        }

        self.schemes.extend(component.schemes.served().map(|scheme| (scheme.to_owned(), Arc::clone(component))));
        let prompt = |index| Prompt { component: Arc::clone(component), index };
        self.prompts.extend(names.into_iter().zip((0..).map(prompt)));
        Ok(())
    }

    /// Serves the prompts and schemes that the component of this name has in `whole`.
    pub(super) fn copy_offers(&mut self, whole: &Self, component: &Arc<Component>) {
        self.schemes.extend(component.schemes.served().map(|scheme| (scheme.to_owned(), Arc::clone(component))));
        for (name, prompt) in whole.prompts.iter().filter(|(_, prompt)| prompt.component.name == component.name) {
            self.prompts.insert(name.clone(), Prompt { component: Arc::clone(component), index: prompt.index });
        }
    }

    /// The components whose resources are served.
    pub fn resource_owners(&self) -> impl Iterator<Item = &Arc<Component>> {
        self.components.values().filter(|component| component.schemes.served().any(|it| self.schemes.contains_key(it)))
    }

    /// The only component that may answer for a URI.
    pub fn owner_of(&self, uri: &str) -> Option<&Arc<Component>> {
        self.schemes.get(&scheme_of(uri)?)
    }

    /// The templates, under the URIs that clients use.
    pub fn resource_templates(&self) -> impl Iterator<Item = Resource> {
        self.resource_owners().flat_map(|component| component.served(&component.description.offers.resource_templates))
    }

    /// Whether clients would be shown the same prompts by both.
    pub fn has_the_same_prompts_as(&self, other: &Self) -> bool {
        let digests = |served: &Self| -> Vec<_> {
            served.prompts.values().map(|prompt| prompt.component.code.digest.clone()).collect()
        };
        self.prompts.keys().eq(other.prompts.keys()) && digests(self) == digests(other)
    }

    /// Whether both have the same resources. Grants count, since they decide what a component can list.
    pub fn has_the_same_resources_as(&self, other: &Self) -> bool {
        let sources = |served: &Self| -> Vec<_> {
            served.schemes.values().map(|owner| (owner.code.digest.clone(), owner.grants.summary())).collect()
        };
        self.schemes.keys().eq(other.schemes.keys()) && sources(self) == sources(other)
    }
}

impl Component {
    /// Those of `resources` that are its own, under the URIs that clients use.
    pub fn served<'a>(&'a self, resources: &'a [Resource]) -> impl Iterator<Item = Resource> {
        resources
            .iter()
            .filter_map(|resource| Some(Resource { uri: self.schemes.outward(&resource.uri)?, ..resource.clone() }))
    }
}
