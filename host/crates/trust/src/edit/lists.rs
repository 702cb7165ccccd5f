//! Adds to and removes from TOML arrays, keeping their layout and each comment beside its entry.
//!
//! `toml_edit` files the comment after an entry's comma under the next entry, or under the array's end.

use toml_edit::{Array, RawString, Value};

pub fn push(list: &mut Array, entry: Value) {
    let last = list.iter_mut().last();
    let lead = last.as_ref().map(|last| raw(last.decor().prefix())).unwrap_or_default();
    let after_last = last.map(|last| {
        let suffix = raw(last.decor().suffix());
        last.decor_mut().set_suffix("");
        suffix
    });
    let end = after_last.unwrap_or_default() + &raw(Some(list.trailing()));
    match end.rsplit_once('\n') {
        Some((comments, closing)) => {
            let indent = lead.rsplit_once('\n').map_or("    ", |(_, indent)| indent);
            list.push_formatted(entry.decorated(format!("{comments}\n{indent}"), ""));
            list.set_trailing(format!("\n{closing}"));
            list.set_trailing_comma(true);
        }
        None => {
            list.push_formatted(entry.decorated(if list.is_empty() { "" } else { " " }, ""));
            list.set_trailing(end);
        }
    }
}

/// The comments that go with an entry are put back by `comments::carry_over`.
pub fn remove(list: &mut Array, unwanted: impl Fn(&Value) -> bool) {
    loop {
        let Some(index) = list.iter().position(&unwanted) else { return };
        let removed = list.remove(index);
        let lead = raw(removed.decor().prefix());
        // The first line of `lead` ends the previous entry's line.
        let previous_line = lead.split_once('\n').map(|(rest_of_line, _)| rest_of_line);
        let follow = |next: String| match (previous_line, next.split_once('\n')) {
            (Some(previous_line), Some((_, later_lines))) => Some(format!("{previous_line}\n{later_lines}")),
            (None, Some(_)) => Some(next),
            (_, None) => None,
        };
        match list.get_mut(index) {
            Some(next) => {
                let prefix = follow(raw(next.decor().prefix())).unwrap_or_else(|| lead.clone());
                next.decor_mut().set_prefix(prefix);
            }
            None => {
                let end = raw(removed.decor().suffix()) + &raw(Some(list.trailing()));
                list.set_trailing(follow(end.clone()).unwrap_or(end));
            }
        }
    }
}

fn raw(text: Option<&RawString>) -> String {
    text.and_then(RawString::as_str).unwrap_or_default().to_owned()
}
