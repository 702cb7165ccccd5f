//! Finds a component's functions, and gives each the shortest name that no other has.

use std::collections::HashMap;

use toolcrib_model::{Skipped, text};
use wasmtime::component::Component;
use wasmtime::component::types::{ComponentFunc, ComponentItem};

use super::shape::Reader;
use super::{Exports, Function};

/// Far more than a model can choose among, and it bounds what a crafted file makes the host hold.
const MAX_FUNCTIONS: usize = 500;

/// No longer name can be served, so none is copied around.
const LONGEST_NAME: usize = 200;

struct Found {
    interface: Option<String>,
    name: String,
    signature: ComponentFunc,
}

#[derive(Default)]
struct Search {
    found: Vec<Found>,
    skipped: Vec<Skipped>,
}

impl Exports {
    pub fn of(component: &Component) -> Self {
        let (engine, mut search) = (component.engine(), Search::default());
        for (name, export) in component.component_type().exports(engine) {
            let ComponentItem::ComponentInstance(members) = export.ty else {
                search.consider(None, name, export.ty);
                continue;
            };
            if let Some(reason) = foreign_contract(name) {
                search.skip(name, reason);
            } else if !is_python_start_up(name, members.get_export(engine, "init").map(|init| init.ty)) {
                members.exports(engine).for_each(|(member, export)| search.consider(Some(name), member, export.ty));
            }
        }

        let (found, mut functions) = (std::mem::take(&mut search.found), Vec::new());
        let paths: Vec<_> = found.iter().map(|found| (found.interface.as_deref(), found.name.as_str())).collect();
        for (tool, found) in tool_names(&paths).into_iter().zip(found) {
            match found.into_function(component, &tool) {
                Ok(function) => functions.push(function),
                Err(reason) => search.skip(&tool, &reason),
            }
        }
        Self { component: component.clone(), functions, skipped: search.skipped }
    }
}

impl Search {
    fn consider(&mut self, interface: Option<&str>, name: &str, item: ComponentItem) {
        let reason = match item {
            ComponentItem::Type(_) => return,
            // Constructors and methods, for which their resource is listed.
            ComponentItem::ComponentFunc(_) if name.starts_with('[') => return,
            ComponentItem::Resource(_) => "it is a resource, and none can outlive the sandbox of one call",
            _ if name.len().max(interface.map_or(0, str::len)) > LONGEST_NAME => "its name is too long",
            _ if self.found.len() == MAX_FUNCTIONS => "the component has too many functions",
            ComponentItem::ComponentFunc(signature) => {
                return self.found.push(Found { interface: interface.map(Into::into), name: name.into(), signature });
            }
            _ => "it is not a function",
        };
        self.skip(name, reason);
    }

    fn skip(&mut self, name: &str, reason: &str) {
        self.skipped.push(Skipped { name: text::shorten(name, LONGEST_NAME).into(), reason: reason.into() });
    }
}

impl Found {
    fn into_function(self, component: &Component, tool: &str) -> Result<Function, String> {
        let Self { interface, name, signature } = self;
        let mut reader = Reader::default();
        let parameters = signature.params().map(|(name, kind)| {
            let field = reader.field(name, &kind);
            field.map_err(|fault| format!("its parameter `{}` {fault}", text::shorten(name, LONGEST_NAME)))
        });
        let parameters = parameters.collect::<Result<_, _>>()?;
        let returns = signature.results().next().map(|kind| reader.shape(&kind)).transpose();
        let returns = returns.map_err(|fault| format!("its result {fault}"))?;

        let holder = interface.as_deref().and_then(|interface| component.get_export_index(None, interface));
        let index = component.get_export_index(holder.as_ref(), name.as_str()).ok_or("it cannot be found by name")?;
        Ok(Function { index, tool: tool.into(), interface, name, parameters, returns })
    }
}

/// Why an interface that is meant for some other kind of host is left alone.
fn foreign_contract(interface: &str) -> Option<&'static str> {
    let reasons = [
        ("toolcrib:tool/tools@", "it is a version of toolcrib's interface that needs a newer toolcrib"),
        ("toolcrib:tool/", "it is served only beside `toolcrib:tool/tools`"),
        ("wasi:cli/run", "it is a program's `main`, which has no parameters or result; export a function instead"),
        ("wasi:http/incoming-handler", "it serves HTTP requests, which toolcrib does not send to components"),
    ];
    reasons.into_iter().find(|(start, _)| interface.starts_with(start)).map(|(_, reason)| reason)
}

/// componentize-py leaves this in everything that it builds. It is not the author's, and has already run.
fn is_python_start_up(interface: &str, init: Option<ComponentItem>) -> bool {
    interface == "exports"
        && matches!(init, Some(ComponentItem::ComponentFunc(init)) if init.params().any(|(name, _)| name == "app-name"))
}

/// `time` for `acme:clock/time@1.0.0`.
pub fn short_name(interface: &str) -> &str {
    interface.split('@').next().and_then(|path| path.rsplit('/').next()).unwrap_or(interface)
}

/// For each interface and function: `function`, else `interface_function`, else the interface spelt in full.
/// WIT names have no `_`, so a name of one kind never equals one of another.
fn tool_names(paths: &[(Option<&str>, &str)]) -> Vec<String> {
    let spellings = paths.iter().map(|&(interface, name)| match interface {
        Some(interface) => {
            let full = interface.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-', "_");
            [name.to_owned(), format!("{}_{name}", short_name(interface)), format!("{full}_{name}")]
        }
        None => [name; 3].map(str::to_owned),
    });
    let spellings: Vec<_> = spellings.collect();
    let mut uses = HashMap::<_, usize>::new();
    for spelling in spellings.iter().flat_map(|spellings| spellings.iter().enumerate()) {
        *uses.entry(spelling).or_default() += 1;
    }
    let shortest = |spellings: &[String; 3]| {
        let unique = spellings.iter().enumerate().find(|spelling| uses[spelling] == 1);
        unique.map_or(&spellings[2], |(_, name)| name).clone()
    };
    spellings.iter().map(shortest).collect()
}

#[cfg(test)]
mod tests {
    use super::tool_names;

    #[test]
    fn names_grow_only_as_far_as_needed_to_differ() {
        let paths = [
            (Some("a:b/time"), "now"),
            (None, "get"),
            (Some("a:b/time"), "get"),
            (Some("a:b/store@1.0.0"), "get"),
            (Some("a:b/store@2.0.0"), "get"),
            (Some("store"), "get"),
        ];
        let names = ["now", "get", "time_get", "a_b_store_1_0_0_get", "a_b_store_2_0_0_get", "store_get"];
        assert_eq!(tool_names(&paths), names);
    }
}
