//! Mends arguments that clients are known to garble. Only values that the schema rejects are touched.

use jsonschema::Validator;
use serde_json::Value;

use super::{Schema, steps, subschema};
use crate::json::tree_size;

/// Unquoting a value can reveal more quoted ones inside it, and a large value gives one error in each pass.
const PASSES: usize = 8;

type Reserve<'a> = &'a mut dyn FnMut(usize) -> bool;

pub fn mend(schema: &Schema, validator: &Validator, arguments: &mut Value, reserve: Reserve) {
    mend_types(&schema.portable, arguments, reserve);
    for _ in 0..PASSES {
        let mut rejected: Vec<_> =
            schema.errors(validator, arguments).iter().map(|error| error.instance_path().to_string()).collect();
        rejected.dedup();
        if rejected.iter().filter_map(|pointer| mend_at(&schema.portable, arguments, pointer, reserve)).count() == 0 {
            return;
        }
    }
}

/// Mends what has the wrong type, which needs no validator and so takes one walk however many errors there are.
fn mend_types(schema: &Value, value: &mut Value, reserve: Reserve) {
    let rejects_text = |schema: &Value| schema["type"].as_str().is_some_and(|kind| kind != "string");
    if rejects_text(schema) {
        unquote(value, reserve);
    }
    match value {
        Value::Array(items) if schema.get("prefixItems").is_none() => {
            items.iter_mut().for_each(|item| mend_types(&schema["items"], item, reserve));
        }
        Value::Object(fields) => fields.retain(|name, field| {
            let wanted = &schema["properties"][name];
            let is_blank = match field {
                Value::Null => wanted["type"].as_str().is_some_and(|kind| kind != "null"),
                _ => *field == "" && rejects_text(wanted),
            };
            mend_types(wanted, field, reserve);
            !is_blank || is_required(schema, name)
        }),
        _ => {}
    }
}

fn unquote(value: &mut Value, reserve: Reserve) -> Option<()> {
    let text = value.as_str().filter(|text| reserve(tree_size(text.as_bytes())))?;
    serde_json::from_str(text).ok().map(|parsed| *value = parsed)
}

fn is_required(schema: &Value, key: &str) -> bool {
    schema["required"].as_array().is_some_and(|required| required.iter().any(|name| name == key))
}

fn mend_at(schema: &Value, arguments: &mut Value, pointer: &str, reserve: Reserve) -> Option<()> {
    let (parent, _) = pointer.rsplit_once('/')?;
    let value = arguments.pointer_mut(pointer)?;
    if value.is_null() || *value == "" {
        let key = steps(pointer).last()?;
        if is_required(subschema(schema, parent)?, &key) {
            return None;
        }
        return arguments.pointer_mut(parent)?.as_object_mut()?.shift_remove(&key).map(drop);
    }
    // Text that is merely too long, or not among the choices, is still meant as text.
    if subschema(schema, pointer).is_some_and(|wanted| wanted["type"] == "string") {
        return None;
    }
    unquote(value, reserve)
}

/// JSON Schema counts `5.0` as an integer, but a guest's parser does not.
pub fn make_integers_plain(schema: &Value, value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() && schema["type"] == "integer" => {
            if let Some(whole) = number.as_f64().filter(|whole| whole.fract() == 0.0 && whole.abs() < 2f64.powi(53)) {
                *number = (whole as i64).into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| make_integers_plain(&schema["items"], item)),
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(name, field)| make_integers_plain(&schema["properties"][name], field));
        }
        _ => {}
    }
}
