//! The JSON Schema of a shape.

use serde_json::{Value, json};
use toolcrib_model::{Object, Side};

use super::docs::Docs;
use super::encode::NOT_FINITE;
use super::shape::{Fields, Shape};

/// WIT puts no bound on these. A whole source file fits, and the host's copy of a list stays near 50 MB.
const LONGEST_STRING: usize = 4_000_000;
const LONGEST_LIST: usize = 1_000_000;

#[derive(Clone, Copy)]
pub struct Schemas<'a> {
    docs: &'a Docs,
    side: Side,
    /// Below an `anyOf`, where the runtime cannot read a null as an absent field.
    among_forms: bool,
}

impl<'a> Schemas<'a> {
    pub fn new(docs: &'a Docs, side: Side) -> Self {
        Self { docs, side, among_forms: false }
    }

    pub fn parameters(self, parameters: &Fields) -> Value {
        self.record(parameters, |_| None)
    }

    pub fn result(self, shape: Option<&Shape>) -> Value {
        object([("result", self.payload(shape))])
    }

    pub fn of(self, shape: &Shape) -> Value {
        let (input, form) = (self.side == Side::Input, Self { among_forms: true, ..self });
        let written = self.docs.of_type(shape);
        let about = |member: &str| written.and_then(|written| written.member(member));
        let mut schema = match shape {
            Shape::Bool => json!({"type": "boolean"}),
            Shape::Integer(integer) => match (integer.range(), integer.bits) {
                ((least, greatest), ..64) => json!({"type": "integer", "minimum": least, "maximum": greatest}),
                // A JavaScript client would round a 64-bit bound to a number that fits no 64-bit integer,
                // which a model API may then refuse. Decoding enforces it instead.
                ((0, _), _) => json!({"type": "integer", "minimum": 0}),
                _ => json!({"type": "integer"}),
            },
            Shape::F32 | Shape::F64 if input => json!({"type": "number"}),
            Shape::F32 | Shape::F64 => json!({"anyOf": [{"type": "number"}, choice(&NOT_FINITE)]}),
            Shape::Char => json!({"type": "string", "minLength": 1, "maxLength": 1}),
            Shape::String if input => json!({"type": "string", "maxLength": LONGEST_STRING}),
            Shape::String => json!({"type": "string"}),
            Shape::List(item) if input => json!({"type": "array", "items": self.of(item), "maxItems": LONGEST_LIST}),
            Shape::List(item) => json!({"type": "array", "items": self.of(item)}),
            Shape::Tuple(items) => {
                let (count, items) = (items.len(), items.iter().map(|item| form.of(item)).collect::<Value>());
                json!({"type": "array", "prefixItems": items, "minItems": count, "maxItems": count})
            }
            Shape::Record(fields) => self.record(fields, about),
            Shape::Variant(cases) => {
                let cases = cases.iter().map(|(name, payload)| {
                    let payload = payload.as_ref().map(|payload| ("val", form.of(payload)));
                    described(object([("tag", choice(&[name]))].into_iter().chain(payload)), about(name))
                });
                json!({"anyOf": cases.collect::<Value>()})
            }
            Shape::Enum(names) => choice(names),
            Shape::Flags(names) => {
                json!({"type": "array", "items": choice(names), "uniqueItems": true, "maxItems": names.len()})
            }
            Shape::Option(_) => json!({"anyOf": [form.of(innermost(shape)), {"type": "null"}]}),
            Shape::Result { ok, err } => {
                let forms =
                    [("ok", ok), ("err", err)].map(|(key, shape)| object([(key, form.payload(shape.as_deref()))]));
                json!({"anyOf": forms})
            }
        };
        let mut notes: Vec<_> = written.and_then(|written| written.summary()).into_iter().collect();
        if let Shape::Enum(names) | Shape::Flags(names) = shape {
            notes.extend(names.iter().filter_map(|name| Some(format!("`{name}`: {}", about(name)?))));
        }
        if !notes.is_empty() {
            schema["description"] = notes.join(" ").into();
        }
        schema
    }

    fn payload(self, shape: Option<&Shape>) -> Value {
        shape.map_or_else(|| json!({"type": "null"}), |shape| self.of(shape))
    }

    fn record(self, fields: &Fields, about: impl Fn(&str) -> Option<String>) -> Value {
        let is_optional = |shape: &Shape| self.side == Side::Input && matches!(shape, Shape::Option(_));
        let properties = fields.iter().map(|(name, shape)| {
            let schema = match (is_optional(shape), self.among_forms) {
                (true, false) => self.of(innermost(shape)),
                // `schema::portable` would take the null out of an optional `anyOf`.
                (true, true) => json!({"oneOf": [self.of(innermost(shape)), {"type": "null"}]}),
                (false, _) => self.of(shape),
            };
            (name.as_str(), described(schema, about(name)))
        });
        let mut schema = object(properties);
        schema["required"] = fields.iter().filter(|(_, shape)| !is_optional(shape)).map(|(name, _)| &**name).collect();
        schema
    }
}

/// JSON has one null, so an option of an option is written like a single one.
fn innermost(shape: &Shape) -> &Shape {
    if let Shape::Option(inner) = shape { innermost(inner) } else { shape }
}

fn choice(names: &[impl AsRef<str>]) -> Value {
    json!({"type": "string", "enum": names.iter().map(AsRef::as_ref).collect::<Value>()})
}

/// An object with exactly these properties.
fn object<'a>(properties: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let properties: Object = properties.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
    let required: Value = properties.keys().cloned().collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

/// Puts a member's own words before those of its type.
fn described(mut schema: Value, about: Option<String>) -> Value {
    if let Some(about) = about {
        let of_type = schema["description"].as_str().unwrap_or_default();
        schema["description"] = format!("{about}\n{of_type}").trim_end().into();
    }
    schema
}
