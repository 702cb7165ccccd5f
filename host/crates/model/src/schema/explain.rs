//! Turns validation errors into instructions that a model can follow.

use jsonschema::ValidationError;
use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use serde_json::Value;

use super::{steps, subschema};
use crate::text;

/// Enough to fix a call in one go, without listing every bad row of a table.
const MAX_ERRORS: usize = 8;

pub fn explain(schema: &Value, errors: &[ValidationError<'_>]) -> String {
    if errors.is_empty() {
        return "- The value does not match its schema, and is too large to say where. Try a part of it first.".into();
    }
    let lines = errors.iter().take(MAX_ERRORS).map(|error| format!("- {}", sentence(schema, error)));
    lines.collect::<Vec<_>>().join("\n")
}

fn sentence(schema: &Value, error: &ValidationError<'_>) -> String {
    let pointer = error.instance_path().to_string();
    let wanted = subschema(schema, &pointer).unwrap_or(&Value::Null);
    let (field, given) = (name(&pointer), error.instance());
    let shown = || {
        // A value can be megabytes, so it is written only as far as it is shown.
        let mut start = std::io::Cursor::new([0; 400]);
        let _ = serde_json::to_writer(&mut start, given);
        text::shorten(&String::from_utf8_lossy(&start.get_ref()[..start.position() as usize]), 60).into_owned()
    };
    let rule = match error.kind() {
        Kind::Required { property } => {
            let property = property.as_str().unwrap_or_default();
            let about = wanted["properties"][property]["description"].as_str().unwrap_or_default();
            return format!("{} is required. {}", name(&format!("{pointer}/{property}")), text::shorten(about, 200))
                .trim()
                .into();
        }
        Kind::AdditionalProperties { unexpected } => {
            let known: Vec<_> =
                wanted["properties"].as_object().into_iter().flatten().map(|(key, _)| key.as_str()).collect();
            let unknown = unexpected.iter().take(MAX_ERRORS).map(|key| {
                format!(
                    "{} is not known.{}",
                    name(&format!("{pointer}/{key}")),
                    text::did_you_mean(key, known.iter().copied())
                )
            });
            let valid = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            return format!("{} Valid fields: {valid}.", unknown.collect::<Vec<_>>().join(" "));
        }
        Kind::FalseSchema => "is not allowed".to_owned(),
        Kind::Type { kind: TypeKind::Single(kind) } => {
            format!("must be {}, not {}", with_article(&kind.to_string()), shown())
        }
        Kind::Enum { options } => {
            let options: Vec<_> = options.as_array().into_iter().flatten().map(Value::to_string).collect();
            format!("must be one of {}, not {}", text::shorten(&options.join(", "), 2000), shown())
        }
        Kind::Minimum { limit } => format!("must be at least {limit}, not {}", shown()),
        Kind::Maximum { limit } => format!("must be at most {limit}, not {}", shown()),
        Kind::MinLength { limit: 1 } | Kind::MinItems { limit: 1 } => "must not be empty".to_owned(),
        Kind::MaxLength { limit } => {
            format!(
                "is too long: it has {} characters, and the limit is {limit}",
                given.as_str().unwrap_or_default().chars().count()
            )
        }
        Kind::MaxItems { limit } => {
            format!("has {} items, and the limit is {limit}", given.as_array().map_or(0, Vec::len))
        }
        Kind::AnyOf { .. } | Kind::OneOfNotValid { .. } => {
            let forms = wanted.get("anyOf").or_else(|| wanted.get("oneOf")).map(Value::to_string).unwrap_or_default();
            format!("is {}, which fits none of its forms {}", shown(), text::shorten(&forms, 1000))
        }
        _ => format!("is not valid: {}", text::shorten(&error.masked_with("it").to_string(), 300)),
    };
    format!("{field} {rule}.")
}

/// `` `rows[0].name` `` for `/rows/0/name`.
fn name(pointer: &str) -> String {
    let path: String = steps(pointer)
        .map(|step| if step.parse::<usize>().is_ok() { format!("[{step}]") } else { format!(".{step}") })
        .collect();
    if path.is_empty() {
        "The value".to_owned()
    } else {
        format!("`{}`", text::shorten(path.trim_start_matches('.'), 100))
    }
}

fn with_article(kind: &str) -> String {
    format!("{} {kind}", if kind.starts_with(['a', 'i', 'o']) { "an" } else { "a" })
}
