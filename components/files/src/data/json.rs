//! JSON and JSON Lines, keeping every digit. Reading also accepts what editors and Python leave
//! in such files: comments, trailing commas, `NaN` and `Infinity`.

use std::borrow::Cow;

use super::limits::{MAX_DEPTH, ValueBudget, push};
use super::node::{Entry, Node};
use crate::Result;
use crate::text::{count, excerpt, line_terminator};

/// The values in `text`, in order: one for JSON, many for JSON Lines.
pub fn parse<'a>(text: &'a str, notes: &mut Vec<String>) -> Result<Vec<Node<'a>>> {
    let mut parser = Parser::new(text);
    let mut values = Vec::new();
    while parser.peek()?.is_some() {
        push(&mut values, parser.value(0)?)?;
        if !parser.text[parser.at..].trim_start_matches([' ', '\t']).starts_with(['\r', '\n', '/', '{', '['])
            && parser.peek()?.is_some()
        {
            return Err(parser.expected("the end of the line after a whole value"));
        }
    }
    notes.extend(parser.repeated.map(|key| format!("The key {key:?} is repeated; its last value was kept.")));
    Ok(values)
}

/// Where an item or key begins in `text`: the one at `index` in the value that the keys and indexes of `path` lead to.
/// With `is_sequence`, the text is a list with no brackets, as JSON Lines is.
pub fn offset_of(text: &str, is_sequence: bool, path: impl Iterator<Item = String>, index: usize) -> Option<usize> {
    let mut parser = Parser::new(text);
    for (depth, step) in path.map(Some).chain([None]).enumerate() {
        let is_bare = is_sequence && depth == 0;
        let keyed = !is_bare && parser.take(b'{').ok()?;
        if !is_bare && !keyed {
            parser.take(b'[').ok()?;
        }
        match step {
            Some(key) if keyed => {
                while parser.key().ok()? != key {
                    parser.member(false).ok()?;
                }
            }
            step => {
                let count = step.map_or(Some(index), |step| step.parse().ok())?;
                (0..count).try_for_each(|_| parser.member(keyed).map(drop)).ok()?;
            }
        }
    }
    Some(parser.at)
}

/// The items, or with `keyed` the keys, at the start of `text`, each with its offset. The last may be cut short.
pub fn leading_members(text: &str, keyed: bool) -> impl Iterator<Item = (usize, Entry<'_>)> {
    let mut parser = Parser::new(text);
    std::iter::from_fn(move || Some((parser.at, parser.member(keyed).ok()?)))
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    budget: ValueBudget,
    repeated: Option<String>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, at: 0, budget: ValueBudget::default(), repeated: None }
    }

    /// One item, or one key with its value, and the comma after it.
    fn member(&mut self, keyed: bool) -> Result<Entry<'a>> {
        let member = (if keyed { self.key()? } else { "".into() }, self.value(0)?);
        self.take(b',').map(|_| member)
    }

    /// The next byte after any space and comments.
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            let rest = &self.text[self.at..];
            self.at += match rest.as_bytes() {
                [b' ' | b'\t' | b'\r' | b'\n', ..] => 1,
                [0xC2, 0xA0, ..] => 2,
                [b'/', b'/', ..] => rest.find(['\r', '\n']).unwrap_or(rest.len()),
                [b'/', b'*', ..] => rest[2..].find("*/").ok_or_else(|| self.expected("this comment to end"))? + 4,
                other => return Ok(other.first().copied()),
            };
        }
    }

    fn take(&mut self, byte: u8) -> Result<bool> {
        let found = self.peek()? == Some(byte);
        self.at += usize::from(found);
        Ok(found)
    }

    fn value(&mut self, depth: usize) -> Result<Node<'a>> {
        self.budget.add(1)?;
        match self.peek()? {
            Some(b'[' | b'{') if depth == MAX_DEPTH => Err(format!("It is nested over {MAX_DEPTH} levels deep.")),
            Some(b'[') => Ok(Node::List(self.items(b']', |parser| parser.value(depth + 1))?.into())),
            Some(b'{') => {
                let (map, repeated) =
                    Node::map(self.items(b'}', |parser| Ok((parser.key()?, parser.value(depth + 1)?)))?);
                self.repeated = self.repeated.take().or(repeated);
                Ok(map)
            }
            Some(b'"') => {
                let text = Node::Text(self.string()?);
                self.budget.add_copy(&text).map(|()| text)
            }
            _ => self.word(),
        }
    }

    fn items<T>(&mut self, close: u8, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.at += 1;
        let mut items = Vec::new();
        while !self.take(close)? {
            push(&mut items, item(self)?)?;
            if !self.take(b',')? && self.peek()? != Some(close) {
                return Err(self.expected(&format!("a comma or {}", char::from(close))));
            }
        }
        Ok(items)
    }

    fn key(&mut self) -> Result<Cow<'a, str>> {
        self.budget.add(1)?;
        if self.peek()? != Some(b'"') {
            return Err(self.expected("a key in straight double quotes"));
        }
        let key = self.string()?;
        if self.take(b':')? { Ok(key) } else { Err(self.expected("a colon")) }
    }

    fn string(&mut self) -> Result<Cow<'a, str>> {
        let (bytes, mut end, mut escaped) = (self.text.as_bytes(), self.at + 1, false);
        loop {
            match bytes.get(end) {
                Some(b'"') => break,
                Some(b'\\') => (end, escaped) = (end + 2, true),
                Some(b'\n' | b'\r') | None => return Err(self.expected("this string to end on its line")),
                Some(_) => end += 1,
            }
        }
        let inside = &self.text[self.at + 1..end];
        let text = if escaped { unescape(inside).map(Cow::Owned) } else { Some(inside.into()) };
        let text = text.ok_or_else(|| self.expected(r"valid escapes in this string (a backslash is written \\)"))?;
        self.at = end + 1;
        Ok(text)
    }

    fn word(&mut self) -> Result<Node<'a>> {
        let rest = &self.text[self.at..];
        let word = &rest[..rest.bytes().take_while(|b| b.is_ascii_alphanumeric() || b"+-.".contains(b)).count()];
        let node = match word {
            "null" => Node::Null,
            "true" | "false" => Node::Bool(word == "true"),
            "NaN" | "Infinity" | "-Infinity" => Node::Text(word.into()),
            _ if is_number(word) => Node::Number(word.into()),
            _ if !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit()) => Node::Text(word.into()),
            _ => return Err(self.expected("a value")),
        };
        self.at += word.len();
        Ok(node)
    }

    fn expected(&self, what: &str) -> String {
        let (before, rest) = self.text.split_at(self.at);
        let terminator = line_terminator(self.text.as_bytes());
        let line = count(terminator, before.as_bytes()) + 1;
        let column = before.chars().rev().take_while(|letter| *letter != char::from(terminator)).count() + 1;
        let found = match rest.lines().next() {
            Some(rest) => format!("`{}`", excerpt(rest, 0, 40)),
            None => "the end of the text, so it may have been cut short".into(),
        };
        format!("It is not valid JSON at line {line}, column {column}: expected {what}, but found {found}.")
    }
}

