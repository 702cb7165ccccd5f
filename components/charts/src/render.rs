//! Validates a chart and draws it with the module for its kind.

use toolcrib_sdk::Result;

use crate::canvas::Canvas;
use crate::chart::{Chart, Kind};
use crate::{bars, histogram, pie, points};

pub fn render(chart: &Chart) -> Result<Canvas> {
    chart.validate()?;
    match chart.kind {
        Kind::Line | Kind::Scatter => points::draw(chart),
        Kind::Bar => bars::draw(chart),
        Kind::Histogram => Ok(histogram::draw(chart)),
        Kind::Pie => pie::draw(chart),
    }
}
