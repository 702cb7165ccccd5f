//! The order in which a slide's shapes are read. The file has the order in which they are stacked.

use std::borrow::Cow;

use crate::xml::Node;

/// More shapes than this are a drawing, and keep the file's order: each is compared with all the others.
const MAX_SORTED: usize = 40;

/// The kind of a shape that fills a place in the slide's layout, such as `title` or `body`.
pub fn placeholder(shape: Node) -> Option<Cow<str>> {
    let place = shape.child("nvSpPr")?.child("nvPr")?.child("ph")?;
    Some(place.attribute("type").unwrap_or("body".into()))
}

/// From and to, across and then down.
type Area = [(f64, f64); 2];

fn area(shape: Node) -> Option<Area> {
    let frame = shape.child("xfrm").or_else(|| shape.children().find_map(|properties| properties.child("xfrm")))?;
    let (corner, size) = (frame.child("off")?, frame.child("ext")?);
    let side = |from, length| {
        let from: f64 = corner.number(from)?;
        Some((from, from + size.number::<f64>(length)?))
    };
    Some([side("x", "cx")?, side("y", "cy")?])
}

/// Whether `one` is over `other`, or to the left of it.
fn precedes(one: Area, other: Area) -> bool {
    let overlaps = |axis: usize| one[axis].0 < other[axis].1 && other[axis].0 < one[axis].1;
    let is_before = |axis: usize| one[axis].0.midpoint(one[axis].1) < other[axis].0;
    (overlaps(0) && is_before(1)) || (overlaps(1) && !overlaps(0) && is_before(0))
}

/// The title, and then the other shapes in the file's order, except where their places say otherwise.
pub fn shapes(group: Node) -> Vec<Node> {
    let is_shape = |node: &Node| matches!(node.name(), "sp" | "grpSp" | "pic" | "graphicFrame" | "AlternateContent");
    let is_title = |shape: &Node| matches!(placeholder(*shape).as_deref(), Some("title" | "ctrTitle"));
    let (mut sorted, rest): (Vec<_>, Vec<_>) = group.children().filter(is_shape).partition(is_title);
    if rest.len() > MAX_SORTED {
        return [sorted, rest].concat();
    }
    let mut rest: Vec<_> = rest.into_iter().map(|shape| (shape, area(shape))).collect();
    while !rest.is_empty() {
        let waits = |own: Area| rest.iter().filter_map(|(_, other)| *other).any(|other| precedes(other, own));
        let next = rest.iter().position(|(_, own)| !own.is_some_and(waits)).unwrap_or(0);
        sorted.push(rest.remove(next).0);
    }
    sorted
}
