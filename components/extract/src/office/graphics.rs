//! The words and numbers of charts and diagrams, which are parts of their own.

use std::collections::BTreeMap;

use super::Relations;
use crate::Error;
use crate::archive::Archive;
use crate::bounds::Budget;
use crate::markdown::{Blocks, Grid, Role};
use crate::xml::Node;

/// Adds the chart or the diagram that `reference` names. It is a `chart` or a `relIds` element.
pub fn add(
    reference: Node,
    related: &Relations,
    archive: &mut Archive,
    blocks: &mut Blocks,
    budget: &mut Budget,
) -> Result<(), Error> {
    let id = reference.attribute("dm").or_else(|| reference.relation());
    let xml = archive.xml(id.and_then(|id| related.path(&id)).unwrap_or_default())?;
    if reference.name() == "chart" {
        return chart(xml.root(), blocks, budget);
    }
    for point in xml.root().find("ptLst").iter().flat_map(|list| list.children_named("pt")) {
        let text = words(point);
        budget.spend(text.len())?;
        blocks.paragraph(&Role { heading: None, item: Some((0, "-".into())) }, &text);
    }
    Ok(())
}

/// The text of a title or a label, which is either typed in or taken from a cell.
fn words(node: Node) -> String {
    let mut text = String::new();
    for inner in node.descendants() {
        match inner.name() {
            "p" | "br" | "v" => text.push(' '),
            _ => {}
        }
        if matches!(inner.name(), "t" | "v") {
            text.extend(inner.children().filter_map(Node::as_text));
        }
    }
    text.trim().into()
}

/// A chart keeps a copy of the cells that it shows.
fn chart(root: Node, blocks: &mut Blocks, budget: &mut Budget) -> Result<(), Error> {
    let Some(chart) = root.find("chart") else {
        blocks.block("[Chart, not read]");
        return Ok(());
    };
    let title = chart.child("title").map(words).filter(|title| !title.is_empty());
    blocks.block(&title.map_or("[Chart]".into(), |title| format!("[Chart: {title}]")));
    let kinds = chart.child("plotArea").into_iter().flat_map(Node::children);
    let series: Vec<_> = kinds.flat_map(|kind| kind.children_named("ser")).collect();
    let points = |series: Node, names: [&str; 2]| {
        let mut found = BTreeMap::new();
        let source = names.into_iter().find_map(|name| series.child(name));
        for point in source.iter().flat_map(|source| source.descendants_named("pt")) {
            let value = point.child("v").map(Node::text).unwrap_or_default();
            found.entry(point.number::<u32>("idx").unwrap_or(0)).or_insert(value);
        }
        found
    };
    // Each column has a heading and values. A scatter chart's series each have their own x.
    let (mut columns, mut categories) = (Vec::new(), BTreeMap::new());
    for series in series {
        let own = points(series, ["cat", "xVal"]);
        if own != categories && !own.is_empty() {
            columns.push((String::new(), own.clone()));
            categories = own;
        }
        columns.push((series.child("tx").map(words).unwrap_or_default(), points(series, ["val", "yVal"])));
    }
    let indexes: std::collections::BTreeSet<_> = columns.iter().flat_map(|(_, values)| values.keys()).collect();
    let mut grid = Grid::default();
    for index in [None].into_iter().chain(indexes.into_iter().map(Some)) {
        grid.start_row(budget)?;
        for (heading, values) in &columns {
            let text = index.map_or(Some(heading), |index| values.get(index)).cloned().unwrap_or_default();
            budget.spend(text.len())?;
            grid.add(text, 1, 1, budget)?;
        }
    }
    blocks.table(&grid.finish(budget)?);
    Ok(())
}
