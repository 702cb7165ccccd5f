//! Block-style YAML that readers of versions 1.1 and 1.2 understand alike.

use super::node::{Node, quote};

/// YAML allows no longer key without a `?` before it.
const MAX_SIMPLE_KEY: usize = 1000;

pub fn write(node: &Node) -> String {
    let mut text = String::new();
    block(&mut text, node, 0);
    text
}

/// Writes `node` where the text now ends, indenting its further lines to `level`.
fn block(text: &mut String, node: &Node, level: usize) {
    let indent = "  ".repeat(level);
    match node {
        Node::List(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                text.extend([if index > 0 { &indent } else { "" }, "- "]);
                block(text, item, level + 1);
            }
        }
        Node::Map(entries) if !entries.is_empty() => {
            for (index, (key, value)) in entries.iter().enumerate() {
                let key = scalar(key);
                let key = if key.len() > MAX_SIMPLE_KEY { format!("? {key}\n{indent}") } else { key };
                text.extend([if index > 0 { &indent } else { "" }, &key, ":"]);
                match value.width() {
                    Some(1..) => text.extend(["\n  ", &indent]),
                    _ => text.push(' '),
                }
                block(text, value, level + 1);
            }
        }
        Node::Text(lines) if level > 0 && suits_a_block(lines) => {
            text.push_str(if lines.ends_with('\n') { "|\n" } else { "|-\n" });
            lines.lines().for_each(|line| text.extend([if line.is_empty() { "" } else { &indent }, line, "\n"]));
        }
        Node::Text(line) => text.extend([&scalar(line), "\n"]),
        Node::Number(digits) => text.extend([&number(digits), "\n"]),
        other => text.extend([&other.to_json(None), "\n"]),
    }
}

fn needs_escape(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn suits_a_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with([' ', '\n'])
        && !text.ends_with("\n\n")
        && text.lines().all(|line| !line.ends_with(' '))
        && !text.contains(|letter| letter != '\n' && needs_escape(letter))
}

/// Version 1.1 takes `1e3` for text, and wants `1.0e+3`.
fn number(digits: &str) -> String {
    let Some((mantissa, exponent)) = digits.split_once(['e', 'E']) else { return digits.into() };
    let point = if mantissa.contains('.') { "" } else { ".0" };
    format!("{mantissa}{point}e{}{exponent}", if exponent.starts_with(['+', '-']) { "" } else { "+" })
}

fn scalar(text: &str) -> String {
    const KEYWORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    let plain = text.starts_with(|letter: char| letter.is_alphabetic() || matches!(letter, '/' | '_'))
        && !text.ends_with([' ', ':'])
        && !text.contains(needs_escape)
        && !text.contains(": ")
        && !text.contains(" #")
        && !KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(text));
    if plain {
        return text.into();
    }
    let escape = |letter| if needs_escape(letter) { format!("\\u{:04x}", letter as u32) } else { String::from(letter) };
    quote(text).chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::json;

    #[test]
    fn text_that_an_older_reader_would_retype_is_quoted() {
        let data = r#"{"on": ["NO", "1:30", "007", 1e3], "jobs": [{"run": "a\nb\n", "env": {}}]}"#;
        let expected = "\"on\":\n  - \"NO\"\n  - \"1:30\"\n  - \"007\"\n  - 1.0e+3\njobs:\n  - run: |\n      a\n      b\n    env: {}\n";
        assert_eq!(write(&json::parse(data, &mut Vec::new()).unwrap()[0]), expected);
    }
}
