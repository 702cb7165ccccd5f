//! YAML 1.2, built from the parser's events so that numbers keep their digits and aliases are bounded.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use granit_parser::{Event, Parser, ScalarStyle, ScanError, Span, Tag};

use super::json;
use super::limits::{BYTES_PER_VALUE, MAX_DEPTH, ValueBudget, push};
use super::node::{Entry, Node};
use super::{Result, excerpt};

/// The documents in `text`.
pub fn parse<'a>(text: &'a str, notes: &mut Vec<String>) -> Result<Vec<Node<'a>>> {
    let mut builder = Builder {
        events: Parser::new_from_str(text),
        anchors: HashMap::new(),
        budget: ValueBudget::default(),
        repeated: None,
        span: Span::default(),
        respelled: Vec::new(),
    };
    let pasted =
        text.lines().position(|line| line.contains(":\u{a0}") || line.trim_start_matches(' ').starts_with('\u{a0}'));
    let pasted = pasted.map(|at| format!("Line {} has a no-break space, which YAML does not take as a space.", at + 1));
    let documents = builder.documents().map_err(|error| {
        // The parser points at the start of the value that the tab broke, which may be lines earlier.
        let tabbed = text.lines().position(|line| line.trim_start_matches(' ').starts_with('\t'));
        let tabbed = tabbed.filter(|_| error.contains("tab")).map(|at| format!("Indent line {} with spaces.", at + 1));
        [Some(error), tabbed, pasted.clone()].into_iter().flatten().collect::<Vec<_>>().join(" ")
    })?;
    notes.extend(pasted);
    notes.extend(builder.repeated.map(|key| format!("The key {key:?} is repeated; its last value was kept.")));
    if !builder.respelled.is_empty() {
        let list = builder.respelled.join(", ");
        notes.push(format!("YAML reads these as numbers: {list}. A version or a code needs quotes to stay as typed."));
    }
    Ok(documents)
}

struct Builder<'a, I> {
    events: I,
    anchors: HashMap<usize, Node<'a>>,
    budget: ValueBudget,
    repeated: Option<String>,
    /// Where the last event was.
    span: Span,
    /// The first few unquoted values that lose their spelling as numbers.
    respelled: Vec<String>,
}

