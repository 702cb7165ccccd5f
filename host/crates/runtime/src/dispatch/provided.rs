//! Checks the JSON that a component provides, and the URIs in it, before anyone sees it.

use serde::de::DeserializeOwned;
use serde_json::Value;
use toolcrib_model::{Cause, Content, Failure, Size, scheme_of, text};

use crate::catalog::{Component, Snapshot};

pub fn bad(component: &Component, reason: &str) -> Failure {
    Cause::BadResult.saying(format!(
        "The component `{}` returned a bad result, which only its author can fix: {}",
        component.name,
        text::shorten(reason, 400)
    ))
}

pub fn parse<T: DeserializeOwned>(component: &Component, json: &str) -> Result<T, Failure> {
    let (size, limit) = (Size(json.len() as u64), component.grants.limits.max_result);
    if json.len() > limit.bytes() {
        return Err(Cause::BadResult.saying(format!(
            "The result is too large: {size}, where the limit is {limit}. The operator can raise `max_result` for `{}`.",
            component.name
        )));
    }
    serde_json::from_str(json).map_err(|error| bad(component, &error.to_string()))
}

pub fn convert<T: DeserializeOwned>(component: &Component, items: Vec<Value>) -> Result<Vec<T>, Failure> {
    serde_json::from_value(items.into()).map_err(|error| bad(component, &error.to_string()))
}

/// Gives a resource of the component's own the URI that clients use. False if it is not its own.
pub fn translate(component: &Component, resource: &mut Value) -> bool {
    let own = resource["uri"].as_str().and_then(|uri| component.schemes.outward(uri));
    own.map(|uri| resource["uri"] = uri.into()).is_some()
}

/// A block may link to anything, but may not embed what it says are the contents of another's resource.
pub fn verify_block(served: &Snapshot, component: &Component, block: &mut Value) -> Result<(), Failure> {
    if block["type"] == "resource_link" {
        translate(component, block);
    } else if let Some(embedded) = block.get_mut("resource")
        && !translate(component, embedded)
    {
        let uri = embedded["uri"].as_str().unwrap_or_default();
        if scheme_of(uri).is_none() {
            return Err(bad(component, &format!("it embeds a resource at `{uri}`, which is not a URI.")));
        }
        if served.owner_of(uri).is_some_and(|owner| owner.name != component.name) {
            return Err(bad(component, &format!("it embeds `{uri}`, which is another component's resource.")));
        }
    }
    Ok(())
}

pub fn verify_content(served: &Snapshot, component: &Component, content: &mut [Content]) -> Result<(), Failure> {
    for block in content {
        if let Content::Other(json) = block {
            let mut block = parse(component, json)?;
            verify_block(served, component, &mut block)?;
            *json = block.to_string();
        }
    }
    Ok(())
}
