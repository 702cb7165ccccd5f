//! Tools' JSON Schemas: rewritten so that every client accepts them, and checked on every call.

mod explain;
mod mend;
mod portable;

use std::sync::{Arc, OnceLock};

use jsonschema::{PatternOptions, Validator};
use serde_json::{Map, Value};

pub use self::portable::Side;

pub type Object = Map<String, Value>;

/// Patterns come from strangers and run outside the sandbox.
const MAX_BACKTRACKING: usize = 100_000;
const LARGEST_PATTERN: usize = 1 << 20;

/// Model APIs refuse a whole request if any tool's schema has one of these at its root.
const COMBINATORS: [&str; 4] = ["anyOf", "oneOf", "allOf", "not"];

pub struct Schema {
    /// Finite and free of references, which bounds the work of checking a value against it.
    portable: Value,
    validator: OnceLock<Result<Validator, String>>,
}

impl Schema {
    pub fn new(written: &Object, side: Side) -> Result<Self, String> {
        Ok(Self { portable: portable::rewrite(written, side)?.into(), validator: OnceLock::new() })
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
    pub fn accept(&self, arguments: &mut Value) -> Result<(), String> {
        let validator = self.validator()?;
        if !validator.is_valid(arguments) {
            mend::mend(validator, &self.portable, arguments);
            self.check(arguments)?;
        }
        mend::make_integers_plain(&self.portable, arguments);
        Ok(())
    }

    pub fn check(&self, value: &Value) -> Result<(), String> {
        let validator = self.validator()?;
        if validator.is_valid(value) { Ok(()) } else { Err(explain::explain(validator, &self.portable, value)) }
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
        Schema::new(written.as_object().unwrap(), Side::Input).unwrap().accept(&mut arguments).map(|()| arguments)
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
