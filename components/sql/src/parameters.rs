//! JSON arguments as SQL values.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use toolcrib_sdk::database::{Parameters, Value};
use toolcrib_sdk::schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use toolcrib_sdk::serde::Deserialize;
use toolcrib_sdk::{Result, Value as Json, fail, json};

use crate::host::Dialect;
use crate::server_values::array_literal;

/// SQLite's own limit.
const MAX_PARAMETERS: usize = 32_766;
/// Room for a long list passed to `json_each`.
const MAX_PARAMETER_CHARACTERS: usize = 1_000_000;

#[derive(Deserialize)]
#[serde(crate = "toolcrib_sdk::serde", transparent)]
pub struct Arguments(Json);

impl JsonSchema for Arguments {
    fn schema_name() -> Cow<'static, str> {
        "Arguments".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        // Gemini's client warns of a `maxLength` that has no `type` beside it.
        let value =
            json!({"anyOf": [{"type": "string", "maxLength": MAX_PARAMETER_CHARACTERS}, {"not": {"type": "string"}}]});
        json_schema!({"anyOf": [
            {"type": "array", "items": value, "maxItems": MAX_PARAMETERS},
            {"type": "object", "additionalProperties": value, "maxProperties": MAX_PARAMETERS},
        ]})
    }
}

pub fn bind(arguments: Option<Arguments>, dialect: Dialect) -> Result<Parameters> {
    let value = |place: &str, json: Json| match dialect {
        Dialect::Postgresql if json.is_array() => Ok(array_literal(&json).into()),
        Dialect::Mysql if json.is_array() => {
            fail!("`{place}` is a list, and a parameter is one value. Write `IN (?, ?)`.")
        }
        _ => value(place, json),
    };
    Ok(match arguments.map_or(json!([]), |arguments| arguments.0) {
        Json::Array(values) => {
            let convert = |(at, json)| value(&format!("parameters[{at}]"), json);
            Parameters::Positional(values.into_iter().enumerate().map(convert).collect::<Result<_>>()?)
        }
        Json::Object(values) => {
            let convert = |(name, json)| value(&format!("parameters.{name}"), json).map(|value| (name, value));
            Parameters::Named(values.into_iter().map(convert).collect::<Result<_>>()?)
        }
        _ => fail!("`parameters` must be an array for `?`, or an object for `:name`."),
    })
}

fn value(place: &str, json: Json) -> Result<Value> {
    Ok(match json {
        Json::Null => Value::Null,
        Json::Bool(truth) => truth.into(),
        Json::String(text) => text.into(),
        Json::Number(number) => match number.as_i64() {
            Some(integer) => integer.into(),
            None if number.is_u64() => fail!("`{place}` is beyond SQLite's 64-bit integers. Pass it as a string."),
            None => number.as_f64().into(),
        },
        Json::Array(_) => fail!(
            "`{place}` is a list, and a parameter is one value. Pass the list as JSON text, and write \
             `IN (SELECT value FROM json_each(?))`."
        ),
        // A blob or invalid text from a result can be passed back as it came.
        Json::Object(_) => match json["base64"].as_str().map(|encoded| BASE64_STANDARD.decode(encoded)) {
            _ if json["truncated"] == true => fail!("`{place}` is only the start of a value, so it would not match."),
            Some(Ok(bytes)) if json["type"] == "invalid_text" => Value::RawText(bytes),
            Some(Ok(bytes)) => Value::Blob(bytes),
            Some(Err(error)) => fail!("`{place}` is not valid base64: {error}"),
            None => fail!("`{place}` is an object. Pass JSON as a string, or a blob as {{\"base64\": \"…\"}}."),
        },
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::cell;

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn values_from_a_result_bind_as_themselves(integer: i64, real in -1e300..1e300, text: String, bytes: Vec<u8>) {
            let values = vec![
                Value::Null,
                Value::Integer(integer >> 11),
                Value::Real(real),
                Value::Text(text),
                Value::Blob(bytes.clone()),
                Value::RawText(bytes),
            ];
            let cells: Vec<_> = values.iter().cloned().map(cell::whole).collect();
            prop_assert_eq!(bind(Some(Arguments(json!(cells))), Dialect::Sqlite), Ok(Parameters::Positional(values)));
        }
    }

    #[test]
    fn a_value_that_sqlite_cannot_take_is_named() {
        for (arguments, reason) in [
            (json!([1, [2, 3]]), "`parameters[1]` is a list"),
            (json!({"id": u64::MAX}), "`parameters.id` is beyond"),
            (json!([{"a": 1}]), "is an object"),
            (json!([{"base64": "?"}]), "not valid base64"),
            (json!([{"base64": "AA==", "truncated": true}]), "only the start"),
        ] {
            let error = bind(Some(Arguments(arguments)), Dialect::Sqlite).unwrap_err();
            assert!(error.message().contains(reason), "{}", error.message());
        }
    }
}
