//! The `component!` macro, and the WIT exports behind it.

use serde_json::{Value, json};

use crate::bindings::exports::toolcrib::tool::{completions, prompts, resources, tools};
use crate::bindings::toolcrib::tool::types::{Failure, Output};
use crate::completion::Request;
use crate::definition::{Prompt, Resource, Tool};
use crate::{Error, client, context, page};

/// Everything that a component offers. `component!` implements it.
pub trait Offers {
    const DESCRIPTION: &'static str;
    const TOOLS: &'static [Tool] = &[];
    const RESOURCES: &'static [Resource] = &[];
    const PROMPTS: &'static [Prompt] = &[];

    fn grants() -> Value {
        json!({})
    }
}

/// The component's description, as `tools.describe` returns it.
pub fn describe<C: Offers>() -> Value {
    let mut description = json!({
        "format": 1,
        "description": C::DESCRIPTION,
        "tools": C::TOOLS.iter().map(Tool::describe).collect::<Value>(),
        "grants": C::grants(),
    });
    for resource in C::RESOURCES {
        append(
            &mut description[if resource.is_template() { "resourceTemplates" } else { "resources" }],
            resource.describe(),
        );
        if resource.list.is_some() {
            description["listsResources"] = true.into();
        }
    }
    for prompt in C::PROMPTS {
        append(&mut description["prompts"], prompt.describe());
    }
    description
}

fn append(list: &mut Value, item: Value) {
    match list {
        Value::Array(items) => items.push(item),
        _ => *list = json!([item]),
    }
}

/// An unanswered question takes along all the others, so that they share one round trip.
fn failure(error: Error) -> Failure {
    match error.0 {
        Failure::NeedsInput(_) => Failure::NeedsInput(client::unanswered()),
        message => message,
    }
}

impl<C: Offers> tools::Guest for C {
    fn describe() -> String {
        describe::<C>().to_string()
    }

    fn call(name: String, arguments: String) -> Result<Output, Failure> {
        let tool = C::TOOLS.iter().find(|tool| tool.name == name);
        let tool = tool.ok_or_else(|| Failure::Message(format!("There is no tool named {name}.")))?;
        context::begin_call();
        page::fitted(tool.read_only, || (tool.run)(&arguments)).map(|output| output.0).map_err(failure)
    }
}

impl<C: Offers> resources::Guest for C {
    fn list_resources() -> Result<String, Failure> {
        context::begin_call();
        let mut all = Vec::new();
        for resource in C::RESOURCES {
            all.extend(resource.instances().map_err(failure)?);
        }
        Ok(Value::Array(all).to_string())
    }

    fn read_resource(uri: String) -> Result<Option<String>, Failure> {
        context::begin_call();
        // A fixed URI comes before any template that also matches it.
        let fixed = C::RESOURCES.iter().filter(|resource| !resource.is_template());
        for resource in fixed.chain(C::RESOURCES.iter().filter(|resource| resource.is_template())) {
            if let Some(contents) = resource.read(&uri).map_err(failure)? {
                return Ok(Some(json!([contents]).to_string()));
            }
        }
        Ok(None)
    }
}

impl<C: Offers> prompts::Guest for C {
    fn get_prompt(name: String, arguments: String) -> Result<String, Failure> {
        let prompt = C::PROMPTS.iter().find(|prompt| prompt.offer.name == name);
        let prompt = prompt.ok_or_else(|| Failure::Message(format!("There is no prompt named {name}.")))?;
        context::begin_call();
        prompt.get(&arguments).map_err(failure)
    }
}

impl<C: Offers> completions::Guest for C {
    fn complete(request: String) -> Result<Vec<String>, Failure> {
        context::begin_call();
        let prompts = C::PROMPTS.iter().map(|prompt| (prompt.offer.name, &prompt.offer));
        let templates = C::RESOURCES.iter().map(|resource| (resource.uri, &resource.offer));
        for (reference, offer) in prompts.chain(templates) {
            if let Some(request) = Request::about(reference, &request) {
                return request.answer(offer.completers, offer.schema).map_err(failure);
            }
        }
        Ok(Vec::new())
    }
}

/// Declares the component: its `tools`, `resources` and `prompts`, and the `grants` that it asks
/// for, as JSON. Each is optional. Its description is the one in `Cargo.toml`.
///
/// ```ignore
/// component! {
///     tools: [forecast],
///     resources: [stations],
///     grants: { "net": ["https://api.open-meteo.com"], "database": true },
/// }
/// ```
#[macro_export]
macro_rules! component {
    ($($key:ident: $value:tt),+ $(,)?) => {
        #[doc(hidden)]
        pub struct Component;

        impl $crate::export::Offers for Component {
            const DESCRIPTION: &'static str = ::core::env!("CARGO_PKG_DESCRIPTION");
            $($crate::component!(@$key $value);)+
        }

        // WIT export names are not valid native symbols.
        #[cfg(target_family = "wasm")]
        #[allow(unsafe_code)]
        const _: () = {
            $crate::bindings::export!(Component with_types_in $crate::bindings);
        };
    };
    (@tools $list:tt) => { $crate::component!(@list TOOLS Tool $list); };
    (@resources $list:tt) => { $crate::component!(@list RESOURCES Resource $list); };
    (@prompts $list:tt) => { $crate::component!(@list PROMPTS Prompt $list); };
    (@grants $grants:tt) => {
        fn grants() -> $crate::Value {
            $crate::json!($grants)
        }
    };
    (@list $name:ident $kind:ident [$($item:path),* $(,)?]) => {
        const $name: &'static [$crate::definition::$kind] =
            &[$(<$item as $crate::definition::Defines<$crate::definition::$kind>>::DEFINITION),*];
    };
    (@$unknown:ident $value:tt) => {
        ::core::compile_error!("`component!` takes `tools`, `resources`, `prompts` and `grants`");
    };
}
