//! The resources and prompts in a description.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::schemes::{Schemes, scheme_of};
use super::{Extras, is_valid_name};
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

/// A resource or a template.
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
    #[serde(flatten)]
    pub extras: Extras,
}

#[derive(Serialize, Deserialize)]
pub struct PromptDescription {
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    #[serde(default)]
    pub arguments: Vec<PromptArgument>,
    #[serde(flatten)]
    pub extras: Extras,
}

#[derive(Serialize, Deserialize)]
pub struct PromptArgument {
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    #[serde(default)]
    pub required: bool,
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
