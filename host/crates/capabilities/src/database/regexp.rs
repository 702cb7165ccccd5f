//! `REGEXP`, `regexp_extract` and `regexp_replace`. Matching takes time in proportion to the text, whatever the pattern.

use std::borrow::Cow;
use std::sync::Arc;

use regex::Regex;
use rusqlite::functions::Context;
use rusqlite::types::ValueRef;
use rusqlite::{Error, Result};

use super::connection::LARGEST_VALUE;
use super::math::PURE;

pub fn add(sqlite: &rusqlite::Connection) -> Result<()> {
    // SQLite turns `text REGEXP pattern` into `regexp(pattern, text)`.
    sqlite.create_scalar_function(c"regexp", 2, PURE, |call| {
        Ok(pattern(call, 0)?.zip(text(call, 1)).map(|(pattern, text)| pattern.is_match(&text)))
    })?;
    for arguments in [2, 3] {
        sqlite.create_scalar_function(c"regexp_extract", arguments, PURE, extract)?;
    }
    sqlite.create_scalar_function(c"regexp_replace", 3, PURE, replace)
}

fn failure(message: impl Into<String>) -> Error {
    Error::UserFunctionError(message.into().into())
}

fn extract(call: &mut Context) -> Result<Option<String>> {
    let Some((text, pattern)) = text(call, 0).zip(pattern(call, 1)?) else { return Ok(None) };
    let group = if call.len() > 2 { call.get::<u32>(2)? as usize } else { 0 };
    if group >= pattern.captures_len() {
        return Err(failure(format!("regexp_extract: the pattern has no group {group}")));
    }
    Ok(pattern.captures(&text).and_then(|found| Some(found.get(group)?.as_str().into())))
}

/// By hand, because `replace_all` would build a result of any size before SQLite could refuse it.
fn replace(call: &mut Context) -> Result<Option<String>> {
    let (Some(text), Some(pattern), Some(template)) = (text(call, 0), pattern(call, 1)?, text(call, 2)) else {
        return Ok(None);
    };
    let (mut result, mut copied, references) = (String::new(), 0, template.matches('$').count());
    for found in pattern.captures_iter(&text) {
        let whole = found.get_match();
        if result.len() + whole.len().saturating_mul(references) > LARGEST_VALUE as usize {
            return Err(failure("regexp_replace: the result is too big"));
        }
        result += &text[copied..whole.start()];
        found.expand(&template, &mut result);
        copied = whole.end();
    }
    Ok(Some(result + &text[copied..]))
}

/// Compiled once for a statement.
fn pattern(call: &Context, index: usize) -> Result<Option<Arc<Regex>>> {
    if let Some(compiled) = call.get_aux(index as i32)? {
        return Ok(Some(compiled));
    }
    let compile = |source: Cow<str>| Regex::new(&source).map_err(|error| failure(error.to_string()));
    text(call, index).map(|source| call.set_aux(index as i32, compile(source)?)).transpose()
}

fn text<'a>(call: &'a Context, index: usize) -> Option<Cow<'a, str>> {
    match call.get_raw(index) {
        ValueRef::Null => None,
        ValueRef::Integer(integer) => Some(integer.to_string().into()),
        ValueRef::Real(real) => Some(format!("{real:?}").into()),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Some(String::from_utf8_lossy(bytes)),
    }
}
