//! The part of RFC 6570 that can be read backwards: `{name}` and `{+name}`.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::schema::Texts;

const IN_SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const IN_PATH: &AsciiSet = &IN_SEGMENT.remove(b'/');

/// A value as it is written for `{name}` in a URI.
pub fn escape(value: &str) -> String {
    utf8_percent_encode(value, IN_SEGMENT).to_string()
}

/// A value as it is written for `{+name}`, which keeps its slashes.
pub fn escape_path(value: &str) -> String {
    utf8_percent_encode(value, IN_PATH).to_string()
}

/// The values that make `template` into `uri`. None is empty, and earlier ones are as long as they can be.
pub(super) fn variables(template: &str, uri: &str) -> Option<Texts> {
    let Some((literal, rest)) = template.split_once('{') else { return (template == uri).then(Texts::new) };
    let (uri, (name, rest)) = (uri.strip_prefix(literal)?, rest.split_once('}')?);
    let (name, longest) = match name.strip_prefix('+') {
        Some(name) => (name, uri.len()),
        None => (name, uri.find('/').unwrap_or(uri.len())),
    };
    (1..=longest).rev().find_map(|end| {
        let (value, after) = uri.split_at_checked(end)?;
        let mut found = variables(rest, after)?;
        found.insert(name.into(), percent_decode_str(value).decode_utf8().ok()?.into());
        Some(found)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(template: &str, uri: &str) -> Option<Vec<String>> {
        Some(variables(template, uri)?.into_values().collect())
    }

    #[test]
    fn a_plain_variable_is_one_segment_and_a_reserved_one_is_many() {
        assert_eq!(values("a://{x}/data", "a://1/data").unwrap(), ["1"]);
        assert_eq!(values("a://{x}/data", "a://1/2/data"), None);
        assert_eq!(values("a://{x}", "a://"), None);
        assert_eq!(values("a://{+x}/{y}.md", "a://語/b/c.d.md").unwrap(), ["語/b", "c.d"]);
    }

    #[test]
    fn escaped_values_come_back_as_they_were() {
        let value = "q1/50% of 語?#{}.db";
        assert_eq!(values("a://{x}", &format!("a://{}", escape(value))).unwrap(), [value]);
        assert_eq!(values("a://{+x}", &format!("a://{}", escape_path(value))).unwrap(), [value]);
    }
}
