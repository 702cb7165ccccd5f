//! The text of one shape or cell.

use super::Reader;
use crate::Error;
use crate::markdown::{Blocks, Inline, Numerals, Role, Script, Style, bullet};
use crate::office::{chosen, math};
use crate::symbols::SymbolFont;
use crate::xml::Node;

const LEVELS: usize = 9;

impl Reader<'_> {
    /// `placeholder` is the kind of place that the shape fills in the slide's layout.
    pub fn paragraphs(&mut self, body: Node, placeholder: Option<&str>, blocks: &mut Blocks) -> Result<(), Error> {
        let is_title = matches!(placeholder, Some("title" | "ctrTitle"));
        let styles = body.child("lstStyle");
        let inherited: [_; LEVELS] =
            std::array::from_fn(|depth| marker(styles?.child(&format!("lvl{}pPr", depth + 1))?));
        // By depth: the scheme and first number of the list that is being counted, and its last number.
        let mut counts: [Option<((String, i64), i64)>; LEVELS] = Default::default();
        for paragraph in body.children_named("p") {
            let mut line = Inline::default();
            self.runs(paragraph, &mut line)?;
            let text = line.finish();
            if text.is_empty() {
                continue;
            }
            let properties = paragraph.child("pPr");
            let depth = properties.and_then(|it| it.number("lvl")).unwrap_or(0).min(LEVELS - 1);
            let previous = counts[depth].take();
            counts[depth..].fill(None);
            let label = match properties.and_then(marker).or_else(|| inherited[depth].clone()) {
                Some(Marker::Counted(scheme, start)) => {
                    let list = (scheme, start);
                    let number = previous.filter(|(same, _)| *same == list).map_or(start, |(_, last)| last + 1);
                    let label = self.label(&list.0, number);
                    counts[depth] = Some((list, number));
                    Some(label)
                }
                Some(Marker::Bullet(sign)) => Some(bullet(sign)),
                Some(Marker::Plain) => None,
                // The master slide gives the body bullets, in all the usual designs.
                None => matches!(placeholder, Some("body" | "obj")).then(|| bullet(None)),
            };
            blocks.paragraph(&Role { heading: is_title.then_some(0), item: label.map(|label| (depth, label)) }, &text);
        }
        Ok(())
    }

    /// A scheme's name gives its numerals and then its punctuation, as in `romanUcPeriod`.
    fn label(&mut self, scheme: &str, number: i64) -> String {
        let upper = scheme.contains("Uc");
        let numerals = match scheme {
            _ if scheme.starts_with("alpha") => Numerals::RepeatedLetters { upper },
            _ if scheme.starts_with("roman") => Numerals::Roman { upper },
            _ if scheme.starts_with("circleNum") => Numerals::Circled,
            _ => {
                self.omissions.other_numerals |= !scheme.starts_with("arabic");
                Numerals::Decimal
            }
        };
        let count = numerals.format(number);
        match scheme {
            _ if scheme.ends_with("ParenBoth") => format!("({count})"),
            _ if scheme.ends_with("ParenR") => format!("{count})"),
            _ if scheme.ends_with("Plain") => count,
            _ => format!("{count}."),
        }
    }

    fn runs(&mut self, parent: Node, line: &mut Inline) -> Result<(), Error> {
        for node in parent.children() {
            match node.name() {
                "r" | "fld" => {
                    let (text, properties) = (node.child("t").map(Node::text).unwrap_or_default(), node.child("rPr"));
                    let font = |kind| SymbolFont::named(&properties?.child(kind)?.attribute("typeface")?);
                    // The `sym` font is only for private-use codes.
                    let by_sym = |letter: char| match (letter, font("sym")) {
                        ('\u{F020}'..='\u{F0FF}', Some(font)) => font.translate(letter),
                        _ => letter,
                    };
                    let text = if text.is_ascii() { text } else { text.chars().map(by_sym).collect() };
                    let style = properties.map(|it| self.style(it)).unwrap_or_default();
                    line.add(&SymbolFont::apply(font("latin"), &text), &style, &mut self.budget)?;
                }
                "br" => line.add("\n", &Style::default(), &mut self.budget)?,
                "m" => line.add_apart(&math::text(node), &mut self.budget)?,
                "AlternateContent" => chosen(node).map_or(Ok(()), |version| self.runs(version, line))?,
                _ => {}
            }
        }
        Ok(())
    }

    fn style(&self, properties: Node) -> Style {
        let shift = properties.attribute("baseline").and_then(|shift| shift.trim_end_matches('%').parse().ok());
        Style {
            script: Script::by_shift(shift.unwrap_or(0.0)),
            is_struck: properties.attribute("strike").is_some_and(|kind| kind != "noStrike"),
            link: properties.child("hlinkClick").and_then(|link| self.related.link(link)),
            ..Style::default()
        }
    }
}

#[derive(Clone)]
enum Marker {
    Plain,
    Bullet(Option<char>),
    /// The scheme, and the first number.
    Counted(String, i64),
}

fn marker(properties: Node) -> Option<Marker> {
    properties.children().find_map(|node| match node.name() {
        "buNone" => Some(Marker::Plain),
        "buChar" | "buBlip" => {
            let font = properties.child("buFont").and_then(|font| SymbolFont::named(&font.attribute("typeface")?));
            let sign = node.attribute("char").and_then(|sign| SymbolFont::apply(font, &sign).chars().next());
            Some(Marker::Bullet(sign))
        }
        "buAutoNum" => {
            let scheme = node.attribute("type").unwrap_or_default().chars().take(40).collect();
            Some(Marker::Counted(scheme, node.number::<i32>("startAt").unwrap_or(1).into()))
        }
        _ => None,
    })
}
