//! What lies over a page: form fields, comments, links, stamps and strike-outs (ISO 32000, sections 12.5 and 12.7).

use hayro_font::kurbo::{Affine, Point, Rect, Vec2};
use hayro_syntax::object::{Array, Dict, Name, Object, Stream};
use hayro_syntax::page::Page;

use super::drawing::{Glyph, Visibility};
use super::operators::{Interpreter, State};
use super::{streams, text_string};
use crate::Error;
use crate::markdown::checkbox;

const HIDDEN: u32 = 1 << 1 | 1 << 5;
const PASSWORD: u32 = 1 << 13;
const PUSH_BUTTON: u32 = 1 << 16;
/// Bounded, because fields can be each other's parents.
const MAX_FIELD_DEPTH: usize = 16;
/// The size at which a value with no appearance is placed, in points.
const FIELD_TEXT_SIZE: f64 = 10.0;
/// Each glyph is tested against each link, and an index page has a few hundred.
const MAX_LINKS: usize = 1000;

pub fn read<'a>(interpreter: &mut Interpreter<'a>, page: &Page<'a>) -> Result<(), Error> {
    for annotation in page.raw().get::<Array>("Annots").iter().flat_map(Array::iter::<Dict>) {
        interpreter.charge(annotation.data().len())?;
        if annotation.get::<u32>("F").is_some_and(|flags| flags & HIDDEN != 0) {
            continue;
        }
        let area = rectangle(&annotation, "Rect");
        match annotation.get::<Name>("Subtype").as_ref().map_or("", Name::as_str) {
            "Widget" => field(interpreter, page, &annotation)?,
            "Link" => {
                let target = annotation.get::<Dict>("A").and_then(|action| text(action.get("URI")?));
                let target = target.filter(|_| interpreter.drawing.links.len() < MAX_LINKS);
                interpreter.drawing.links.extend(target.map(|target| (area, target)));
            }
            "Popup" => {}
            "StrikeOut" => {
                let corners = annotation.get::<Vec<f64>>("QuadPoints").unwrap_or_default();
                let corner = |line: &[f64; 8], index: usize| Point::new(line[index], line[index + 1]);
                let bounds = |line| Rect::from_points(corner(line, 0), corner(line, 2)).union_pt(corner(line, 4));
                let lines = corners.as_chunks::<8>().0.iter().map(bounds).chain(corners.is_empty().then_some(area));
                let through = |line: Rect| Rect::new(line.x0, line.center().y, line.x1, line.center().y);
                interpreter.drawing.rules.extend(lines.map(through).take(MAX_LINKS));
                comment(interpreter, &annotation)?;
            }
            // A sticky note's appearance is its icon.
            "Text" => comment(interpreter, &annotation)?,
            _ if appearance(interpreter, page, &annotation)? => {}
            _ => comment(interpreter, &annotation)?,
        }
    }
    Ok(())
}

fn rectangle(entries: &Dict, key: &str) -> Rect {
    let [x0, y0, x1, y1] = entries.get::<[f64; 4]>(key).unwrap_or_default();
    Rect::new(x0, y0, x1, y1).abs()
}

fn text(value: Object) -> Option<String> {
    let text = match value {
        Object::String(text) => text_string(text.as_bytes()),
        Object::Name(name) => text_string(&name),
        Object::Number(number) => number.as_f64().to_string(),
        Object::Stream(stream) => text_string(&streams::decode(&stream).ok()??),
        _ => return None,
    };
    Some(text.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
}

fn comment(interpreter: &mut Interpreter, annotation: &Dict) -> Result<(), Error> {
    let Some(contents) = annotation.get("Contents").and_then(text) else { return Ok(()) };
    let comment = crate::markdown::comment(annotation.get("T").and_then(text).as_deref(), &contents);
    // Many annotations can share one long string, and it is kept in memory for each.
    interpreter.charge(comment.len() * 20)?;
    interpreter.drawing.comments.push(comment);
    Ok(())
}

/// Draws an annotation as its author's software did, and says whether that gave any text.
fn appearance<'a>(interpreter: &mut Interpreter<'a>, page: &Page<'a>, annotation: &Dict<'a>) -> Result<bool, Error> {
    let Some(form) = annotation.get::<Dict>("AP").and_then(|states| states.get::<Stream>("N")) else {
        return Ok(false);
    };
    let matrix = form.dict().get::<[f64; 6]>("Matrix").map_or(Affine::IDENTITY, Affine::new);
    let (from, to) = (matrix.transform_rect_bbox(rectangle(form.dict(), "BBox")), rectangle(annotation, "Rect"));
    let ratio = |to: f64, from: f64| if from > 0.0 && to > 0.0 { to / from } else { 1.0 };
    let transform = Affine::translate(-from.origin().to_vec2())
        .then_scale_non_uniform(ratio(to.width(), from.width()), ratio(to.height(), from.height()))
        .then_translate(to.origin().to_vec2());
    let first = interpreter.drawing.glyphs.len();
    interpreter.form(&form, page.resources(), State::new(transform))?;
    let drawing = &mut interpreter.drawing;
    drawing.glyphs.iter_mut().skip(first).for_each(|glyph| glyph.in_field = true);
    Ok(drawing.glyphs.iter().skip(first).any(|glyph| !drawing.text_of(glyph).trim().is_empty()))
}

