//! Rewrites a schema without the constructs that break some client. One bad schema can hide every tool.

use serde_json::{Value, json};

use super::Object;

/// Inlining references can grow a schema exponentially.
const MAX_NODES: usize = 5000;
const MAX_DEPTH: usize = 40;

/// A recursive type is unrolled this many times. Below that, anything is accepted.
const UNROLLINGS: usize = 2;

/// Others, such as `uint32`, make strict validators refuse the schema.
const KNOWN_FORMATS: [&str; 10] =
    ["date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "time", "uri", "uuid"];

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    /// An optional property need not allow null: dispatch reads null there as absent.
    Input,
    Output,
}

pub fn rewrite(root: &Object, side: Side) -> Result<Object, String> {
    let mut rewriter = Rewriter { root, side, nodes: 0, following: Vec::new() };
    let mut schema = rewriter.object(root, 0)?;
    if *schema.entry("type").or_insert("object".into()) != "object" {
        return Err("its root must have \"type\": \"object\"".into());
    }
    schema.entry("properties").or_insert(json!({}));
    Ok(schema)
}

struct Rewriter<'a> {
    root: &'a Object,
    side: Side,
    nodes: usize,
    following: Vec<&'a str>,
}

impl<'a> Rewriter<'a> {
    fn schema(&mut self, schema: &'a Value, depth: usize) -> Result<Value, String> {
        match schema {
            Value::Bool(true) => Ok(json!({})),
            Value::Bool(false) => Ok(json!({"not": {}})),
            Value::Object(schema) => self.object(schema, depth + 1).map(Value::Object),
            other => Err(format!("{} is not a schema", crate::text::shorten(&other.to_string(), 40))),
        }
    }

    fn object(&mut self, schema: &'a Object, depth: usize) -> Result<Object, String> {
        self.nodes += 1;
        if self.nodes > MAX_NODES || depth > MAX_DEPTH {
            return Err(format!("it has more than {MAX_NODES} parts, or nests deeper than {MAX_DEPTH}"));
        }
        let mut out = match schema.get("$ref").and_then(Value::as_str) {
            Some(reference) => self.inline(reference, depth)?,
            None => Object::new(),
        };
        for (key, value) in schema {
            let rewritten = match (key.as_str(), value) {
                (key, _) if key.starts_with('$') || key == "definitions" || key == "dependencies" => continue,
                ("default", Value::Null) => continue,
                ("format", format) if !KNOWN_FORMATS.iter().any(|known| format == known) => continue,
                ("additionalProperties", Value::Bool(true)) if !schema.contains_key("unevaluatedProperties") => {
                    continue;
                }
                ("additionalProperties" | "unevaluatedProperties", Value::Bool(false)) => value.clone(),
                ("properties" | "patternProperties" | "dependentSchemas", Value::Object(named)) => {
                    let named = named.iter().map(|(name, schema)| Ok((name.clone(), self.schema(schema, depth)?)));
                    Value::Object(named.collect::<Result<_, String>>()?)
                }
                ("anyOf" | "oneOf" | "allOf" | "prefixItems" | "items", Value::Array(schemas)) => {
                    let schemas = schemas.iter().map(|schema| self.schema(schema, depth)).collect::<Result<_, _>>()?;
                    // A list under `items` is how older drafts wrote a tuple.
                    out.insert(if key == "items" { "prefixItems".into() } else { key.clone() }, Value::Array(schemas));
                    continue;
                }
                (
                    "items"
                    | "additionalProperties"
                    | "unevaluatedProperties"
                    | "unevaluatedItems"
                    | "contains"
                    | "propertyNames"
                    | "not"
                    | "if"
                    | "then"
                    | "else"
                    | "contentSchema",
                    _,
                ) => self.schema(value, depth)?,
                _ => value.clone(),
            };
            out.insert(key.clone(), rewritten);
        }
        if self.side == Side::Input {
            drop_null_from_optionals(&mut out);
        }
        merge_constants(&mut out);
        Ok(split_types(out))
    }

    fn inline(&mut self, reference: &'a str, depth: usize) -> Result<Object, String> {
        if self.following.iter().filter(|open| **open == reference).count() >= UNROLLINGS {
            return Ok(Object::new());
        }
        let local =
            reference.strip_prefix("#/").map(|pointer| pointer.split_at(pointer.find('/').unwrap_or(pointer.len())));
        let target = local.and_then(|(first, rest)| self.root.get(first)?.pointer(rest)?.as_object());
        let target = target.or((reference == "#").then_some(self.root));
        let target = target.ok_or_else(|| format!("`$ref` {reference} is not a part of the same schema"))?;
        self.following.push(reference);
        let inlined = self.object(target, depth + 1);
        self.following.pop();
        inlined
    }
}

