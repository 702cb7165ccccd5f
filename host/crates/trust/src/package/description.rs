//! Turns the lists that an MCP server gave into a component's description.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use toolcrib_model::{Description, Skipped, is_valid_name};

/// What one item cannot be served as is left out with its reason, so that the others still are. `renamed` is filled with
/// the server's own name for each tool or prompt whose name had to change.
pub fn of_server(
    mut lists: Value,
    about: &str,
    grants: Value,
    renamed: &mut BTreeMap<String, String>,
) -> Result<Value> {
    let (mut description, mut skipped) = (json!({"format": 1, "description": about}), Vec::new());
    for key in ["tools", "prompts", "resources", "resourceTemplates"] {
        let (mut served, mut seen) = (Vec::new(), BTreeSet::new());
        for mut item in lists[key].as_array_mut().map(std::mem::take).into_iter().flatten().filter(Value::is_object) {
            let own_name = item["name"].as_str().unwrap_or_default().to_owned();
            let (name, is_named) = (portable_name(&own_name), matches!(key, "tools" | "prompts"));
            if is_named {
                item["name"] = name.clone().into();
            }
            let identity = if is_named { name.clone() } else { format!("{}{}", item["uri"], item["uriTemplate"]) };
            let checked = check(key, &item).and_then(|()| {
                ensure!(seen.insert(identity), "another has the same name");
                Ok(())
            });
            match checked {
                Ok(()) => {
                    renamed.extend((is_named && name != own_name).then_some((name, own_name)));
                    served.push(item);
                }
                Err(error) => skipped.push(Skipped { name: own_name, reason: format!("{error:#}") }),
            }
        }
        description[key] = served.into();
    }
    let offers = |key: &str| description[key].as_array().is_some_and(|items| !items.is_empty());
    let reason = skipped.first().map(|first| format!(" that can be served (`{}`: {})", first.name, first.reason));
    ensure!(
        ["tools", "prompts", "resources", "resourceTemplates"].into_iter().any(offers),
        "it started, but offers no tool, prompt or resource{}",
        reason.unwrap_or_default()
    );
    description["skipped"] = json!(skipped);
    description["grants"] = grants;
    for switch in ["keepInstance", "hidesDenials", "completeContent", "home"] {
        description[switch] = true.into();
    }
    Ok(description)
}

fn check(key: &str, item: &Value) -> Result<()> {
    ensure!(item["execution"]["taskSupport"] != "required", "it runs only as an MCP task, and tasks are not supported");
    Description::parse(&json!({"format": 1, key: [item]}).to_string(), &[]).map(drop)
}

/// MCP allows `.` and `/` in a name, and model APIs do not.
fn portable_name(name: &str) -> String {
    let plain = name.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-', "_");
    if is_valid_name(&plain) { plain } else { format!("x{plain}") }
}