impl<'a, I: Iterator<Item = Result<(Event<'a>, Span), ScanError>>> Builder<'a, I> {
    fn documents(&mut self) -> Result<Vec<Node<'a>>> {
        let (mut documents, mut filled) = (Vec::new(), 0);
        loop {
            match self.event()? {
                // A `---` at the very end opens no document.
                Event::StreamEnd { .. } => return Ok(documents.into_iter().take(filled).collect()),
                Event::StreamStart { .. } | Event::DocumentStart { .. } | Event::DocumentEnd { .. } => {}
                event => {
                    let is_written = !self.span.is_empty();
                    let document = self.node(event, 0)?;
                    if is_written || document != Node::Null {
                        filled = documents.len() + 1;
                    }
                    push(&mut documents, document)?;
                }
            }
        }
    }

    /// The value of an unquoted scalar. `3.10` is the number 3.1, though it may be meant as a version.
    fn typed(&mut self, value: Cow<'a, str>) -> Node<'a> {
        const MAX_NAMED: usize = 8;
        let node = resolve(value.clone());
        if self.respelled.len() < MAX_NAMED
            && matches!(node, Node::Number(_))
            && !value.bytes().all(|byte| byte.is_ascii_digit())
        {
            let given = serde_json::to_string(&node).unwrap_or_default();
            if given.trim_matches('"') != value {
                self.respelled.push(format!("{} (line {}) as {given}", excerpt(&value, 0, 40), self.span.start.line()));
            }
        }
        node
    }

    fn event(&mut self) -> Result<Event<'a>> {
        let next = self.events.next().ok_or("It is not valid YAML: it ends too early.")?;
        next.inspect(|(_, span)| self.span = *span).map(|(event, _)| event).map_err(|error| {
            let (line, column) = (error.marker().line(), error.marker().col() + 1);
            format!("It is not valid YAML at line {line}, column {column}: {}.", error.info())
        })
    }

    fn node(&mut self, event: Event<'a>, depth: usize) -> Result<Node<'a>> {
        self.budget.add(1)?;
        check_depth(depth)?;
        let (node, anchor, tag) = match event {
            Event::Alias { anchor_id, .. } => {
                let node = self.anchors.get(&anchor_id).ok_or("It has an alias inside the value that it names.")?;
                count_copy(node, depth, &mut self.budget)?;
                return Ok(node.clone());
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let typed = match tag.as_deref().and_then(Tag::core_suffix) {
                    Some(kind) => kind != "str",
                    None => matches!(style, ScalarStyle::Plain { .. }),
                };
                (if typed { self.typed(value) } else { Node::Text(value) }, anchor_id, tag)
            }
            Event::SequenceStart { anchor_id, tag, .. } => (self.list(depth + 1)?, anchor_id, tag),
            Event::MappingStart { anchor_id, tag, .. } => (self.map(depth + 1)?, anchor_id, tag),
            _ => return Err("It is not valid YAML: a value is missing.".into()),
        };
        self.budget.add_copy(&node)?;
        // An application's tag, such as `!Ref`, changes the meaning, so it is kept as a key.
        let node = match tag.map(|tag| tag.original()).filter(|tag| tag.len() > 1 && !tag.starts_with("!!")) {
            Some(tag) => Node::Map([(tag.into(), node)].into()),
            None => node,
        };
        if anchor != 0 {
            count_copy(&node, depth, &mut self.budget)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn list(&mut self, depth: usize) -> Result<Node<'a>> {
        let mut items = Vec::new();
        loop {
            match self.event()? {
                Event::SequenceEnd { .. } => return Ok(Node::List(items.into())),
                event => push(&mut items, self.node(event, depth)?)?,
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Node<'a>> {
        let (mut entries, mut inherited) = (Vec::new(), Vec::new());
        loop {
            let (key, merges) = match self.event()? {
                Event::MappingEnd { .. } => break,
                Event::Scalar { value, style, anchor_id: 0, .. } => {
                    self.budget.add(1)?;
                    let merges = value == "<<" && matches!(style, ScalarStyle::Plain { .. });
                    (value, merges)
                }
                event => (self.node(event, depth)?.to_text().into_owned().into(), false),
            };
            match self.event().and_then(|event| self.node(event, depth))? {
                value if merges => inherit(value, &mut inherited)?,
                value => push(&mut entries, (key, value))?,
            }
        }
        if !inherited.is_empty() {
            let mut seen: HashSet<_> = entries.iter().map(|(key, _)| key.clone()).collect();
            inherited.retain(|(key, _)| seen.insert(key.clone()));
            entries.splice(..0, inherited);
        }
        let (map, repeated) = Node::map(entries);
        self.repeated = self.repeated.take().or(repeated);
        Ok(map)
    }
}

fn inherit<'a>(source: Node<'a>, inherited: &mut Vec<Entry<'a>>) -> Result<()> {
    match source {
        Node::Map(entries) => inherited.extend(entries),
        Node::List(sources) => sources.into_iter().try_for_each(|source| inherit(source, inherited))?,
        _ => return Err("It is not valid YAML: `<<` merges mappings only.".into()),
    }
    Ok(())
}

fn check_depth(depth: usize) -> Result<()> {
    if depth > MAX_DEPTH { Err(format!("It is nested over {MAX_DEPTH} levels deep.")) } else { Ok(()) }
}

/// Counts a copy before it is made, so that a few lines of aliases cannot fill memory.
fn count_copy(node: &Node, depth: usize, budget: &mut ValueBudget) -> Result<()> {
    check_depth(depth)?;
    let bytes = match node {
        Node::Text(text) | Node::Number(text) => text.len(),
        Node::Map(entries) => entries.iter().map(|(key, _)| BYTES_PER_VALUE + key.len()).sum(),
        _ => 0,
    };
    budget.add(1 + bytes / BYTES_PER_VALUE).map_err(|_| "Its aliases expand to more data than can be held.")?;
    (0..).map_while(|index| node.child(index)).try_for_each(|child| count_copy(child, depth + 1, budget))
}

/// The type of an unquoted value. `no` is text, as in YAML 1.2, and so is `007`, to keep its zeros.
fn resolve(value: Cow<'_, str>) -> Node<'_> {
    match &*value {
        "" | "~" | "null" | "Null" | "NULL" => Node::Null,
        "true" | "True" | "TRUE" => Node::Bool(true),
        "false" | "False" | "FALSE" => Node::Bool(false),
        plain if json::is_number(plain) => Node::Number(value),
        other => to_json_number(other).map_or(Node::Text(value), |digits| Node::Number(digits.into())),
    }
}

/// JSON's spelling of a number that only YAML can spell that way: `0x1F`, `0o17`, `.5`, `5.`, `+1.5`.
/// `+4930123` is left as text, since it is far likelier to be a phone number.
fn to_json_number(word: &str) -> Option<String> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = word.strip_prefix(prefix).filter(|digits| !digits.starts_with('+')) {
            return u32::from_str_radix(digits, radix).ok().map(|number| number.to_string());
        }
    }
    let (whole, fraction) = word.strip_prefix('+').unwrap_or(word).split_once('.')?;
    let before = if matches!(whole, "" | "-") { "0" } else { "" };
    let after = if fraction.starts_with(|letter: char| letter.is_ascii_digit()) { "" } else { "0" };
    Some(format!("{whole}{before}.{after}{fraction}"))
        .filter(|digits| (before.is_empty() || after.is_empty()) && json::is_number(digits))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::data::node::arbitrary;
    use crate::data::yaml_writer;

    fn read(text: &str) -> Result<Value> {
        parse(text, &mut Vec::new()).map(|documents| json!(documents))
    }

    #[test]
    fn values_keep_their_meaning() {
        let text = "[no, 007, 12345678901234567890, '1', !!str 2, 0x1F, .5, ., +4930123, 2026-03-01, ~, True, !Ref a]";
        let expected = json!([
            "no", "007", "12345678901234567890", "1", "2", 31, 0.5, ".", "+4930123", "2026-03-01", null, true, {"!Ref": "a"}
        ]);
        assert_eq!(read(text), Ok(json!([expected])));
    }

    #[test]
    fn merges_aliases_and_documents_are_resolved() {
        let text = "base: &b {x: 1, y: 2}\nuse:\n  y: 3\n  <<: *b\n---\n1: one\n---\n";
        assert_eq!(read(text), Ok(json!([{"base": {"x": 1, "y": 2}, "use": {"x": 1, "y": 3}}, {"1": "one"}])));
    }

    #[test]
    fn an_empty_document_keeps_its_place() {
        for empty in ["~\n", "null\n", "", "# nothing\n"] {
            assert_eq!(
                read(&format!("---\na: 1\n---\n{empty}---\nb: 2\n---\n")),
                Ok(json!([{"a": 1}, null, {"b": 2}]))
            );
        }
        assert_eq!(read("a: 1\n--- ~\n"), Ok(json!([{"a": 1}, null])));
    }

    #[test]
    fn text_that_changes_as_a_number_is_named() {
        let mut notes = Vec::new();
        parse("python: [3.9, 3.10, '3.20', -7]\ncommit: 12e3\nid: 0x1F\n", &mut notes).unwrap();
        assert!(
            notes[0].contains(": 3.10 (line 1) as 3.1, 12e3 (line 2) as 12000.0, 0x1F (line 3) as 31."),
            "{notes:?}"
        );
    }

    #[test]
    fn an_alias_bomb_is_refused() {
        let levels = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9)));
        let text = format!("a0: &a0 {}\n{}", "x".repeat(9999), levels.collect::<String>());
        assert!(read(&text).unwrap_err().contains("aliases expand"));
        assert!(read("&a [*a]").unwrap_err().contains("alias"));
    }

    #[test]
    fn an_error_names_its_place_and_cause() {
        assert!(read("a:\n  b: 1\n\tc: 2\n").unwrap_err().contains("Indent line 3"));
        assert!(read("a:\u{a0}1\nb: 2\n").unwrap_err().contains("Line 1 has a no-break space"));
    }

    proptest! {
        #![proptest_config(crate::data::seeded())]

        #[test]
        fn what_is_written_reads_back_the_same(value in arbitrary()) {
            let text = json!([value]).to_string();
            let written = yaml_writer::write(&json::parse(&text, &mut Vec::new()).unwrap()[0]);
            prop_assert_eq!(read(&written), Ok(json!([[value]])), "{}", written);
        }

        #[test]
        fn any_text_gives_json_or_a_sentence(text in "[a1 \n:\\-\\[\\]{},&*!<|>?'\"#]{0,30}") {
            prop_assert!(read(&text).err().is_none_or(|error| error.ends_with('.')));
        }
    }
}
