//! One JSON record, as an entry.

use jiff::Timestamp;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value, json};

use super::entry::{Dating, Entry, id_for};
use crate::document::{self, Document, MAX_ID_CHARS, Origin, digest};
use crate::tags;

/// The newest `format` of `toolcrib export` that this reads.
const EXPORT_FORMAT: u64 = 1;

const FIELDS: [&str; 11] =
    ["format", "id", "_id", "title", "content", "text", "body", "tags", "created_at", "updated_at", "source"];

#[derive(Debug, PartialEq)]
pub enum Problem {
    /// `line` counts from the record's first, which is 1.
    Syntax {
        line: u64,
        message: String,
    },
    NoContent,
    NewerFormat(u64),
    Invalid(String),
}

impl From<String> for Problem {
    fn from(problem: String) -> Self {
        Self::Invalid(problem)
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Syntax { message, .. } => write!(formatter, "is not valid JSON: {message}"),
            Self::NoContent => write!(formatter, "has no `content` or `text` string"),
            Self::NewerFormat(format) => write!(
                formatter,
                "has export format {format}, from a newer toolcrib; this one reads format {EXPORT_FORMAT}. Upgrade toolcrib"
            ),
            Self::Invalid(problem) => formatter.write_str(problem),
        }
    }
}

/// `modified` is the file's date, which a record with none of its own takes.
pub fn parse(json: &[u8], path: &str, position: i64, modified: Timestamp) -> Result<Entry, Problem> {
    let mut fields = match std::str::from_utf8(json) {
        Ok(json) => fields(json),
        Err(_) => fields(&toolcrib_extract::decode(json, None)),
    }?;
    let format = fields.get("format").and_then(Value::as_u64);
    if let Some(newer) = format.filter(|format| *format > EXPORT_FORMAT) {
        return Err(Problem::NewerFormat(newer));
    }
    let mut texts = ["content", "text", "body"].into_iter().filter_map(|name| match fields.remove(name)? {
        Value::String(text) => Some(text),
        _ => None,
    });
    let content = texts.find(|text| !text.trim().is_empty()).ok_or(Problem::NoContent)?;
    document::check_content(&content)?;

    let own_id = [fields.get("id"), fields.get("_id")].into_iter().flatten().find_map(|id| id_of(id).transpose());
    let own_id = own_id.transpose()?;
    let exported = format == Some(EXPORT_FORMAT) && own_id.is_some();
    let title = fields.get("title").and_then(scalar).as_deref().and_then(document::clean_title);
    let (untitled, title) = (title.is_none(), title.unwrap_or_else(|| document::derive_title(&content)));
    let tags = tags_of(fields.get("tags"))?;
    let given = |name: &str| fields.get(name).filter(|date| *date != "");
    let unreadable = ["created_at", "updated_at"].into_iter().filter_map(given).find(|date| time_of(date).is_none());
    let (created_at, updated_at) = (given("created_at").and_then(time_of), given("updated_at").and_then(time_of));
    let dating = match unreadable.map(Value::to_string) {
        Some(date) if exported => Err(format!("has the date {date:.60}, and not one such as 2026-03-01T09:30:00Z"))?,
        Some(date) => Dating::Unreadable(date),
        None if created_at.is_some() => Dating::Created,
        None => Dating::Nothing,
    };
    let (created_at, updated_at) =
        (created_at.unwrap_or_else(document::now), updated_at.or(created_at).unwrap_or(modified));

    let origin = if exported {
        Origin { path: fields.get("source").and_then(scalar), ..Origin::default() }
    } else {
        let digest = digest(json!([title, tags, digest(content.as_bytes())]).to_string().as_bytes());
        let position = own_id.is_none().then_some(position);
        Origin { path: Some(path.into()), position, digest: Some(digest), tags: tags.clone() }
    };
    let id = own_id.unwrap_or_else(|| id_for(path, Some(position)));
    Ok(Entry {
        document: Document { id, title, untitled, tags, content, created_at, updated_at, origin },
        exported,
        dating,
    })
}

/// The fields that matter, by lower-case name. Others, such as embeddings, are never built in memory.
fn fields(json: &str) -> Result<Map<String, Value>, Problem> {
    struct Wanted;

    impl<'de> Visitor<'de> for Wanted {
        type Value = Map<String, Value>;

        fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Self::Value, A::Error> {
            let mut fields = Map::new();
            while let Some(name) = access.next_key::<String>()? {
                let name = name.trim().to_ascii_lowercase();
                if !FIELDS.contains(&name.as_str()) {
                    access.next_value::<IgnoredAny>()?;
                } else if let Some(value) = access.next_value()? {
                    fields.insert(name, value);
                }
            }
            Ok(fields)
        }
    }

    if !json.starts_with('{') {
        return Err(Problem::Invalid("is not a JSON object".into()));
    }
    let mut parser = serde_json::Deserializer::from_str(json);
    let fields = parser.deserialize_map(Wanted).and_then(|fields| parser.end().map(|()| fields));
    fields.map_err(|error| {
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(message, _)| message);
        Problem::Syntax { line: error.line().max(1) as u64, message: message.into() }
    })
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn id_of(value: &Value) -> Result<Option<String>, String> {
    /// Above this, different integers read as the same float.
    const MAX_EXACT: f64 = (1_u64 << 53) as f64;
    // MongoDB exports ids as `{"$oid": "…"}`, and pandas exports 7 as `7.0`.
    let id = match value.get("$oid").unwrap_or(value) {
        number if number.is_f64() => number.as_f64().filter(|id| id.abs() < MAX_EXACT).map(|id| id.to_string()),
        other => scalar(other),
    };
    let id = id.ok_or("has an id that is neither a string nor a number that can be read exactly")?;
    if id.chars().nth(MAX_ID_CHARS).is_some() {
        return Err(format!("has an id of more than {MAX_ID_CHARS} characters"));
    }
    Ok(Some(id.trim().to_owned()).filter(|id| !id.is_empty()))
}

