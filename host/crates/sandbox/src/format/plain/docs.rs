//! WIT doc comments, from a `package-docs` custom section. Most components have none, and a damaged one is ignored.

use serde_json::Value;
use toolcrib_model::text;
use wasmparser::{Parser, Payload};
use wasmtime::component::Component;
use wasmtime::component::types::ComponentItem;

use super::exports::short_name;
use super::shape::{Reader, Shape};

/// A section is parsed outside the sandbox. Real ones are tens of kilobytes.
const LARGEST_SECTION: usize = 1 << 20;

/// These go into a model's context, and a type's are repeated wherever it is used.
const LONGEST_FOR_FUNCTION: usize = 2000;
const LONGEST_FOR_TYPE: usize = 300;

/// Each part of each schema is looked for among these.
const MAX_TYPES: usize = 200;

#[derive(Default)]
pub struct Docs {
    package: Value,
    /// A compiled function does not name its types, so they are recognised by shape.
    types: Vec<(Shape, TypeDocs)>,
}

#[derive(PartialEq)]
pub struct TypeDocs(Value);

impl Docs {
    pub fn read(component: &Component, bytes: &[u8]) -> Self {
        let sections = Parser::new(0).parse_all(bytes).map_while(Result::ok).filter_map(|payload| match payload {
            Payload::CustomSection(section) if section.name() == "package-docs" => Some(section.data()),
            _ => None,
        });
        // Tools append it, so the last is the newest and the outermost. Its first byte is its version.
        let package = match sections.last() {
            Some([0 | 1, json @ ..]) if json.len() <= LARGEST_SECTION => {
                serde_json::from_slice(json).unwrap_or_default()
            }
            _ => return Self::default(),
        };
        let mut docs = Self { package, types: Vec::new() };
        let (kind, engine) = (component.component_type(), component.engine());
        for (name, item) in kind.exports(engine).chain(kind.imports(engine)) {
            match item.ty {
                ComponentItem::ComponentInstance(members) => {
                    members.exports(engine).for_each(|(member, item)| docs.note_type(Some(name), member, item.ty));
                }
                other => docs.note_type(None, name, other),
            }
        }
        docs
    }

    /// What the world or its package says of the whole.
    pub fn component(&self) -> String {
        let mut written = self.scopes(None).chain([&self.package]);
        written.find_map(|scope| tidy(&scope["docs"], LONGEST_FOR_FUNCTION)).unwrap_or_default()
    }

    pub fn function(&self, interface: Option<&str>, name: &str) -> Option<String> {
        let mut entries =
            self.scopes(interface).flat_map(|scope| ["func_exports", "funcs"].map(|key| &scope[key][name]));
        // Version 0 has the text alone.
        entries.find_map(|entry| tidy(entry.get("docs").unwrap_or(entry), LONGEST_FOR_FUNCTION))
    }

    /// Nothing if two types with different comments have this shape, since either might be wrong.
    pub fn of_type(&self, shape: &Shape) -> Option<&TypeDocs> {
        let mut alike = self.types.iter().filter(|(known, _)| known == shape).map(|(_, docs)| docs);
        alike.next().filter(|first| alike.all(|other| other == *first))
    }

    fn note_type(&mut self, interface: Option<&str>, name: &str, item: ComponentItem) {
        let (ComponentItem::Type(kind), ..MAX_TYPES) = (item, self.types.len()) else { return };
        let Some(written) = self.scopes(interface).find_map(|scope| scope["types"].get(name)) else { return };
        // Not an alias, such as `type id = string`, whose comment does not belong on every string.
        if let Ok(shape @ (Shape::Record(_) | Shape::Variant(_) | Shape::Enum(_) | Shape::Flags(_))) =
            Reader::default().shape(&kind)
        {
            self.types.push((shape, TypeDocs(written.clone())));
        }
    }

    /// The entries that may describe an interface, or the world itself.
    fn scopes(&self, interface: Option<&str>) -> impl Iterator<Item = &Value> {
        let worlds = self.package["worlds"].as_object().into_iter().flat_map(|worlds| worlds.values());
        let scopes: Vec<_> = match interface {
            None => worlds.collect(),
            Some(name) if name.contains('/') => vec![&self.package["interfaces"][short_name(name)]],
            Some(inline) => {
                worlds.flat_map(|world| ["interface_exports", "interfaces"].map(|key| &world[key][inline])).collect()
            }
        };
        scopes.into_iter()
    }
}

impl TypeDocs {
    pub fn summary(&self) -> Option<String> {
        tidy(&self.0["docs"], LONGEST_FOR_TYPE)
    }

    /// The comment on a field, a case or a flag.
    pub fn member(&self, name: &str) -> Option<String> {
        tidy(&self.0["items"][name], LONGEST_FOR_TYPE)
    }
}

fn tidy(written: &Value, limit: usize) -> Option<String> {
    written.as_str().map(str::trim).filter(|text| !text.is_empty()).map(|text| text::shorten(text, limit).into())
}
