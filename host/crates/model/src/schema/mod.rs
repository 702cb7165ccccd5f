//! Tools' JSON Schemas: rewritten so that every client accepts them, and checked on every call.

mod explain;
mod mend;
mod portable;

use std::sync::{Arc, OnceLock};

use jsonschema::{PatternOptions, ValidationError, Validator};
use serde_json::{Map, Value};

pub use self::portable::Side;

pub type Object = Map<String, Value>;

/// Patterns come from strangers and run outside the sandbox.
const MAX_BACKTRACKING: usize = 100_000;
const LARGEST_PATTERN: usize = 1 << 20;

/// Model APIs refuse a whole request if any tool's schema has one of these at its root.
const COMBINATORS: [&str; 4] = ["anyOf", "oneOf", "allOf", "not"];

/// Up to these sizes, and with no pattern, a check takes well under a millisecond.
const SMALL_VALUE: usize = 16 << 10;
const SMALL_SCHEMA: usize = 32 << 10;

/// The validator collects every error before it gives any, so a value with more parts is only asked for its first.
const MAX_PARTS_EXPLAINED: usize = 2000;

pub struct Schema {
    /// Whether it is small and has no pattern.
    simple: bool,
    /// Whether it has alternatives, whose errors the validator collects even when it is asked for one.
    branches: bool,
    /// Finite and free of references, which bounds the work of checking a value against it.
    portable: Value,
    validator: OnceLock<Result<Validator, String>>,
}

impl Schema {
    pub fn new(written: &Object, side: Side) -> Result<Self, String> {
        let portable = Value::from(portable::rewrite(written, side)?);
        let text = portable.to_string();
        let simple =
            text.len() <= SMALL_SCHEMA && !text.contains(r#""pattern":""#) && !text.contains("patternProperties");
        let branches = text.contains(r#""anyOf":"#) || text.contains(r#""oneOf":"#);
        Ok(Self { simple, branches, portable, validator: OnceLock::new() })
    }

    /// Whether checking JSON text of this length is too quick to hold up other work.
    pub fn is_quick_for(&self, length: usize) -> bool {
        self.simple && length <= SMALL_VALUE
    }

    /// A value's errors, or only its first if it is large.
    fn errors<'a>(&self, validator: &'a Validator, value: &'a Value) -> Vec<ValidationError<'a>> {
        match has_few_parts(value, &mut { MAX_PARTS_EXPLAINED }) {
            true => validator.iter_errors(value).collect(),
            false if self.branches => Vec::new(),
            false => Vec::from_iter(validator.validate(value).err()),
        }
    }

    /// What clients are shown.
    pub fn listed(&self) -> Arc<Object> {
        let mut listed = self.portable.as_object().cloned().unwrap_or_default();
        listed.retain(|key, _| !COMBINATORS.contains(&key.as_str()));
        Arc::new(listed)
    }

    /// Built on first use, so that listing tools does not wait for it.
    pub fn validator(&self) -> Result<&Validator, String> {
        let build = || {
            let patterns = PatternOptions::fancy_regex().backtrack_limit(MAX_BACKTRACKING).size_limit(LARGEST_PATTERN);
            let options = jsonschema::draft202012::options().offline().with_pattern_options(patterns);
            options.build(&self.portable).map_err(|error| format!("{} at `{}`", error.masked(), error.instance_path()))
        };
        self.validator.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    /// Accepts arguments, mending the slips that clients are known to make, or says what to change.
    /// `reserve` is asked for the memory that mending needs.
    pub fn accept(&self, arguments: &mut Value, reserve: &mut dyn FnMut(usize) -> bool) -> Result<(), String> {
        let validator = self.validator()?;
        if !validator.is_valid(arguments) {
            mend::mend(self, validator, arguments, reserve);
            self.check(arguments)?;
        }
        mend::make_integers_plain(&self.portable, arguments);
        Ok(())
    }

    pub fn check(&self, value: &Value) -> Result<(), String> {
        let validator = self.validator()?;
        if validator.is_valid(value) {
            return Ok(());
        }
        Err(explain::explain(&self.portable, &self.errors(validator, value)))
    }
}

fn has_few_parts(value: &Value, left: &mut usize) -> bool {
    *left = left.saturating_sub(1);
    *left > 0
        && match value {
            Value::Array(items) => items.iter().all(|item| has_few_parts(item, left)),
            Value::Object(fields) => fields.values().all(|field| has_few_parts(field, left)),
            _ => true,
        }
}

/// The part of a portable schema that describes the value at a JSON Pointer.
fn subschema<'a>(schema: &'a Value, pointer: &str) -> Option<&'a Value> {
    steps(pointer).try_fold(schema, |schema, step| {
        let property = schema.get("properties").and_then(|properties| properties.get(&step));
        property.or_else(|| schema.get("items")).or_else(|| schema.get("additionalProperties"))
    })
}

fn steps(pointer: &str) -> impl Iterator<Item = String> {
    pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn accept(mut arguments: Value) -> Result<Value, String> {
        let written = json!({
            "type": "object", "additionalProperties": false, "required": ["query"],
            "properties": {
                "query": {"type": "string", "maxLength": 5, "description": "What to find."},
                "title": {"type": ["string", "null"]},
                "limit": {"type": ["integer", "null"], "maximum": 20},
                "order": {"enum": ["new", "old"]},
                "rows": {"type": "array", "items": {"type": "object", "properties": {"n": {"type": "number"}}}},
            },
        });
        let schema = Schema::new(written.as_object().unwrap(), Side::Input).unwrap();
        schema.accept(&mut arguments, &mut |_| true).map(|()| arguments)
    }

    #[test]
    fn a_large_value_is_mended_throughout_and_explained_by_its_first_error() {
        let rows = |n: Value| json!({"query": "a", "order": "", "rows": vec![json!({"n": n}); 5000]});
        assert_eq!(accept(rows(json!("1.5"))).unwrap()["rows"], rows(json!(1.5))["rows"]);
        assert_eq!(accept(rows(json!("x"))).unwrap_err(), "- `rows[0].n` must be a number, not \"x\".");
    }

    #[test]
    fn quoted_json_is_read_only_where_text_is_rejected() {
        let sent = json!({"query": "5", "limit": "5.0", "rows": "[{\"n\": \"1.5\"}]"});
        assert_eq!(accept(sent).unwrap(), json!({"query": "5", "limit": 5, "rows": [{"n": 1.5}]}));
    }

    #[test]
    fn blank_optionals_are_absent_only_where_rejected() {
        let sent = json!({"query": "", "title": "", "limit": null, "order": ""});
        assert_eq!(accept(sent).unwrap(), json!({"query": "", "title": ""}));
        assert!(accept(json!({"query": null})).unwrap_err().contains("`query` must be a string"));
    }

    #[test]
    fn errors_name_the_field_and_what_would_do() {
        let message = accept(json!({"limt": 1, "order": "up", "limit": "99", "rows": [{"n": "x"}]})).unwrap_err();
        for part in [
            "`query` is required",
            "What to find.",
            "Did you mean `limit`?",
            "\"new\", \"old\"",
            "at most 20",
            "`rows[0].n`",
        ] {
            assert!(message.contains(part), "{part} is not in: {message}");
        }
    }

    #[test]
    fn errors_do_not_echo_huge_values() {
        assert!(accept(json!({"query": "x".repeat(100_000)})).unwrap_err().len() < 200);
    }
}
