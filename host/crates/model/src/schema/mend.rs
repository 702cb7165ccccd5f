//! Mends arguments that clients are known to garble. Only values that the schema rejects are touched.

use jsonschema::Validator;
use serde_json::Value;

use super::{steps, subschema};

/// Unquoting a value can reveal more quoted ones inside it.
const PASSES: usize = 4;

pub fn mend(validator: &Validator, schema: &Value, arguments: &mut Value) {
    for _ in 0..PASSES {
        let mut rejected: Vec<_> =
            validator.iter_errors(arguments).map(|error| error.instance_path().to_string()).collect();
        rejected.dedup();
        if rejected.iter().filter(|pointer| mend_at(schema, arguments, pointer).is_some()).count() == 0 {
            return;
        }
    }
}

fn mend_at(schema: &Value, arguments: &mut Value, pointer: &str) -> Option<()> {
    let (parent, _) = pointer.rsplit_once('/')?;
    let value = arguments.pointer_mut(pointer)?;
    if value.is_null() || *value == "" {
        let key = steps(pointer).last()?;
        let required = subschema(schema, parent)?.get("required").and_then(Value::as_array);
        if required.is_some_and(|required| required.iter().any(|name| *name == key)) {
            return None;
        }
        return arguments.pointer_mut(parent)?.as_object_mut()?.shift_remove(&key).map(drop);
    }
    // Text that is merely too long, or not among the choices, is still meant as text.
    if subschema(schema, pointer).is_some_and(|wanted| wanted["type"] == "string") {
        return None;
    }
    *value = serde_json::from_str(value.as_str()?).ok()?;
    Some(())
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