fn drop_null_from_optionals(schema: &mut Object) {
    let required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
    for (_, property) in properties.filter(|(name, _)| !required.iter().any(|needed| needed == *name)) {
        let Some(property) = property.as_object_mut() else { continue };
        if let Some(Value::Array(forms)) = property.get_mut("anyOf").filter(|forms| forms.get(1).is_some()) {
            forms.retain(|form| form["type"] != "null");
            if let [Value::Object(only)] = &mut forms[..] {
                let only = std::mem::take(only);
                property.shift_remove("anyOf");
                for (key, value) in only {
                    property.entry(key).or_insert(value);
                }
            }
        }
        if let Some(Value::Array(choices)) = property.get_mut("enum") {
            choices.retain(|choice| !choice.is_null());
        }
    }
}

/// Generators write a documented enum as `oneOf` constants. Clients and error messages do better with `enum`.
fn merge_constants(schema: &mut Object) {
    let Some(Value::Array(forms)) = schema.get("oneOf") else { return };
    let (mut choices, mut notes) = (Vec::new(), Vec::new());
    notes.extend(schema.get("description").and_then(Value::as_str).map(str::to_owned));
    for form in forms {
        match (&form["const"], &form["enum"]) {
            (Value::String(choice), _) => {
                choices.push(form["const"].clone());
                notes.extend(form["description"].as_str().map(|about| format!("`{choice}`: {about}")));
            }
            (_, Value::Array(listed)) if listed.iter().all(Value::is_string) => choices.extend(listed.iter().cloned()),
            _ => return,
        }
    }
    schema.shift_remove("oneOf");
    schema.extend([("type".into(), "string".into()), ("enum".into(), choices.into())]);
    if !notes.is_empty() {
        schema.insert("description".into(), notes.join(" ").into());
    }
}

/// `["T", "null"]` becomes `anyOf`, with the keywords that constrain `T` beside it.
fn split_types(mut schema: Object) -> Object {
    let Some(Value::Array(kinds)) = schema.get("type").filter(|kinds| kinds.is_array()).cloned() else {
        return complete(schema);
    };
    let notes = ["title", "description", "default"].into_iter().filter_map(|key| schema.shift_remove_entry(key));
    let mut split: Object = notes.collect();
    let forms = kinds.into_iter().map(|kind| {
        let mut form = if kind == "null" { Object::new() } else { schema.clone() };
        form.insert("type".into(), kind);
        Value::Object(complete(form))
    });
    split.insert("anyOf".into(), forms.collect());
    split
}

fn complete(mut schema: Object) -> Object {
    match schema.get("type").and_then(Value::as_str) {
        Some("object") => drop(schema.entry("properties").or_insert(json!({}))),
        Some("array") => drop(schema.entry("items").or_insert(json!({}))),
        _ => {}
    }
    schema
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(schema: Value, side: Side) -> Result<Value, String> {
        rewrite(schema.as_object().unwrap(), side).map(Value::Object)
    }

    #[test]
    fn constructs_that_break_clients_are_rewritten() {
        let written = json!({
            "$schema": "x", "$defs": {"n": {"type": ["integer", "null"], "format": "uint32", "minimum": 0}},
            "properties": {"$ref": {"$ref": "#/$defs/n"}, "any": true, "list": {"type": "array"}},
        });
        let properties = |side| rewritten(written.clone(), side).unwrap()["properties"].take();
        let number = json!({"type": "integer", "minimum": 0});
        assert_eq!(properties(Side::Input), json!({"$ref": number, "any": {}, "list": {"type": "array", "items": {}}}));
        assert_eq!(properties(Side::Output)["$ref"], json!({"anyOf": [number, {"type": "null"}]}));
    }

    #[test]
    fn documented_constants_become_an_enum() {
        let forms = json!([{"const": "a", "description": "First."}, {"enum": ["b"]}]);
        let schema = rewritten(json!({"properties": {"kind": {"oneOf": forms}}}), Side::Input).unwrap();
        assert_eq!(
            schema["properties"]["kind"],
            json!({"type": "string", "enum": ["a", "b"], "description": "`a`: First."})
        );
    }

    #[test]
    fn recursion_is_unrolled_but_remote_references_and_bombs_are_refused() {
        let tree = rewritten(json!({"properties": {"next": {"$ref": "#"}}}), Side::Input).unwrap();
        assert_eq!(tree.pointer(&"/properties/next".repeat(UNROLLINGS + 1)), Some(&json!({})));
        assert!(rewritten(json!({"$ref": "https://example.test/s"}), Side::Input).is_err());
        let level =
            |n: usize| (n.to_string(), json!({"allOf": vec![json!({"$ref": format!("#/$defs/{}", n + 1)}); 9]}));
        let levels: Object = (0..9).map(level).chain([("9".into(), json!({}))]).collect();
        assert!(rewritten(json!({"$ref": "#/$defs/0", "$defs": levels}), Side::Input).unwrap_err().contains("parts"));
    }
}
