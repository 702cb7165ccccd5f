//! Choosing the part of parsed data that fits one result.

use std::io;
use std::ops::Range;

use serde::Serialize;
use toolcrib_extract::data::Node;

use crate::Result;
use crate::text::excerpt;

/// The size of a value as JSON, or none once it is over `limit`.
pub fn size_within(value: &impl Serialize, limit: usize) -> Option<usize> {
    struct Room(usize);
    impl io::Write for Room {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 = self.0.checked_sub(bytes.len()).ok_or(io::ErrorKind::StorageFull)?;
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut room = Room(limit);
    serde_json::to_writer(&mut room, value).ok().map(|()| limit - room.0)
}

/// The indexes that `start` (from 1, or back from the end) and `count` ask for.
pub fn range(total: usize, start: Option<i64>, count: Option<u64>) -> Result<Range<usize>> {
    let first = match start.unwrap_or(1) {
        back @ ..0 => (total as u64).saturating_sub(back.unsigned_abs()),
        start => start.max(1) as u64 - 1,
    };
    if first > 0 && first >= total as u64 {
        return Err(format!("`start` is {}, but there are only {total}.", first + 1));
    }
    Ok(first as usize..first.saturating_add(count.unwrap_or(u64::MAX)).min(total as u64) as usize)
}

/// How far into `range` the items fit `budget` together, and the room that is left.
pub fn fitting<T: Serialize>(range: Range<usize>, mut budget: usize, item: impl Fn(usize) -> T) -> (usize, usize) {
    for index in range.clone() {
        match size_within(&item(index), budget) {
            Some(size) => budget = budget.saturating_sub(size + 1),
            None => return (index, budget),
        }
    }
    (range.end, budget)
}

/// The keys and indexes in a JSON Pointer.
pub fn steps(pointer: &str) -> impl Iterator<Item = String> {
    let steps = pointer.strip_prefix('/').unwrap_or(pointer).split('/').filter(|_| !pointer.is_empty());
    steps.map(|step| step.replace("~1", "/").replace("~0", "~"))
}

/// The value that a JSON Pointer names.
pub fn select<'n, 'a>(mut node: &'n Node<'a>, pointer: &str) -> Result<&'n Node<'a>> {
    for step in steps(pointer) {
        let found = match node {
            Node::Map(entries) => entries.iter().find(|(key, _)| *key == step).map(|(_, value)| value),
            other => step.parse().ok().and_then(|index| other.child(index)),
        };
        node = found.ok_or_else(|| {
            let there = match node {
                Node::Map(entries) => {
                    format!("the keys {:?}", entries.iter().take(30).map(|(key, _)| key).collect::<Vec<_>>())
                }
                Node::List(items) => format!("{} items, numbered from 0", items.len()),
                _ => "a single value".into(),
            };
            format!("`pointer` has no match at {step:?}. That level has {}.", excerpt(&there, 0, 1000))
        })?;
    }
    Ok(node)
}

/// Where more data is: the arguments of a further call.
#[derive(Debug, PartialEq)]
pub struct Rest {
    pub pointer: String,
    pub start: usize,
}

/// The items of `node` in `range` that fit `budget`, in the shape that they have in the file.
/// An item too large for any piece is itself cut, so `rest` gets a place for each level that was
/// left unfinished, the innermost first.
pub fn cut<'a>(
    node: &Node<'a>,
    pointer: &str,
    range: Range<usize>,
    budget: usize,
    rest: &mut Vec<Rest>,
) -> Result<Node<'a>> {
    let key = |index: usize| if let Node::Map(entries) = node { Some(&entries[index].0) } else { None };
    let (mut end, room) = match node {
        Node::List(items) => fitting(range.clone(), budget, |index| &items[index]),
        Node::Map(entries) => fitting(range.clone(), budget, |index| &entries[index]),
        single if size_within(single, budget).is_some() => return Ok(single.clone()),
        _ => {
            let place = excerpt(pointer, 0, 200);
            return Err(format!(
                "The text at pointer {place:?} is too long for one result. Read the file without `parse`."
            ));
        }
    };
    let mut items: Vec<Node> = (range.start..end).filter_map(|index| node.child(index).cloned()).collect();
    if let Some(large) = node.child(end).filter(|_| end < range.end)
        && (end == range.start || (room > budget / 2 && size_within(large, budget).is_none()))
    {
        let step = key(end).map_or_else(|| end.to_string(), |key| key.replace('~', "~0").replace('/', "~1"));
        let room = room.saturating_sub(step.len());
        match cut(large, &format!("{pointer}/{step}"), 0..large.width().unwrap_or(0), room, rest) {
            Ok(part) => {
                items.push(part);
                end += 1;
            }
            Err(error) if items.is_empty() => return Err(error),
            Err(_) => {}
        }
    }
    if Some(end) < node.width() {
        rest.push(Rest { pointer: pointer.into(), start: end + 1 });
    }
    Ok(match node {
        Node::Map(_) => Node::Map((range.start..end).filter_map(key).cloned().zip(items).collect()),
        _ => Node::List(items.into()),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};
    use toolcrib_extract::data::json::parse;

    use super::*;

    fn arbitrary() -> impl Strategy<Value = Value> {
        let text = "[a0/~\"é]{0,6}";
        let leaf = prop_oneof![Just(Value::Null), any::<i32>().prop_map(Value::from), text.prop_map(Value::from)];
        leaf.prop_recursive(4, 30, 5, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
                prop::collection::vec((text, inner), 0..5).prop_map(Value::from_iter),
            ]
        })
    }

    fn leaves(node: &Node, found: &mut Vec<String>) {
        match node.width() {
            Some(width) => (0..width).for_each(|index| leaves(node.child(index).unwrap(), found)),
            None => found.push(json!(node).to_string()),
        }
    }

    #[test]
    fn ranges_count_from_one_or_from_the_end() {
        assert_eq!(range(10, Some(3), Some(2)), Ok(2..4));
        assert_eq!(range(10, Some(-3), None), Ok(7..10));
        assert_eq!(range(0, None, None), Ok(0..0));
        assert_eq!(range(10, Some(11), None), Err("`start` is 11, but there are only 10.".into()));
    }

    #[test]
    fn a_wrong_pointer_gets_the_real_keys() {
        let root = parse(r#"{"a/b": [5], "c": 1}"#, &mut Vec::new()).unwrap().remove(0);
        assert_eq!(json!(select(&root, "/a~1b/0").unwrap()), 5);
        assert!(select(&root, "/d").unwrap_err().contains(r#"["a/b", "c"]"#));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn following_every_rest_yields_each_value_once(values in prop::collection::vec(arbitrary(), 1..9)) {
            let text = json!({"all": values, "last": 1}).to_string();
            let root = parse(&text, &mut Vec::new()).unwrap().remove(0);
            let (mut pending, mut seen, mut all) = (vec![Rest { pointer: String::new(), start: 1 }], Vec::new(), Vec::new());
            while let Some(Rest { pointer, start }) = pending.pop() {
                let (node, mut rest) = (select(&root, &pointer).unwrap(), Vec::new());
                leaves(&cut(node, &pointer, start - 1..node.width().unwrap(), 120, &mut rest).unwrap(), &mut seen);
                pending.extend(rest.into_iter().rev());
            }
            leaves(&root, &mut all);
            prop_assert_eq!(seen, all);
        }
    }
}
