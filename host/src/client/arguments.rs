//! Reads `key=value` words by a tool's schema, so that `limit=5` is a number and `title=5` is text.

use serde_json::Value;
use toolcrib_model::{Object, text};

/// One word of a command line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word<'a> {
    /// `key=value`
    Text(&'a str, &'a str),
    /// `key:=JSON`
    Json(&'a str, &'a str),
    /// `key@=FILE`
    File(&'a str, &'a str),
}

impl<'a> Word<'a> {
    pub fn parse(word: &'a str) -> Option<Self> {
        let (key, value) = word.split_once('=').filter(|(key, _)| !key.is_empty())?;
        let marked = key.strip_suffix(':').map(|key| Self::Json(key, value));
        Some(marked.or(key.strip_suffix('@').map(|key| Self::File(key, value))).unwrap_or(Self::Text(key, value)))
    }

    fn key(self) -> &'a str {
        let (Self::Text(key, _) | Self::Json(key, _) | Self::File(key, _)) = self;
        key
    }
}

/// The arguments that the words spell. Whether the tool accepts them is for the server to say.
pub fn from_words(
    words: &[Word],
    schema: &Value,
    read_file: impl Fn(&str) -> Result<String, String>,
) -> Result<Object, String> {
    let mut arguments = Object::new();
    for &word in words {
        let key = word.key();
        let repeated = words.iter().filter(|other| other.key() == key).count() > 1;
        let property = &schema["properties"][key];
        let wanted = match form(property, "array") {
            Some(list) if repeated => &list["items"],
            None if repeated => return Err(format!("`{key}` is given more than once, but it is not a list")),
            _ => property,
        };
        let value = match word {
            Word::Text(_, text) => read(text, wanted),
            Word::Json(_, json) => parse_json(json),
            Word::File(_, path) => read(&read_file(path)?, wanted),
        };
        let value = value.map_err(|reason| format!("`{key}` {reason}"))?;
        match arguments.get_mut(key) {
            Some(Value::Array(items)) => items.push(value),
            _ => _ = arguments.insert(key.to_owned(), if repeated { vec![value].into() } else { value }),
        }
    }
    Ok(arguments)
}

/// What `text` means where `schema` applies. An error continues a sentence that begins with the key.
pub fn read(text: &str, schema: &Value) -> Result<Value, String> {
    let allows = |kind| form(schema, kind).is_some();
    let kinds = kinds(schema);
    if kinds.iter().all(|kind| matches!(*kind, "string" | "null")) && allows("string") {
        return Ok(text.into());
    }
    let fits = |value: &Value| match value {
        // A number that would not come back as it was typed, such as an id of 30 digits, is better kept as text.
        Value::Number(number) if allows("string") && number.to_string() != text.trim() => false,
        Value::String(_) => false,
        _ if kinds.is_empty() => true,
        Value::Number(_) => allows("number") || allows("integer"),
        Value::Null => allows("null"),
        Value::Bool(_) => allows("boolean"),
        Value::Array(_) => allows("array"),
        Value::Object(_) => allows("object"),
    };
    if let Some(value) = serde_json::from_str(text).ok().filter(fits) {
        return Ok(value);
    }
    match (text.trim().to_lowercase().as_str(), form(schema, "array")) {
        _ if allows("string") || kinds.is_empty() => Ok(text.into()),
        ("true" | "yes" | "y" | "on" | "1", _) if allows("boolean") => Ok(true.into()),
        ("false" | "no" | "n" | "off" | "0", _) if allows("boolean") => Ok(false.into()),
        ("", Some(_)) => Ok(Value::Array(Vec::new())),
        (start, Some(list)) if start.starts_with('{') => read(text, &list["items"]).map(|item| vec![item].into()),
        (start, _) if start.starts_with(['[', '{']) && serde_json::from_str::<Value>(text).is_err() => parse_json(text),
        (_, Some(list)) => text.split(',').map(|item| read(item.trim(), &list["items"])).collect(),
        _ => number(text.trim())
            .filter(fits)
            .ok_or_else(|| format!("must be of type {}, but it is `{}`", describe(schema), text::shorten(text, 60))),
    }
}

/// Spellings that JSON lacks, such as `+5`, `007` and `.5`.
fn number(text: &str) -> Option<Value> {
    let fraction = || serde_json::Number::from_f64(text.parse().ok()?).map(Value::Number);
    text.parse::<i64>().ok().map(Value::from).or_else(fraction)
}

fn parse_json(json: &str) -> Result<Value, String> {
    serde_json::from_str(json).map_err(|error| format!("is not valid JSON: {error}"))
}

/// The schema's alternatives, or itself.
fn forms(schema: &Value) -> Vec<&Value> {
    match ["anyOf", "oneOf", "allOf"].iter().find_map(|key| schema[key].as_array()) {
        Some(alternatives) if schema.get("type").is_none() => alternatives.iter().flat_map(forms).collect(),
        _ => vec![schema],
    }
}