/// Half of a surrogate pair, as JavaScript writes after cutting an emoji, becomes U+FFFD.
fn unescape(mut rest: &str) -> Option<String> {
    let mut text = String::with_capacity(rest.len());
    while let Some(at) = rest.find('\\') {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        let mut units = Vec::new();
        while let Some(hex) = rest.strip_prefix("\\u") {
            units.push(u16::from_str_radix(hex.get(..4).filter(|hex| !hex.starts_with('+'))?, 16).ok()?);
            rest = &hex[4..];
        }
        if units.is_empty() {
            let index = br#""\/bfnrt"#.iter().position(|letter| Some(letter) == rest.as_bytes().get(1))?;
            text.push(char::from(b"\"\\/\x08\x0c\n\r\t"[index]));
            rest = &rest[2..];
        }
        text.extend(char::decode_utf16(units).map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)));
    }
    Some(text + rest)
}

/// Whether JSON's grammar takes `word` as a number.
pub fn is_number(word: &str) -> bool {
    let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let word = word.strip_prefix('-').unwrap_or(word);
    let (mantissa, exponent) = word.split_once(['e', 'E']).unwrap_or((word, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
    digits(whole)
        && (whole == "0" || !whole.starts_with('0'))
        && digits(fraction)
        && digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::data::node::arbitrary;

    fn read(text: &str) -> Result<Value> {
        parse(text, &mut Vec::new()).map(|values| json!(values))
    }

    #[test]
    fn what_editors_and_python_leave_is_read() {
        let text = "// saved today\n{\"a\": [1, NaN,], /* zip */ \"b\": 007, \"c\": \"\\ud83d\\ude00 \\ud83d\",}";
        assert_eq!(read(text), Ok(json!([{"a": [1, "NaN"], "b": "007", "c": "😀 \u{fffd}"}])));
    }

    #[test]
    fn a_repeated_key_keeps_its_last_value_and_is_reported() {
        let mut notes = Vec::new();
        assert_eq!(json!(parse(r#"{"a":1,"b":2,"a":3}"#, &mut notes).unwrap()), json!([{"a": 3, "b": 2}]));
        assert!(notes[0].contains("\"a\" is repeated"));
    }

    #[test]
    fn an_error_names_its_place_and_cause() {
        assert!(read("{\n  'a': 1}").unwrap_err().contains("line 2, column 3: expected a key in straight double"));
        assert!(read("[1, 2").unwrap_err().contains("cut short"));
        assert!(read(r#"["C:\Users"]"#).unwrap_err().contains("backslash"));
        assert!(read("1 2").is_err());
        assert!(read(&"[".repeat(100_000)).unwrap_err().contains("nested over 100"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn reading_and_writing_agree_with_serde_json(value in arbitrary()) {
            let (compact, pretty) = (value.to_string(), format!("{value:#}"));
            prop_assert_eq!(read(&format!("{compact}\n{pretty}")), Ok(json!([value, value])));
            let node = parse(&compact, &mut Vec::new()).unwrap().remove(0);
            prop_assert_eq!((node.to_json(None), node.to_json(Some(0))), (compact.clone(), pretty));
        }

        #[test]
        fn damaged_text_is_read_as_serde_json_would_or_refused(
            value in arbitrary(), at in any::<prop::sample::Index>(), junk in "[\\]\\[{}\",:\\\\u0/*é]{0,3}",
        ) {
            let mut text = value.to_string();
            text.insert_str(text.floor_char_boundary(at.index(text.len())), &junk);
            let ours = read(&text);
            if let Ok(theirs) = serde_json::from_str::<Value>(&text) {
                prop_assert_eq!(ours, Ok(json!([theirs])));
            }
        }
    }
}
