//! What to draw, and whether it can be drawn.

use toolcrib_sdk::{Result, data, fail};

use crate::canvas::{self, Colour};

/// The default palette has this many distinct colours.
pub const MAX_SERIES: usize = 20;
/// Far more than there are pixels to show, and still drawn in about a second.
pub const MAX_VALUES: usize = 500_000;
/// Leaves room to add and subtract values without overflow.
const MAX_MAGNITUDE: f64 = 1e300;
/// About 800 tokens to a model, with text that it reads reliably.
const DEFAULT_SIZE: (u32, u32) = (1000, 600);

#[data]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Line,
    Bar,
    Scatter,
    Histogram,
    Pie,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Line => "line chart",
            Self::Bar => "bar chart",
            Self::Scatter => "scatter chart",
            Self::Histogram => "histogram",
            Self::Pie => "pie chart",
        }
    }
}

#[data]
#[derive(Clone, Default)]
#[serde(deny_unknown_fields)]
pub struct Series {
    /// Its name in the legend.
    #[schemars(length(max = 200))]
    pub name: Option<String>,
    /// Heights, y positions, slices or raw observations. null leaves a gap.
    #[schemars(length(min = 1, max = MAX_VALUES))]
    pub values: Vec<Option<f64>>,
    /// Line and scatter: the x position of each value, in place of `labels`. Dates go in `labels`.
    #[schemars(length(max = MAX_VALUES))]
    pub x: Option<Vec<Option<f64>>>,
    /// A CSS colour, such as "red" or "#1f77b4". A pie or bars also take a list, one for each value.
    pub color: Option<Colours>,
}

