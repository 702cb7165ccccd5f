//! A struct's schema, narrowed to the flat forms that MCP's elicitation allows.

use schemars::JsonSchema;
use serde_json::{Map, Value, json};

use crate::Result;
use crate::schema::{choices, input_schema, type_of};

const KEPT: [&str; 9] =
    ["title", "description", "default", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"];
const FORMATS: [&str; 4] = ["email", "uri", "date", "date-time"];

pub fn of<T: JsonSchema>() -> Result<Value> {
    let schema = input_schema::<T>();
    let mut fields = Map::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let unfit = || format!("A form cannot ask for `{name}`: use a string, number, boolean, enum or list of enums.");
        fields.insert(name.clone(), field(property).ok_or_else(unfit)?);
    }
    Ok(json!({"type": "object", "properties": fields, "required": schema.get("required").unwrap_or(&json!([]))}))
}

fn field(property: &Value) -> Option<Value> {
    let mut field = match (selection(property, "oneOf"), type_of(property)) {
        (Some(selection), _) => selection,
        (None, Some("array")) => json!({"type": "array", "items": selection(&property["items"], "anyOf")?}),
        (None, Some(kind @ ("string" | "integer" | "number" | "boolean"))) => json!({"type": kind}),
        _ => return None,
    };
    for key in KEPT.into_iter().filter(|key| !property[key].is_null()) {
        field[key] = property[key].clone();
    }
    if FORMATS.iter().any(|format| property["format"] == *format) {
        field["format"] = property["format"].clone();
    }
    Some(field)
}

/// Variants with doc comments are shown by them, under the keyword `titled`.
fn selection(schema: &Value, titled: &str) -> Option<Value> {
    let choices = Some(choices(schema)).filter(|choices| !choices.is_empty())?;
    Some(if choices.iter().any(|(_, title)| title.is_some()) {
        let options = choices.iter().map(|(text, title)| json!({"const": text, "title": title.unwrap_or(text)}));
        json!({"type": "string", titled: options.collect::<Value>()})
    } else {
        json!({"type": "string", "enum": choices.iter().map(|(text, _)| *text).collect::<Value>()})
    })
}

#[cfg(test)]
#[expect(dead_code, reason = "only their schemas are used")]
mod tests {
    use super::*;

    #[derive(JsonSchema)]
    enum Size {
        Small,
        /// Family size
        Large,
    }

    #[derive(JsonSchema)]
    enum Topping {
        Olives,
        Basil,
    }

    #[derive(JsonSchema)]
    struct Order {
        /// How many.
        count: Option<u32>,
        size: Option<Size>,
        toppings: Vec<Topping>,
    }

    #[derive(JsonSchema)]
    struct Nested {
        order: Order,
    }

    #[test]
    fn options_and_enums_become_the_fields_that_clients_draw() {
        let sizes = json!([{"const": "Small", "title": "Small"}, {"const": "Large", "title": "Family size"}]);
        let fields = json!({
            "count": {"type": "integer", "description": "How many.", "minimum": 0},
            "size": {"type": "string", "oneOf": sizes},
            "toppings": {"type": "array", "items": {"type": "string", "enum": ["Olives", "Basil"]}},
        });
        assert_eq!(of::<Order>().unwrap(), json!({"type": "object", "properties": fields, "required": ["toppings"]}));
    }

    #[test]
    fn a_nested_struct_is_refused_by_name() {
        assert!(of::<Nested>().unwrap_err().message().contains("`order`"));
    }
}
