//! `draw_chart`: checks a request, draws it, and saves it if asked.

mod axes;
mod bars;
mod canvas;
mod categories;
mod chart;
mod direction;
mod font;
mod heading;
mod histogram;
mod numbers;
mod pie;
mod points;
mod render;
mod scale;
#[cfg(test)]
mod tests;

use toolcrib_sdk::files::{self, Expected};
use toolcrib_sdk::{Output, Result, component, fail, tool};

use chart::{Chart, Kind, Label, MAX_SERIES, MAX_VALUES, Series};

/// Draws a line, bar, scatter, histogram or pie chart and returns it as a PNG image; `path` also saves it.
/// For data in a file or database, call it from run_python, so that the numbers need not pass through you.
///
/// Example: kind "bar", labels ["Q1", "Q2"], series [{"name": "Sales", "values": [3, 5]}]. At most 500,000 values, or
/// 2,000 bars in a series.
// Not `destructive`, or clients would ask before every chart. It can replace only a PNG, which `undo` brings back.
#[tool(title = "Draw a chart", idempotent)]
fn draw_chart(
    /// A histogram counts raw values; a pie takes one series.
    kind: Kind,
    /// One for each line, set of bars or set of points.
    #[schemars(length(min = 1, max = MAX_SERIES))]
    series: Vec<Series>,
    /// One name for each value. A line spaces rising ISO dates or numbers to scale.
    #[schemars(length(max = MAX_VALUES))]
    labels: Option<Vec<Label>>,
    /// The heading.
    #[schemars(length(max = 300))]
    title: Option<String>,
    /// Names the axis of `labels` or `x`, even when bars are horizontal.
    #[schemars(length(max = 200))]
    x_label: Option<String>,
    /// Names the axis of `values`, or of a histogram's counts.
    #[schemars(length(max = 200))]
    y_label: Option<String>,
    /// Bars: stack the series.
    stacked: Option<bool>,
    /// Bars: sideways. Default: if the labels need it.
    horizontal: Option<bool>,
    /// A logarithmic value axis.
    log_scale: Option<bool>,
    /// Histogram: how many. Default: to suit the data.
    #[schemars(range(min = 1, max = 200))]
    bins: Option<u32>,
    /// In pixels; 1000 by default.
    #[schemars(range(min = 400, max = 2000))]
    width: Option<u32>,
    /// In pixels; 600 by default.
    #[schemars(range(min = 300, max = 2000))]
    height: Option<u32>,
    /// A .png file to write or replace.
    #[schemars(length(max = 4096))]
    path: Option<String>,
) -> Result<Output> {
    // This check also stops a mistaken `path` from overwriting the file that the data came from.
    if let Some(path) = path.as_ref().filter(|path| !path.to_ascii_lowercase().ends_with(".png")) {
        fail!("`path` must end in .png, the only format drawn, but it is {path:?}.");
    }
    let chart = Chart {
        kind,
        series,
        labels: labels.unwrap_or_default().into_iter().map(Label::into_text).collect(),
        title: title.unwrap_or_default(),
        x_label: x_label.unwrap_or_default(),
        y_label: y_label.unwrap_or_default(),
        stacked: stacked.unwrap_or(false),
        horizontal,
        log_scale: log_scale.unwrap_or(false),
        bins,
        width,
        height,
    };
    let canvas = render::render(&chart)?;
    let png = canvas.to_png()?;
    let (width, height) = canvas.size();
    let mut summary = vec![format!("Drew a {} of {width}×{height} pixels.", kind.name())];
    if let Some(path) = path {
        let path = files::resolve(&path);
        files::replace(&path, &png, &Expected::Anything)
            .map_err(|error| format!("Could not save {}: {error}", path.display()))?;
        summary.push(format!("Saved it as {}.", path.display()));
    }
    summary.extend(canvas.into_notes());
    Ok(Output::new().image("image/png", png).text(summary.join(" ")))
}

component! {
    tools: [draw_chart],
    grants: { "write": ["$workspace"] },
}