#[data]
#[derive(Clone)]
#[serde(untagged)]
pub enum Colours {
    One(#[schemars(length(max = 100))] String),
    Each(#[schemars(length(max = 2000), inner(length(max = 100)))] Vec<String>),
}

fn parse_colour(text: &str) -> Option<Colour> {
    csscolorparser::parse(text).ok().map(|colour| colour.to_rgba8())
}

impl Series {
    fn colours(&self) -> &[String] {
        match &self.color {
            Some(Colours::One(colour)) => std::slice::from_ref(colour),
            Some(Colours::Each(colours)) => colours,
            None => &[],
        }
    }

    /// The colour that the caller gave to the value at `index`.
    pub fn colour_at(&self, index: usize) -> Option<Colour> {
        parse_colour(self.colours().get(index).or(self.colours().first())?)
    }

    pub fn present(&self) -> impl Iterator<Item = f64> + Clone {
        self.values.iter().flatten().copied()
    }
}

// Labels often come from a query's column, which may hold years or NULL.
#[data]
#[serde(untagged)]
pub enum Label {
    Text(#[schemars(length(max = 1000))] String),
    Number(f64),
    Missing,
}

impl Label {
    pub fn into_text(self) -> String {
        match self {
            Self::Text(text) => text,
            Self::Number(number) => number.to_string(),
            Self::Missing => "(none)".into(),
        }
    }
}

/// The arguments of `draw_chart`.
#[derive(Clone, Default)]
pub struct Chart {
    pub kind: Kind,
    pub series: Vec<Series>,
    pub labels: Vec<String>,
    pub title: String,
    pub x_label: String,
    pub y_label: String,
    pub stacked: bool,
    pub horizontal: Option<bool>,
    pub log_scale: bool,
    pub bins: Option<u32>,
    pub width: Option<u32>,
    pub height: Option<u32>,
}

impl Chart {
    pub fn validate(&self) -> Result<()> {
        self.check_options()?;
        self.check_lengths()?;
        self.check_colours()?;
        self.check_values()
    }

    /// The colour of one value of a series: the caller's, or else the palette's.
    pub fn colour(&self, series: usize, value: usize) -> Colour {
        self.series[series].colour_at(value).unwrap_or_else(|| canvas::colour(series))
    }

    pub fn size(&self) -> (u32, u32) {
        (self.width.unwrap_or(DEFAULT_SIZE.0), self.height.unwrap_or(DEFAULT_SIZE.1))
    }

    /// Every value that is not a gap.
    pub fn values(&self) -> impl Iterator<Item = f64> + Clone {
        self.series.iter().flat_map(Series::present)
    }

    /// The labels, or 1, 2, 3… when there are none.
    pub fn labels_or_numbers(&self) -> Vec<String> {
        if !self.labels.is_empty() {
            return self.labels.clone();
        }
        let longest = self.series.iter().map(|series| series.values.len()).max().unwrap_or(0);
        (1..=longest).map(|number| number.to_string()).collect()
    }

    /// An option that the kind would ignore is an error: the picture would not be the one that was meant.
    fn check_options(&self) -> Result<()> {
        use Kind::{Bar, Histogram, Line, Pie, Scatter};
        let has_x = self.series.iter().any(|series| series.x.is_some());
        let options: [(&str, bool, &[Kind], &str); 6] = [
            ("x", has_x, &[Line, Scatter], "Give only `values`, and name bars or slices with `labels`."),
            ("labels", !self.labels.is_empty(), &[Line, Scatter, Bar, Pie], "For counts that you have, use \"bar\"."),
            ("stacked", self.stacked, &[Bar], "Leave it out, or use \"bar\"."),
            ("horizontal", self.horizontal == Some(true), &[Bar], "Leave it out, or use \"bar\"."),
            ("log_scale", self.log_scale, &[Line, Scatter, Bar, Histogram], "Leave it out, or use \"bar\"."),
            ("bins", self.bins.is_some(), &[Histogram], "Leave it out, or use \"histogram\"."),
        ];
        for (option, given, kinds, advice) in options {
            if given && !kinds.contains(&self.kind) {
                fail!("A {} has no `{option}`. {advice}", self.kind.name());
            }
        }
        if has_x && !self.labels.is_empty() {
            fail!("Give `labels` or `x`, not both: each says where the values go along the x axis.");
        }
        if self.stacked && self.log_scale {
            fail!("Stacked bars cannot have a `log_scale`, which would distort their parts. Leave one of them out.");
        }
        Ok(())
    }

    fn check_lengths(&self) -> Result<()> {
        let total: usize = self.series.iter().map(|series| series.values.len()).sum();
        if total > MAX_VALUES {
            fail!("There are {total} values and the limit is {MAX_VALUES}. Aggregate or sample them.");
        }
        let has_x = self.series.iter().any(|series| series.x.is_some());
        for (index, series) in self.series.iter().enumerate() {
            let (values, labels) = (series.values.len(), self.labels.len());
            match &series.x {
                None if has_x => fail!("series[{index}] has no `x`. Give it to every series, or to none."),
                Some(x) if x.len() != values => {
                    fail!("series[{index}] has {values} values but {} in `x`. They must pair up.", x.len())
                }
                None if labels > 0 && labels != values => fail!(
                    "series[{index}] has {values} values but there are {labels} labels. \
                     Give each series one value for each label, with null for a gap."
                ),
                _ => {}
            }
        }
        Ok(())
    }

    fn check_colours(&self) -> Result<()> {
        for (index, series) in self.series.iter().enumerate() {
            if let Some(colour) = series.colours().iter().find(|colour| parse_colour(colour).is_none()) {
                let colour: String = colour.chars().take(40).collect();
                fail!("series[{index}] has the `color` {colour:?}. Use a CSS colour, such as \"red\" or \"#1f77b4\".");
            }
            let (colours, values) = (series.colours().len(), series.values.len());
            match (self.kind, colours) {
                (_, 0) => {}
                (Kind::Pie | Kind::Bar, _) if colours == values => {}
                (Kind::Pie, _) | (Kind::Bar, 2..) => {
                    fail!(
                        "series[{index}] has {values} values but {colours} in `color`. Give a list with one for each."
                    )
                }
                (kind, 2..) => fail!("A {} takes one `color` for each series, not a list.", kind.name()),
                _ => {}
            }
        }
        Ok(())
    }

    fn check_values(&self) -> Result<()> {
        if self.values().next().is_none() {
            fail!("There is nothing to draw: `values` holds no numbers.");
        }
        for (index, series) in self.series.iter().enumerate() {
            let mut numbers = series.present().chain(series.x.iter().flatten().flatten().copied());
            if let Some(number) = numbers.find(|number| number.abs() > MAX_MAGNITUDE) {
                fail!("series[{index}] holds {number:e}, and the limit is ±{MAX_MAGNITUDE:e}. Use a larger unit.");
            }
            if self.log_scale
                && self.kind != Kind::Histogram
                && let Some(value) = series.present().find(|value| *value <= 0.0)
            {
                fail!("series[{index}] holds {value}, which a `log_scale` cannot show. Put null in its place.");
            }
        }
        Ok(())
    }
}
