//! The resources and prompts in a description, and the names under which they are served.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::description::is_valid_name;
use super::schemes::{Schemes, scheme_of};
use super::{Component, Snapshot};
use crate::text;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Offers {
    pub resources: Vec<Resource>,
    pub resource_templates: Vec<Resource>,
    /// It has more resources than these, and must be run to list them.
    pub lists_resources: bool,
    pub prompts: Vec<PromptDescription>,
}

/// A resource or a template. Icons are left out: a client would fetch them, whatever the `net` grant.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    #[serde(alias = "uriTemplate")]
    pub uri: String,
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    pub mime_type: Option<String>,
    pub size: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct PromptDescription {
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    #[serde(default)]
    pub arguments: Vec<PromptArgument>,
}

#[derive(Serialize, Deserialize)]
pub struct PromptArgument {
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    #[serde(default)]
    pub required: bool,
}

pub struct Prompt {
    pub component: Arc<Component>,
    index: usize,
}

impl Prompt {
    pub fn described(&self) -> &PromptDescription {
        &self.component.description.offers.prompts[self.index]
    }
}

impl Offers {
    pub(super) fn check(&self) -> Result<()> {
        let mut uris = BTreeSet::new();
        for Resource { uri, .. } in self.declared() {
            let shown = text::shorten(uri, 200);
            ensure!(
                scheme_of(uri).is_some_and(|scheme| uri.starts_with(&scheme) && !scheme.contains('+')),
                "the URI `{shown}` must start with a scheme of lower-case letters, digits, `-` or `.`, as `notes://all` does"
            );
            ensure!(uris.insert(uri), "it has two resources at `{shown}`");
        }
        ensure!(
            !self.lists_resources || !uris.is_empty(),
            "it has `listsResources`, but no resource or template to say which scheme they use"
        );
        let mut names = BTreeSet::new();
        for PromptDescription { name, .. } in &self.prompts {
            let shown = text::shorten(name, 80);
            ensure!(
                is_valid_name(name),
                "the prompt name `{shown}` must be a letter followed by letters, digits, `_` or `-`"
            );
            ensure!(names.insert(name), "it has two prompts named `{shown}`");
        }
        Ok(())
    }

    /// The resources, then the templates.
    pub fn declared(&self) -> impl Iterator<Item = &Resource> {
        self.resources.iter().chain(&self.resource_templates)
    }

    /// `owner` is the component's name, or `None` if it is served without a prefix.
    pub fn schemes(&self, owner: Option<&str>) -> Schemes {
        Schemes::new(self.declared().filter_map(|resource| scheme_of(&resource.uri)).collect(), owner)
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

    /// The only component that may answer for a URI.
    pub fn owner_of(&self, uri: &str) -> Option<&Arc<Component>> {
        self.schemes.get(&scheme_of(uri)?)
    }

    /// The templates, under the URIs that clients use.
    pub fn resource_templates(&self) -> impl Iterator<Item = Resource> {
        self.components
            .values()
            .flat_map(|component| component.served(&component.description.offers.resource_templates))
    }

    pub fn has_the_same_prompts_as(&self, other: &Self) -> bool {
        let digests = |served: &Self| -> Vec<_> {
            served.prompts.values().map(|prompt| prompt.component.code.digest.clone()).collect()
        };
        self.prompts.keys().eq(other.prompts.keys()) && digests(self) == digests(other)
    }

    /// Grants count, since they decide what a component can list.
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_description_cannot_spell_a_prefix_or_a_name_twice() {
        let at = |uri| json!({"uri": uri, "name": "n"});
        for (offers, error) in [
            (json!({"resources": [at("shop+books://a")]}), "must start with a scheme"),
            (json!({"resources": [at("Books://a")]}), "must start with a scheme"),
            (json!({"resourceTemplates": [{"uriTemplate": "{any}://a", "name": "n"}]}), "must start with a scheme"),
            (json!({"resources": [at("a://1"), at("a://1")]}), "two resources"),
            (json!({"listsResources": true}), "which scheme"),
            (json!({"prompts": [{"name": "a b"}]}), "must be a letter"),
            (json!({"prompts": [{"name": "a"}, {"name": "a"}]}), "two prompts"),
        ] {
            let found = serde_json::from_value::<Offers>(offers).unwrap().check().unwrap_err().to_string();
            assert!(found.contains(error), "{found}");
        }
    }
}
