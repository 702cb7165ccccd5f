//! Answers a tool's request for input, a field at a time.

use anyhow::Result;
use serde_json::Value;
use toolcrib_model::{Object, Schema, Side};

use crate::cli::terminal::{self, Style};
use crate::client::{Answer, arguments};

pub fn fill(message: &str, form: &Value) -> Result<Answer> {
    // The verb shows whose question this is, so that a tool cannot pose as toolcrib.
    terminal::status_in(&Style::new().magenta(), "Tool asks", message);
    if !terminal::confirm("Answer it?", true)? {
        return Ok(Answer::Decline);
    }
    let mut fields = Object::new();
    for (name, schema, required) in arguments::properties(form) {
        let label = [&schema["description"], &schema["title"]].into_iter().find_map(Value::as_str).unwrap_or(name);
        let question = format!("{}:", label.trim_end_matches(['.', ':']));
        loop {
            let Some(typed) = terminal::ask(&question, &hint(schema, required))? else { return Ok(Answer::Cancel) };
            let value = match typed.as_str() {
                "" if required => schema.get("default").cloned().map(Some).ok_or_else(|| "an answer is needed".into()),
                "" => Ok(schema.get("default").cloned()),
                typed => read(name, typed, schema).map(Some),
            };
            match value {
                Ok(value) => break fields.extend(value.map(|value| (name.to_owned(), value))),
                Err(reason) => terminal::warning(reason),
            }
        }
    }
    Ok(Answer::Accept(fields))
}

fn hint(schema: &Value, required: bool) -> String {
    let kind = match (arguments::choices(schema), arguments::describe(schema)) {
        (choices, _) if !choices.is_empty() => Some(choices.join("/")),
        (_, kind) if kind == "boolean" => Some("y/n".to_owned()),
        (_, kind) => Some(kind).filter(|kind| kind != "string"),
    };
    let fallback = schema.get("default").map(|default| format!("default {default}"));
    let fallback = fallback.or_else(|| (!required).then(|| "optional".to_owned()));
    kind.into_iter().chain(fallback).collect::<Vec<_>>().join(", ")
}

/// Checked here, where a slip can still be corrected.
fn read(name: &str, typed: &str, schema: &Value) -> Result<Value, String> {
    let value = arguments::read(typed, schema).map_err(|reason| format!("`{name}` {reason}"))?;
    let alone = |value: &Value| Value::Object(Object::from_iter([(name.to_owned(), value.clone())]));
    match Schema::new(&Object::from_iter([("properties".to_owned(), alone(schema))]), Side::Input) {
        Ok(rules) if rules.validator().is_ok() => rules.check(&alone(&value)).map(|()| value),
        _ => Ok(value),
    }
}
