//! Medians, percentiles and deviations, as aggregates and as window functions.
//!
//! The percentiles have the names and arguments of SQLite's own, which the bundled build leaves out (see `math`).

use std::collections::VecDeque;

use rusqlite::functions::{Aggregate, Context, WindowAggregate};
use rusqlite::types::ValueRef;
use rusqlite::{Error, Result};

use super::connection::HEAP_LIMIT;
use super::math::{PURE, real};

/// SQLite's heap limit does not count the values of a group, so they get half as much again.
const MAX_VALUES: usize = HEAP_LIMIT as usize / 2 / size_of::<f64>();

pub fn add(sqlite: &rusqlite::Connection) -> Result<()> {
    for (name, whole, interpolates) in [
        ("median", None, true),
        ("percentile", Some(100.0), true),
        ("percentile_cont", Some(1.0), true),
        ("quantile_cont", Some(1.0), true),
        ("percentile_disc", Some(1.0), false),
    ] {
        let arguments = if whole.is_some() { 2 } else { 1 };
        sqlite.create_window_function(name, arguments, PURE, Percentile { name, whole, interpolates })?;
    }
    for (name, is_sample) in [
        ("stddev", true),
        ("stddev_samp", true),
        ("stddev_pop", false),
        ("variance", true),
        ("var_samp", true),
        ("var_pop", false),
    ] {
        sqlite.create_window_function(name, 1, PURE, Spread { name, is_sample })?;
    }
    Ok(())
}

fn failure(name: &str, what: &str) -> Error {
    Error::UserFunctionError(format!("{name}: {what}").into())
}

/// Nothing for NULL. Text that is no number is an error, where `avg` would count it as 0.
fn input(name: &str, call: &Context, held: usize) -> Result<Option<f64>> {
    match real(call, 0) {
        _ if held == MAX_VALUES => Err(failure(name, &format!("a group has over {MAX_VALUES} values"))),
        None if call.get_raw(0) != ValueRef::Null => Err(failure(name, "a value is not a number")),
        number => Ok(number),
    }
}

struct Percentile {
    name: &'static str,
    /// The second argument that means the greatest value. The median has no second argument.
    whole: Option<f64>,
    interpolates: bool,
}

#[derive(Default)]
struct Ranked {
    values: Vec<f64>,
    /// A window asks for one result after another, so its values are kept in order from the first.
    is_sorted: bool,
    fraction: f64,
}

impl Ranked {
    fn sort(&mut self) {
        if !std::mem::replace(&mut self.is_sorted, true) {
            self.values.sort_unstable_by(f64::total_cmp);
        }
    }

    fn place_of(&self, value: f64) -> usize {
        self.values.partition_point(|held| held.total_cmp(&value).is_lt())
    }
}

impl Aggregate<Ranked, Option<f64>> for Percentile {
    fn init(&self, _: &mut Context) -> Result<Ranked> {
        Ok(Ranked { fraction: f64::NAN, ..Ranked::default() })
    }

    fn step(&self, call: &mut Context, ranked: &mut Ranked) -> Result<()> {
        let whole = self.whole.unwrap_or(1.0);
        let fraction = if self.whole.is_some() { real(call, 1).unwrap_or(f64::NAN) / whole } else { 0.5 };
        if !(0.0..=1.0).contains(&fraction) || !(ranked.fraction.is_nan() || ranked.fraction == fraction) {
            return Err(failure(self.name, &format!("the second argument must be one number from 0 to {whole}")));
        }
        ranked.fraction = fraction;
        if let Some(value) = input(self.name, call, ranked.values.len())? {
            let place = if ranked.is_sorted { ranked.place_of(value) } else { ranked.values.len() };
            ranked.values.insert(place, value);
        }
        Ok(())
    }

    fn finalize(&self, _: &mut Context, mut ranked: Option<Ranked>) -> Result<Option<f64>> {
        self.value(ranked.as_mut())
    }
}

impl WindowAggregate<Ranked, Option<f64>> for Percentile {
    fn value(&self, ranked: Option<&mut Ranked>) -> Result<Option<f64>> {
        let Some(ranked) = ranked.filter(|ranked| !ranked.values.is_empty()) else { return Ok(None) };
        ranked.sort();
        let Ranked { values, fraction, .. } = ranked;
        if !self.interpolates {
            // As the SQL standard has it: the first value with this fraction of all values at or below it.
            let count = (*fraction * values.len() as f64).ceil() as usize;
            return Ok(Some(values[count.saturating_sub(1)]));
        }
        let place = *fraction * (values.len() - 1) as f64;
        let (below, above) = (values[place.floor() as usize], values[place.ceil() as usize]);
        Ok(Some(if below == above { below } else { below + (above - below) * place.fract() }))
    }

    fn inverse(&self, call: &mut Context, ranked: &mut Ranked) -> Result<()> {
        if let Some(value) = real(call, 0) {
            ranked.sort();
            let place = ranked.place_of(value);
            if place < ranked.values.len() {
                ranked.values.remove(place);
            }
        }
        Ok(())
    }
}

struct Spread {
    name: &'static str,
    is_sample: bool,
}

/// Welford's running sums. Subtracting a large value from them would leave only its rounding error, so they are
/// made again when one leaves a window.
#[derive(Default)]
struct Moments {
    values: VecDeque<f64>,
    /// How many of the values are in the sums.
    summed: usize,
    mean: f64,
    squares: f64,
}

impl Aggregate<Moments, Option<f64>> for Spread {
    fn init(&self, _: &mut Context) -> Result<Moments> {
        Ok(Moments::default())
    }

    fn step(&self, call: &mut Context, moments: &mut Moments) -> Result<()> {
        moments.values.extend(input(self.name, call, moments.values.len())?);
        Ok(())
    }

    fn finalize(&self, _: &mut Context, mut moments: Option<Moments>) -> Result<Option<f64>> {
        self.value(moments.as_mut())
    }
}

impl WindowAggregate<Moments, Option<f64>> for Spread {
    fn value(&self, moments: Option<&mut Moments>) -> Result<Option<f64>> {
        let Some(Moments { values, summed, mean, squares }) = moments else { return Ok(None) };
        for value in values.range(*summed..) {
            *summed += 1;
            let offset = value - *mean;
            *mean += offset / *summed as f64;
            *squares += offset * (value - *mean);
        }
        Ok(match summed.saturating_sub(self.is_sample.into()) {
            0 => None,
            freedom if self.name.starts_with("stddev") => Some((*squares / freedom as f64).sqrt()),
            freedom => Some(*squares / freedom as f64),
        })
    }

    fn inverse(&self, call: &mut Context, moments: &mut Moments) -> Result<()> {
        if real(call, 0).is_some() {
            moments.values.pop_front();
            (moments.summed, moments.mean, moments.squares) = (0, 0.0, 0.0);
        }
        Ok(())
    }
}
