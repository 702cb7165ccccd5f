//! MathML on one line.

use super::content::plain_text;
use super::tree::{Node, NodeExt};
use crate::markdown::Formula;

/// Deeper parts are given as their bare text.
const MAX_DEPTH: usize = 40;

pub fn text(node: Node) -> String {
    node.attribute("alttext").map_or_else(|| line(node, 0), String::from)
}

fn line(node: Node, depth: usize) -> String {
    let mut formula = Formula::default();
    add(node, &mut formula, depth + 1);
    formula.finish()
}

fn elements(node: Node) -> impl Iterator<Item = Node> {
    node.children().filter(|child| !child.tag().is_empty())
}

fn add(node: Node, formula: &mut Formula, depth: usize) {
    let part = |index| elements(node).nth(index).map(|it| line(it, depth)).unwrap_or_default();
    let each = |node| elements(node).map(|it| line(it, depth)).collect::<Vec<_>>();
    match node.tag().rsplit(':').next().unwrap_or_default() {
        "annotation" | "annotation-xml" | "mphantom" => {}
        _ if depth > MAX_DEPTH => formula.term(&plain_text(node)),
        "" => formula.push(node.text().unwrap_or_default().trim()),
        "mi" if plain_text(node).trim().chars().nth(1).is_some() => formula.term(plain_text(node).trim()),
        "mtext" => formula.term(plain_text(node).trim()),
        "mfrac"
            if node
                .attribute("linethickness")
                .is_some_and(|line| line.trim_end_matches(char::is_alphabetic).parse() == Ok(0.0)) =>
        {
            formula.term(&format!("{} choose {}", part(0), part(1)));
        }
        "mfrac" => formula.fraction(&part(0), &part(1)),
        "msup" | "mover" => formula.scripts(&part(0), "", &part(1)),
        "msub" | "munder" => formula.scripts(&part(0), &part(1), ""),
        "msubsup" | "munderover" | "mmultiscripts" => formula.scripts(&part(0), &part(1), &part(2)),
        "msqrt" => formula.root("", &each(node).concat()),
        "mroot" => formula.root(&part(1), &part(0)),
        "mfenced" => formula.push(&format!("({})", each(node).join(", "))),
        "mtable" => formula.matrix(elements(node).map(each)),
        _ => node.children().for_each(|child| add(child, formula, depth + 1)),
    }
}