fn kind(form: &Value) -> Option<&str> {
    let is_text = form["const"].is_string() || form["enum"][0].is_string();
    form["type"].as_str().or(is_text.then_some("string"))
}

fn form<'a>(schema: &'a Value, wanted: &str) -> Option<&'a Value> {
    forms(schema).into_iter().find(|form| kind(form) == Some(wanted))
}

/// The JSON types that a schema allows. None at all means any.
fn kinds(schema: &Value) -> Vec<&str> {
    let mut kinds = forms(schema).into_iter().map(kind).collect::<Option<Vec<_>>>().unwrap_or_default();
    kinds.dedup();
    kinds
}

/// A schema's type in a word or two: `integer`, `string[]`, `string|number`.
pub fn describe(schema: &Value) -> String {
    let name = |kind: &str| match form(schema, kind).map(|list| describe(&list["items"])) {
        Some(items) if kind == "array" && !items.contains('|') => format!("{items}[]"),
        _ => kind.to_owned(),
    };
    let names: Vec<_> = kinds(schema).into_iter().filter(|kind| *kind != "null").map(name).collect();
    if names.is_empty() { "any".into() } else { names.join("|") }
}

/// The only values that a schema allows, if it lists them.
pub fn choices(schema: &Value) -> Vec<String> {
    let alternatives = schema["oneOf"].as_array().or(schema["anyOf"].as_array()).into_iter().flatten();
    let listed =
        schema["enum"].as_array().into_iter().flatten().chain(alternatives.filter_map(|form| form.get("const")));
    listed.map(|choice| choice.as_str().map_or_else(|| choice.to_string(), str::to_owned)).collect()
}

/// An object schema's properties: the name, the schema, and whether it is required.
pub fn properties(schema: &Value) -> impl Iterator<Item = (&str, &Value, bool)> {
    schema["properties"].as_object().into_iter().flatten().map(|(name, property)| {
        let required = schema["required"].as_array().is_some_and(|names| names.iter().any(|needed| needed == name));
        (name.as_str(), property, required)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn arguments(words: &[&str]) -> Result<Value, String> {
        let schema = json!({"properties": {
            "text": {"type": "string"}, "count": {"type": "integer"}, "flag": {"type": "boolean"}, "any": {},
            "tags": {"type": "array", "items": {"type": "string"}},
            "numbers": {"type": "array", "items": {"anyOf": [{"type": "number"}, {"type": "null"}]}},
            "rows": {"type": "array", "items": {"type": "object"}},
            "label": {"anyOf": [{"type": "string"}, {"type": "number"}]},
        }});
        let words: Vec<_> = words.iter().map(|word| Word::parse(word).unwrap()).collect();
        from_words(&words, &schema, |path| Ok(format!("in {path}\n"))).map(Value::Object)
    }

    #[test]
    fn the_schema_decides_what_a_value_means() {
        for (word, expected) in [
            ("text=5", json!("5")),
            ("text=[1]", json!("[1]")),
            ("text=a=b", json!("a=b")),
            ("text=", json!("")),
            ("text:=null", json!(null)),
            ("text@=a.txt", json!("in a.txt\n")),
            ("count=-5", json!(-5)),
            ("count=007", json!(7)),
            ("flag=Yes", json!(true)),
            ("any={\"a\":1}", json!({"a": 1})),
            ("any=plain", json!("plain")),
            ("tags=2024, b", json!(["2024", "b"])),
            ("tags=[\"a,b\"]", json!(["a,b"])),
            ("tags=", json!([])),
            ("numbers=1,null,.5", json!([1, null, 0.5])),
            ("rows={\"a\":1,\"b\":2}", json!([{"a": 1, "b": 2}])),
            ("label=12", json!(12)),
            ("label=1.10", json!("1.10")),
        ] {
            assert_eq!(arguments(&[word]).unwrap().as_object().unwrap().values().next(), Some(&expected), "{word}");
        }
    }

    #[test]
    fn a_repeated_key_makes_a_list_whose_items_keep_their_commas() {
        assert_eq!(arguments(&["tags=a,b", "tags=c"]), Ok(json!({"tags": ["a,b", "c"]})));
        assert!(arguments(&["text=a", "text=b"]).unwrap_err().contains("more than once"));
    }

    #[test]
    fn a_value_that_cannot_be_read_is_named() {
        assert_eq!(arguments(&["count=many"]).unwrap_err(), "`count` must be of type integer, but it is `many`");
        assert!(arguments(&["count=NaN"]).is_err());
        assert!(arguments(&["tags=[a,b]"]).unwrap_err().starts_with("`tags` is not valid JSON"));
    }
}