fn tags_of(value: Option<&Value>) -> Result<Vec<String>, String> {
    let listed: Option<Vec<String>> = match value {
        None => Some(Vec::new()),
        Some(Value::Array(tags)) => {
            tags.iter().filter(|tag| !tag.is_null()).map(|tag| scalar(tag.get("name").unwrap_or(tag))).collect()
        }
        Some(other) => scalar(other).map(|text| text.split([',', ';']).map(String::from).collect()),
    };
    tags::clean(&listed.ok_or("has `tags` that are not a list of strings")?)
}

fn time_of(value: &Value) -> Option<Timestamp> {
    document::parse_time(value.as_str()?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn entry(json: &str) -> Result<Entry, Problem> {
        parse(json.as_bytes(), "/w/a.jsonl", 3, Timestamp::UNIX_EPOCH)
    }

    fn id(fields: &str) -> Result<String, Problem> {
        Ok(entry(&format!(r#"{{"text": "x", {fields}}}"#))?.document.id)
    }

    #[test]
    fn a_record_is_keyed_by_its_id_else_by_path_and_position() {
        assert_eq!(id(r#""id": "007", "_id": "b""#).unwrap(), "007");
        assert_eq!(id(r#""id": "", "_id": 18446744073709551615"#).unwrap(), "18446744073709551615");
        assert_eq!(id(r#""_id": {"$oid": "5f1"}"#).unwrap(), "5f1");
        assert_eq!(id(r#""ID": 7.0"#).unwrap(), "7");
        assert_eq!(id(r#""id": null"#).unwrap(), id_for("/w/a.jsonl", Some(3)));
        assert!(id(r#""id": 123456789012345678901234567890"#).is_err());
    }

    #[test]
    fn fields_are_read_as_other_programs_write_them() {
        let json = r#"{"Title": 1984, "content": " ", "Text": "A novel", "tags": "a, b", "created_at": "2020-02-03"}"#;
        let Document { title, content, tags, created_at, .. } = entry(json).unwrap().document;
        assert_eq!((title.as_str(), content.as_str(), tags.join("|").as_str()), ("1984", "A novel", "a|b"));
        assert_eq!(created_at.to_string(), "2020-02-03T00:00:00Z");
    }

    #[test]
    fn a_record_in_a_legacy_encoding_is_decoded() {
        let entry = parse(b"{\"text\": \"un caf\xe9 tr\xe8s serr\xe9\"}", "a", 1, Timestamp::UNIX_EPOCH).unwrap();
        assert_eq!(entry.document.content, "un café très serré");
    }

    #[test]
    fn only_a_numbered_format_marks_an_export_and_a_newer_one_is_refused() {
        assert!(entry(r#"{"format": 1, "id": "a", "content": "x"}"#).unwrap().exported);
        assert!(!entry(r#"{"format": "pdf", "id": "a", "content": "x"}"#).unwrap().exported);
        assert_eq!(entry(r#"{"format": 2, "renamed": "x"}"#), Err(Problem::NewerFormat(2)));
    }

    #[test]
    fn a_bad_date_refuses_an_exported_record_but_no_other() {
        assert!(entry(r#"{"format": 1, "id": "a", "content": "x", "created_at": "soon"}"#).is_err());
        assert!(entry(r#"{"id": "a", "content": "x", "created_at": "soon"}"#).is_ok());
    }

    #[test]
    fn a_syntax_error_names_its_line_and_cause() {
        assert_eq!(entry("{\"text\": \"x\",\n}"), Err(Problem::Syntax { line: 2, message: "trailing comma".into() }));
    }

    proptest! {
        #![proptest_config(crate::seeded(1000))]

        #[test]
        fn an_exported_line_gives_back_what_was_exported(
            id in r"[^\s]{1,9}", title in r"[^\s\p{Cc}]{1,9}( \w{1,9})?", tag in r"[^\s]{1,9}", content in r"(?s).{0,9}\w.{0,9}",
            microsecond in 0..4_000_000_000_000_000_i64,
        ) {
            let time = Timestamp::from_microsecond(microsecond).unwrap();
            let (written, tags) = (document::format_time(time), vec![tag]);
            let line = json!({
                "format": 1, "id": id, "title": title, "tags": tags, "content": content,
                "created_at": written, "updated_at": written,
            });
            let origin = Origin::default();
            let document = Document { id, title, untitled: false, tags, content, created_at: time, updated_at: time, origin };
            prop_assert_eq!(entry(&line.to_string()), Ok(Entry { document, exported: true, dating: Dating::Created }));
        }

        #[test]
        fn any_record_is_refused_or_can_be_stored(
            fields in r#"("(format|_?id|title|text|tags|created_at)": (1|-0|1e99|null|true|""|" a,\\n"|"9999-12-31"|\[[1,]?\]|\{\}), ){0,5}"#,
        ) {
            if let Ok(Entry { document, .. }) = entry(&format!(r#"{{{fields} "body": "x"}}"#)) {
                prop_assert!(!document.id.is_empty() && document.id == document.id.trim());
                prop_assert_eq!(document::clean_title(&document.title), Some(document.title));
                prop_assert_eq!(tags::clean(&document.tags), Ok(document.tags));
            }
        }
    }
}
