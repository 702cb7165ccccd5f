//! JSON and JSON Lines, keeping every digit. Reading also accepts what editors and Python leave
//! in such files: comments, trailing commas, `NaN` and `Infinity`.
//!
//! jsonc-parser reads the tokens. Its trees are not used: they hold one value, take several times the memory of a
//! [`Node`], and cannot begin in the middle of a file.

use std::borrow::Cow;
use std::ffi::CString;

use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::tokens::Token;
use jsonc_parser::{Scanner, ScannerOptions};

use super::limits::{MAX_DEPTH, ValueBudget, push};
use super::node::{Entry, Node};
use super::{Result, excerpt, line_ends};

const SYNTAX: ScannerOptions = ScannerOptions {
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: true,
    allow_extended_string_escapes: false,
};
/// Stands for text that is no token.
const INVALID: Token = Token::Word("");

/// The values in `text`, in order: one for JSON, many for JSON Lines.
pub fn parse<'a>(text: &'a str, notes: &mut Vec<String>) -> Result<Vec<Node<'a>>> {
    let mut parser = Parser::new(text);
    let mut values = Vec::new();
    while parser.token.is_some() {
        push(&mut values, parser.value(0)?)?;
        let is_apart = text[parser.taken..parser.at].contains(['\r', '\n', '/']);
        if !is_apart && !matches!(parser.token, None | Some(Token::OpenBrace | Token::OpenBracket)) {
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
        let keyed = !is_bare && parser.take(&Token::OpenBrace);
        if !is_bare && !keyed {
            parser.take(&Token::OpenBracket);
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
    /// The next token, which is from `at` to `end`. The last one ended at `taken`.
    token: Option<Token<'a>>,
    taken: usize,
    at: usize,
    end: usize,
    /// What was needed, if the next token is a broken string or comment.
    lacks: Option<&'static str>,
    budget: ValueBudget,
    repeated: Option<String>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Self {
        let budget = ValueBudget::default();
        let mut parser = Self { text, token: None, taken: 0, at: 0, end: 0, lacks: None, budget, repeated: None };
        parser.advance();
        parser
    }

    /// Gives the next token, and reads the one after it.
    fn advance(&mut self) -> Option<Token<'a>> {
        self.taken = self.end;
        loop {
            match self.scan() {
                Some(Token::CommentLine(_) | Token::CommentBlock(_)) => {}
                next => return std::mem::replace(&mut self.token, next),
            }
        }
    }

    fn scan(&mut self) -> Option<Token<'a>> {
        let mut scanner = Scanner::new(&self.text[self.end..], &SYNTAX);
        let (token, length) = (scanner.scan(), scanner.token_end() - scanner.token_start());
        self.at = self.end + scanner.token_start();
        let rest = &self.text[self.at..];
        let word = || &rest[..rest.bytes().take_while(u8::is_ascii_digit).count()];
        let mut invalid = |lacks| {
            self.lacks = lacks;
            (Some(INVALID), 0)
        };
        let (token, length) = match token {
            // A code such as 007 is kept as text.
            Ok(Some(Token::Number("0"))) if word().len() > 1 => (Some(Token::String(word().into())), word().len()),
            Ok(Some(Token::String(_))) if rest[..length].contains(['\r', '\n']) => {
                invalid(Some("this string to end on its line"))
            }
            Ok(token) => (token, length),
            Err(error) => match error.kind() {
                ParseErrorKind::String(_) => with_broken_emoji(rest).unwrap_or_else(|| {
                    invalid(Some(r"this string to end, and valid escapes in it (a backslash is written \\)"))
                }),
                ParseErrorKind::UnterminatedCommentBlock => invalid(Some("this comment to end")),
                _ => invalid(None),
            },
        };
        self.end = self.at + length;
        token
    }

    fn take(&mut self, token: &Token) -> bool {
        self.token.as_ref() == Some(token) && self.advance().is_some()
    }

    /// One item, or one key with its value, and the comma after it.
    fn member(&mut self, keyed: bool) -> Result<Entry<'a>> {
        let member = (if keyed { self.key()? } else { "".into() }, self.value(0)?);
        self.take(&Token::Comma);
        Ok(member)
    }

    fn value(&mut self, depth: usize) -> Result<Node<'a>> {
        self.budget.add(1)?;
        let node = match &mut self.token {
            Some(Token::OpenBracket | Token::OpenBrace) if depth == MAX_DEPTH => {
                return Err(format!("It is nested over {MAX_DEPTH} levels deep."));
            }
            Some(Token::OpenBracket) => {
                return Ok(Node::List(self.items(&Token::CloseBracket, |parser| parser.value(depth + 1))?.into()));
            }
            Some(Token::OpenBrace) => {
                let entries = self.items(&Token::CloseBrace, |parser| Ok((parser.key()?, parser.value(depth + 1)?)))?;
                let (map, repeated) = Node::map(entries);
                self.repeated = self.repeated.take().or(repeated);
                return Ok(map);
            }
            Some(Token::String(text)) => Node::Text(std::mem::take(text)),
            Some(Token::Number(word)) if word.ends_with(['N', 'y']) => Node::Text((*word).into()),
            Some(Token::Number(digits)) => Node::Number((*digits).into()),
            Some(Token::Boolean(value)) => Node::Bool(*value),
            Some(Token::Null) => Node::Null,
            _ => return Err(self.expected("a value")),
        };
        self.advance();
        self.budget.add_copy(&node).map(|()| node)
    }

    fn items<T>(&mut self, close: &Token, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.advance();
        let mut items = Vec::new();
        while !self.take(close) {
            push(&mut items, item(self)?)?;
            if !self.take(&Token::Comma) && self.token.as_ref() != Some(close) {
                return Err(self.expected(&format!("a comma or {}", close.as_str())));
            }
        }
        Ok(items)
    }

    fn key(&mut self) -> Result<Cow<'a, str>> {
        self.budget.add(1)?;
        let Some(Token::String(key)) = &mut self.token else {
            return Err(self.expected("a key in straight double quotes"));
        };
        let key = std::mem::take(key);
        self.advance();
        if self.take(&Token::Colon) { Ok(key) } else { Err(self.expected("a colon")) }
    }

    fn expected(&self, what: &str) -> String {
        let (before, rest) = self.text.split_at(self.at);
        let (line, what) = (line_ends(before) + 1, self.lacks.unwrap_or(what));
        let column = before.chars().rev().take_while(|letter| !matches!(letter, '\r' | '\n')).count() + 1;
        let found = match rest.lines().next() {
            Some(rest) => format!("`{}`", excerpt(rest, 0, 40)),
            None => "the end of the text, so it may have been cut short".into(),
        };
        format!("It is not valid JSON at line {line}, column {column}: expected {what}, but found {found}.")
    }
}

/// The string that `text` begins with, and its length. Half of a surrogate pair, as JavaScript writes after cutting an
/// emoji, becomes U+FFFD. jsonc-parser refuses one; serde_json gives its three bytes, of which the first is 0xED.
fn with_broken_emoji(text: &str) -> Option<(Option<Token<'static>>, usize)> {
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<CString>();
    let bytes = strings.next()?.ok()?.into_bytes();
    let parts =
        bytes.utf8_chunks().flat_map(|part| [part.valid(), if part.invalid() == [0xED] { "\u{fffd}" } else { "" }]);
    Some((Some(Token::String(parts.collect())), strings.byte_offset()))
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
        #![proptest_config(crate::data::seeded())]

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