fn field<'a>(interpreter: &mut Interpreter<'a>, page: &Page<'a>, widget: &Dict<'a>) -> Result<(), Error> {
    let family = || std::iter::successors(Some(widget.clone()), |field| field.get::<Dict>("Parent"));
    let inherited = |key: &str| family().take(MAX_FIELD_DEPTH).find_map(|field| field.get::<Object>(key));
    let flags = inherited("Ff").and_then(Object::into_number).map_or(0, |flags| flags.as_i64() as u32);
    let is_button = inherited("FT").and_then(text).is_some_and(|kind| kind == "Btn");
    let value = inherited("V");

    let shown = if is_button && flags & PUSH_BUTTON == 0 {
        Some(checkbox(is_ticked(widget, value.and_then(text))).to_string())
    } else if flags & PASSWORD != 0 {
        None
    } else {
        let options = inherited("Opt").and_then(Object::into_array);
        let label = |value: String| options.as_ref().and_then(|options| label_of(options, &value)).unwrap_or(value);
        let values = match value {
            Some(Object::Array(values)) => values.iter::<Object>().filter_map(text).take(100).map(label).collect(),
            value => Vec::from_iter(value.and_then(text).map(label)),
        };
        // An appearance has the value as it is formatted, but that of a list has every choice.
        let prefers_value = !values.is_empty() && (interpreter.has_stale_fields || options.is_some());
        (prefers_value || !appearance(interpreter, page, widget)?).then(|| values.join(", "))
    };
    let Some(shown) = shown.filter(|shown| !shown.is_empty()) else { return Ok(()) };

    let area = rectangle(widget, "Rect");
    // One line is centred in its box. A box for several lines is filled from the top.
    let baseline = (area.center().y - 0.3 * FIELD_TEXT_SIZE).max(area.y1 - 1.5 * FIELD_TEXT_SIZE);
    let glyph = Glyph {
        letters: 0..0,
        start: Point::new(area.x0, baseline),
        direction: Vec2::new(1.0, 0.0),
        width: area.width().min(shown.len() as f64 * FIELD_TEXT_SIZE / 2.0),
        size: FIELD_TEXT_SIZE,
        tracking: 0.0,
        visibility: Visibility::Shown,
        in_field: true,
    };
    interpreter.drawing.add(&shown, glyph)
}

/// The buttons of a radio group share one value, which names the state of the chosen one.
fn is_ticked(widget: &Dict, value: Option<String>) -> bool {
    if let Some(state) = widget.get::<Name>("AS") {
        return state.as_str() != "Off";
    }
    let states = widget.get::<Dict>("AP").and_then(|appearances| appearances.get::<Dict>("N"));
    value.is_some_and(|value| value != "Off" && states.is_none_or(|states| states.contains_key(&value)))
}

/// A choice may be a pair: the value that is stored, and the label that is shown.
fn label_of(options: &Array, value: &str) -> Option<String> {
    options.iter::<Object>().filter_map(Object::into_array).find_map(|pair| {
        let mut pair = pair.iter::<Object>().map(text);
        if pair.next()?? == value { pair.next()? } else { None }
    })
}
