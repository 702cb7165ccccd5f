//! The `component!` macro, and the WIT exports behind it.

use serde_json::{Value, json};

use crate::bindings::exports::toolcrib::tool::{completions, prompts, resources, tools};
use crate::bindings::toolcrib::tool::types::{Failure, Output};
use crate::definition::Tool;

/// Everything that a component offers. `component!` implements it.
pub trait Offers {
    const DESCRIPTION: &'static str;
    const TOOLS: &'static [Tool];

    fn grants() -> Value {
        json!({})
    }
}

/// The component's description, as `tools.describe` returns it.
pub fn describe<C: Offers>() -> Value {
    json!({
        "format": 1,
        "description": C::DESCRIPTION,
        "tools": C::TOOLS.iter().map(Tool::describe).collect::<Value>(),
        "grants": C::grants(),
    })
}

impl<C: Offers> tools::Guest for C {
    fn describe() -> String {
        describe::<C>().to_string()
    }

    fn call(name: String, arguments: String) -> Result<Output, Failure> {
        let tool = C::TOOLS.iter().find(|tool| tool.name == name);
        let tool = tool.ok_or_else(|| Failure::Message(format!("There is no tool named {name}.")))?;
        (tool.run)(&arguments).map(|output| output.0).map_err(|error| error.0)
    }
}

impl<C: Offers> resources::Guest for C {
    fn list_resources() -> Result<String, Failure> {
        Ok("[]".into())
    }

    fn read_resource(_uri: String) -> Result<Option<String>, Failure> {
        Ok(None)
    }
}

impl<C: Offers> prompts::Guest for C {
    fn get_prompt(name: String, _arguments: String) -> Result<String, Failure> {
        Err(Failure::Message(format!("There is no prompt named {name}.")))
    }
}

impl<C: Offers> completions::Guest for C {
    fn complete(_request: String) -> Result<Vec<String>, Failure> {
        Ok(Vec::new())
    }
}

/// Declares the component: its tools and, optionally, the grants that it asks for, as JSON.
/// Its description is the one in `Cargo.toml`.
///
/// ```ignore
/// component! {
///     tools: [forecast],
///     grants: { "net": ["https://api.open-meteo.com"], "database": true },
/// }
/// ```
#[macro_export]
macro_rules! component {
    (
        tools: [$($tool:path),* $(,)?]
        $(, grants: $grants:tt)?
        $(,)?
    ) => {
        #[doc(hidden)]
        pub struct Component;

        impl $crate::export::Offers for Component {
            const DESCRIPTION: &'static str = ::core::env!("CARGO_PKG_DESCRIPTION");
            const TOOLS: &'static [$crate::definition::Tool] =
                &[$(<$tool as $crate::definition::Defines<$crate::definition::Tool>>::DEFINITION),*];
            $(fn grants() -> $crate::Value {
                $crate::json!($grants)
            })?
        }

        // WIT export names are not valid native symbols.
        #[cfg(target_family = "wasm")]
        #[allow(unsafe_code)]
        const _: () = {
            $crate::bindings::export!(Component with_types_in $crate::bindings);
        };
    };
}
