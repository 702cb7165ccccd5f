//! The title and the legend, at the top of the picture.

use crate::canvas::{self, Area, Canvas, INK, Type};
use crate::chart::{Chart, Kind};
use crate::font;

const MARGIN: f32 = 24.0;
const LEGEND_ROW: f32 = 22.0;
/// A legend entry's swatch and the space around it.
const SWATCH_ROOM: f32 = 19.0;
const ENTRY_GAP: f32 = 20.0;

/// Starts a picture, and returns the area that is left for the chart itself.
pub fn start(chart: &Chart, size: (u32, u32)) -> (Canvas, Area) {
    let mut canvas = Canvas::new(size);
    let mut area = Area::between((MARGIN, MARGIN - 4.0), (size.0 as f32 - MARGIN, size.1 as f32 - MARGIN + 6.0));
    let style = Type { size: if size.0 < 700 { 17.0 } else { 21.0 }, colour: INK, bold: true, ..Type::LABEL };
    for line in font::wrap(&chart.title, style.size, area.width(), 2) {
        canvas.text(&font::elide(&line, style.size, area.width()), (area.left, area.top + 11.0), style);
        area.top += style.size + 8.0;
    }
    if chart.kind != Kind::Pie && (chart.series.len() > 1 || chart.series.iter().any(|series| series.name.is_some())) {
        area.top += legend(&mut canvas, chart, area);
    }
    area.top += 14.0;
    (canvas, area)
}

/// A colour's square, then its name.
pub fn entry(canvas: &mut Canvas, (x, y): canvas::Point, colour: canvas::Colour, name: &str) {
    canvas.rectangle(Area::between((x, y - 6.0), (x + 12.0, y + 6.0)), colour);
    canvas.text(name, (x + SWATCH_ROOM, y), Type::LABEL);
}

/// Returns the height used. Names are shortened until they take at most a quarter of the area.
fn legend(canvas: &mut Canvas, chart: &Chart, area: Area) -> f32 {
    let mut room = area.width() - SWATCH_ROOM;
    loop {
        let (mut x, mut y) = (0.0, 0.0);
        let mut entries = Vec::new();
        for (index, series) in chart.series.iter().enumerate() {
            let name = series.name.clone().unwrap_or_else(|| format!("Series {}", index + 1));
            let name = font::elide(&name, Type::LABEL.size, room);
            let width = SWATCH_ROOM + font::width(&name, Type::LABEL.size);
            if x > 0.0 && x + width > area.width() {
                (x, y) = (0.0, y + LEGEND_ROW);
            }
            entries.push(((area.left + x, area.top + y + LEGEND_ROW / 2.0 + 2.0), name));
            x += width + ENTRY_GAP;
        }
        if y + LEGEND_ROW <= area.height() / 4.0 || room < 40.0 {
            entries.iter().enumerate().for_each(|(index, (at, name))| entry(canvas, *at, chart.colour(index, 0), name));
            return y + LEGEND_ROW + 2.0;
        }
        room *= 0.9;
    }
}
