//! Office's equations (OMML) on one line.

use crate::markdown::Formula;
use crate::xml::Node;

pub fn text(node: Node) -> String {
    let mut formula = Formula::default();
    node.children().for_each(|child| add(child, &mut formula));
    formula.finish()
}

fn add(node: Node, formula: &mut Formula) {
    let part = |name| node.child(name).map(text).unwrap_or_default();
    let each = |node: Node, name| node.children_named(name).map(text).collect::<Vec<_>>();
    let properties = || node.children().find(|child| child.name().ends_with("Pr"));
    let setting = |name, usual: &str| {
        let found = properties().and_then(|it| it.child(name));
        // RTF keeps a setting as the element's text.
        let value = found.map(|it| it.attribute("val").map_or_else(|| it.text(), String::from));
        value.as_deref().unwrap_or(usual).chars().take(8).collect::<String>()
    };
    match node.name() {
        "t" => formula.push(&node.text()),
        "f" if setting("type", "") == "noBar" => formula.term(&format!("{} choose {}", part("num"), part("den"))),
        "f" => formula.fraction(&part("num"), &part("den")),
        "sSup" | "sSub" | "sSubSup" => formula.scripts(&part("e"), &part("sub"), &part("sup")),
        "sPre" => {
            formula.push(" ");
            formula.scripts("", &part("sub"), &part("sup"));
            formula.push(&part("e"));
        }
        "limLow" => formula.scripts(&part("e"), &part("lim"), ""),
        "limUpp" => formula.scripts(&part("e"), "", &part("lim")),
        "nary" => {
            formula.scripts(&setting("chr", "∫"), &part("sub"), &part("sup"));
            formula.push(&format!(" {}", part("e")));
        }
        "rad" => formula.root(&part("deg"), &part("e")),
        "d" => {
            let inner = each(node, "e").join(&setting("sepChr", "|"));
            formula.push(&format!("{}{inner}{}", setting("begChr", "("), setting("endChr", ")")));
        }
        "func" => {
            formula.term(&part("fName"));
            formula.push(&part("e"));
        }
        "acc" => formula.push(&format!("{}{}", crate::markdown::bracketed(&part("e")), setting("chr", "\u{302}"))),
        "bar" => formula.push(&format!("{}\u{305}", crate::markdown::bracketed(&part("e")))),
        "m" if node.child("mr").is_some() => formula.matrix(node.children_named("mr").map(|row| each(row, "e"))),
        "eqArr" => formula.term(&each(node, "e").join("; ")),
        "oMath" => formula.term(&text(node)),
        name if name == "del" || name.ends_with("Pr") => {}
        _ => node.children().for_each(|child| add(child, formula)),
    }
}
