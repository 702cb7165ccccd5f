//! React sends a page's slow parts last, hidden, with a script that moves each over its placeholder. This does the same.

use std::collections::HashMap;

use ego_tree::{NodeId, Tree};

use super::tree::{Data, Node, NodeExt};

pub fn put_in_place(tree: &mut Tree<Data>) {
    let identified = || tree.root().descendants().filter_map(|node| Some((node.attribute("id")?, node)));
    let places = identified().filter(|(_, node)| node.tag() == "template");
    let mut places: HashMap<_, _> = places.map(|(id, node)| (id, node.id())).collect();
    let mut place_of = |id: &str| {
        let (prefix, number) = id.rsplit_once("S:")?;
        ["B:", "P:"].into_iter().find_map(|kind| places.remove(&*format!("{prefix}{kind}{number}")))
    };
    let moves: Vec<_> = identified().filter_map(|(id, node)| Some((node.id(), place_of(id)?))).collect();
    for (source, place) in moves {
        replace(tree, source, place);
    }
}

fn replace(tree: &mut Tree<Data>, source: NodeId, place: NodeId) -> Option<()> {
    let template = tree.get(place)?;
    // A part cannot be moved into itself, or to a place deeper than the parser allows.
    let mut around = template.ancestors();
    if around.by_ref().take(super::tree::MAX_DEPTH).any(|outer| outer.id() == source) || around.next().is_some() {
        return None;
    }
    let content: Vec<_> = tree.get(source)?.children().map(|node| node.id()).collect();
    let fallback = fallback(template);
    tree.get(place)?.parent().filter(|_| source != place)?;
    for id in content {
        tree.get_mut(place)?.insert_id_before(id);
    }
    for id in fallback {
        tree.get_mut(id)?.detach();
    }
    Some(())
}

/// What shows while the part loads: the nodes from its placeholder to the comment that closes the boundary.
fn fallback(template: Node) -> Vec<NodeId> {
    let mut depth = usize::from(template.prev_sibling().is_some_and(|it| matches!(it.value(), Data::BoundaryStart)));
    let is_inside = |node: &Node| {
        match node.value() {
            Data::BoundaryStart if depth > 0 => depth += 1,
            Data::BoundaryEnd => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > 0
    };
    template.next_siblings().take_while(is_inside).map(|node| node.id()).collect()
}
