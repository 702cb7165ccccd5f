//! A numeric axis: its range, its ticks, and where a value lies along it.

use crate::numbers;

pub struct Scale {
    /// The ends, as powers of ten when `logarithmic`.
    low: f64,
    high: f64,
    logarithmic: bool,
    pub ticks: Vec<(f64, String)>,
}

/// The least and greatest of some numbers.
pub fn extent(numbers: impl Iterator<Item = f64>) -> (f64, f64) {
    numbers.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), number| (low.min(number), high.max(number)))
}

pub fn all_whole(mut numbers: impl Iterator<Item = f64>) -> bool {
    numbers.all(|number| number.fract() == 0.0)
}

/// The range, or one around it if it is too narrow for floating point to divide.
pub fn widened((low, high): (f64, f64)) -> (f64, f64) {
    let size = low.abs().max(high.abs());
    if size < 1e-290 {
        (0.0, 1.0)
    } else if high - low < size * 1e-13 {
        (low - size / 10.0, high + size / 10.0)
    } else {
        (low, high)
    }
}

/// 1, 2 or 5 times a power of ten, near `rough`.
pub fn round_step(rough: f64) -> f64 {
    let power = 10f64.powf(f64::from(numbers::exponent(rough)));
    let multiple = [(1.5, 1.0), (3.2, 2.0), (7.1, 5.0)].into_iter().find(|(below, _)| rough / power < *below);
    power * multiple.map_or(10.0, |(_, multiple)| multiple)
}

impl Scale {
    /// A scale over the range with about `ticks` ticks, a whole number apart if the data is `whole`.
    pub fn exact(range: (f64, f64), ticks: f32, whole: bool) -> Self {
        let (low, high) = widened(range);
        Self::stepped(low, high, Self::step(low, high, ticks, whole))
    }

    /// The same, extended to a tick at each end.
    pub fn rounded(range: (f64, f64), ticks: f32, whole: bool) -> Self {
        let (low, high) = widened(range);
        let step = Self::step(low, high, ticks, whole);
        Self::stepped((low / step + 1e-9).floor() * step, (high / step - 1e-9).ceil() * step, step)
    }

    fn step(low: f64, high: f64, ticks: f32, whole: bool) -> f64 {
        round_step((high - low) / f64::from(ticks.clamp(3.0, 12.0))).max(if whole { 1.0 } else { 0.0 })
    }

    fn stepped(low: f64, high: f64, step: f64) -> Self {
        // Far from zero, the division is off by more than any fixed tolerance.
        let largest = low.abs().max(high.abs());
        let slack = 1e-9 + largest / step * 4.0 * f64::EPSILON;
        let multiples = (low / step - slack).ceil() as i64..=(high / step + slack).floor() as i64;
        let values = multiples.map(|multiple| multiple as f64 * step);
        let ticks = values.map(|value| (value, numbers::tick(value, step, largest))).collect();
        Self { low, high, logarithmic: false, ticks }
    }

    /// A scale between powers of ten. The lower is below the range, so that the least bar has a length.
    pub fn logarithmic((low, high): (f64, f64), ticks: f32) -> Self {
        let (low, high) = ((low.log10() - 1e-6).floor(), (high.log10() - 1e-9).ceil());
        let high = high.max(low + 1.0);
        let step = round_step((high - low) / f64::from(ticks.clamp(3.0, 12.0))).max(1.0);
        let multiples: &[f64] = if high - low <= 2.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let powers = (low as i32..=high as i32).filter(|power| power % step as i32 == 0);
        let values = powers.flat_map(|power| multiples.iter().map(move |times| times * 10f64.powf(f64::from(power))));
        let values = values.filter(|value| *value > 0.0 && value.log10() <= high + 1e-9);
        let plain = low >= -4.0 && high < 15.0;
        let label = |value| if plain { numbers::brief(value) } else { numbers::scientific(value, 0) };
        Self { low, high, logarithmic: true, ticks: values.map(|value| (value, label(value))).collect() }
    }

    /// How far along the axis a value is, from 0 to 1. On a logarithmic one, zero is at the start.
    pub fn fraction(&self, value: f64) -> f32 {
        let value = if self.logarithmic { value.log10() } else { value };
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0) as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(scale: &Scale) -> Vec<&str> {
        scale.ticks.iter().map(|(_, label)| label.as_str()).collect()
    }

    #[test]
    fn ticks_are_round_and_cover_the_data() {
        assert_eq!(
            labels(&Scale::rounded((-12.0, 47.0), 4.0, false)),
            ["−20", "−10", "0", "10", "20", "30", "40", "50"]
        );
        assert_eq!(labels(&Scale::rounded((0.0, 2.0), 8.0, true)), ["0", "1", "2"]);
        assert_eq!(labels(&Scale::logarithmic((3.0, 4000.0), 8.0)), ["1", "10", "100", "1,000", "10,000"]);
    }

    #[test]
    fn any_range_has_a_few_distinct_ticks_in_order() {
        let sizes = [0.0_f64, 5e-324, 1e-200, 3e-7, 0.3, 1.0, 2024.0, 1e9, 1e15, 7e22, 1e300];
        for start in sizes.into_iter().flat_map(|size| [size, -size]) {
            for (span, whole) in sizes.into_iter().flat_map(|span| [(span, false), (span.ceil(), true)]) {
                let start = if whole { start.ceil() } else { start };
                let scale = Scale::rounded((start, start + span), 8.0, whole);
                let case = format!("{start:e} + {span:e}: {:?}", scale.ticks);
                assert!((2..=16).contains(&scale.ticks.len()), "{case}");
                assert!(scale.ticks.windows(2).all(|pair| pair[0].1 != pair[1].1), "{case}");
                assert!(scale.ticks.is_sorted_by(|a, b| scale.fraction(a.0) < scale.fraction(b.0)), "{case}");
            }
        }
    }
}
