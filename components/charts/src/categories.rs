//! An axis of labels, and how to fit them along it.

use crate::canvas::Type;
use crate::font;

pub const LINE_HEIGHT: f32 = 18.0;
const SIZE: f32 = Type::LABEL.size;
/// The least space between level labels that stand side by side.
const GAP: f32 = 10.0;
/// A label up to this wide, such as a month and year, is easy to read at a slant.
const SHORT: f32 = 80.0;

pub struct Categories {
    labels: Vec<String>,
    /// Where each label lies, from 0 to 1.
    pub places: Vec<f32>,
}

/// The labels that are shown: the place and the lines of each.
pub struct Fitted {
    pub labels: Vec<(f32, Vec<String>)>,
    pub slanted: bool,
    /// The room that they need, away from the axis.
    pub depth: f32,
}

impl Categories {
    /// Labels in the middle of equal slots.
    pub fn even(labels: Vec<String>) -> Self {
        let places = (0..labels.len()).map(|index| (index as f32 + 0.5) / labels.len() as f32).collect();
        Self { labels, places }
    }

    /// Rising dates or numbers lie at their true distances; other labels are even.
    pub fn to_scale(labels: Vec<String>) -> Self {
        let read =
            |reader: fn(&str) -> Option<f64>| labels.iter().map(|label| reader(label)).collect::<Option<Vec<_>>>();
        match read(days).or_else(|| read(number)) {
            Some(values) if values.len() > 2 && values.is_sorted_by(|a, b| a < b) => {
                let margin = (0.5 / values.len() as f64).clamp(0.01, 0.06);
                let (first, span) = (values[0], values[values.len() - 1] - values[0]);
                let place = |value: &f64| (margin + (value - first) / span * (1.0 - 2.0 * margin)) as f32;
                Self { places: values.iter().map(place).collect(), labels }
            }
            _ => Self::even(labels),
        }
    }

    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// Whether the labels are a sequence, such as dates, in which a reader can fill in those left out.
    pub fn is_sequence(&self) -> bool {
        let numbers: Option<Vec<f64>> = self.labels.iter().map(|label| days(label).or_else(|| number(label))).collect();
        match numbers {
            Some(numbers) => numbers.is_sorted() || numbers.iter().rev().is_sorted(),
            // Times of day, weeks, quarters.
            None => self.labels.is_sorted() && self.labels.iter().all(|label| label.starts_with(char::is_numeric)),
        }
    }

    /// Whether the labels read better beside an axis than under one of this length.
    pub fn read_better_sideways(&self, length: f32) -> bool {
        let slant_well = self.widest() < SHORT && length / self.len() as f32 > 1.5 * SIZE;
        !self.is_sequence() && !slant_well && self.all_level(length).is_none()
    }

    /// Every label, level and wrapped, if they all fit under an axis of this length.
    fn all_level(&self, length: f32) -> Option<Fitted> {
        let room = self.places.windows(2).map(|pair| pair[1] - pair[0]).fold(1.0, f32::min) * length - GAP;
        let mut labels = Vec::new();
        for (place, label) in self.places.iter().zip(&self.labels) {
            let lines = font::wrap(label, SIZE, room, 2);
            if room <= 0.0 || lines.iter().any(|line| font::width(line, SIZE) > room) {
                return None;
            }
            labels.push((*place, lines));
        }
        let lines = labels.iter().map(|(_, lines)| lines.len()).max().unwrap_or(1);
        Some(Fitted { labels, slanted: false, depth: lines as f32 * LINE_HEIGHT })
    }

    /// The labels under an axis: all level if they fit, else some of a sequence, else slanted.
    pub fn below(&self, length: f32, max_depth: f32) -> Fitted {
        if let Some(fitted) = self.all_level(length) {
            return fitted;
        }
        if self.is_sequence() {
            let room = self.widest().min(length / 3.0);
            let labels = self.spaced((room + 2.5 * GAP) / length, room);
            return Fitted { labels, slanted: false, depth: LINE_HEIGHT };
        }
        let slope = std::f32::consts::FRAC_1_SQRT_2;
        let room = self.widest().min((max_depth - SIZE) / slope);
        Fitted { labels: self.spaced(SIZE / slope / length, room), slanted: true, depth: room * slope + SIZE }
    }

    /// The labels beside an axis, on two lines each where there is room.
    pub fn beside(&self, length: f32, max_depth: f32) -> Fitted {
        let depth = self.widest().min(max_depth);
        let mut labels = self.spaced((SIZE + 1.0) / length, depth);
        if length / self.len() as f32 > 2.0 * LINE_HEIGHT + 4.0 {
            for ((_, lines), label) in labels.iter_mut().zip(&self.labels) {
                *lines = font::wrap(label, SIZE, depth, 2).iter().map(|line| font::elide(line, SIZE, depth)).collect();
            }
        }
        Fitted { labels, slanted: false, depth }
    }

    /// Judged by a sample when there are thousands; `spaced` shortens any that turn out wider.
    fn widest(&self) -> f32 {
        let sample = self.labels.iter().rev().step_by(self.len() / 1000 + 1);
        sample.map(|label| font::width(label, SIZE)).fold(0.0, f32::max) + 0.5
    }

    /// As many labels as can be `distance` apart, each cut to `room`.
    fn spaced(&self, distance: f32, room: f32) -> Vec<(f32, Vec<String>)> {
        let mut shown: Vec<(f32, Vec<String>)> = Vec::new();
        for (place, label) in self.places.iter().zip(&self.labels) {
            if shown.last().is_none_or(|(last, _)| place - last >= distance) {
                shown.push((*place, vec![font::elide(label, SIZE, room)]));
            }
        }
        shown
    }
}

fn number(label: &str) -> Option<f64> {
    label.parse().ok().filter(|number: &f64| number.abs() < 1e300)
}

/// A count of days for `2024-03`, `2024-03-09` or `2024-03-09T14:30:00`. A zone is ignored.
fn days(label: &str) -> Option<f64> {
    let field = |at: usize, digits: usize| label.get(at..at + digits)?.parse::<u32>().ok();
    let month = field(5, 2).filter(|month| (1..=12).contains(month) && label.get(4..5) == Some("-"))?;
    let day = if label.len() == 7 { 1 } else { field(8, 2)? };
    // Counting from March puts the leap day last.
    let (year, month) = if month > 2 { (field(0, 4)?, month - 3) } else { (field(0, 4)?.checked_sub(1)?, month + 9) };
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day;
    let seconds = [(11, 3600), (14, 60), (17, 1)].map(|(at, unit)| field(at, 2).unwrap_or(0) * unit);
    Some(f64::from(days) + f64::from(seconds.iter().sum::<u32>()) / 86_400.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(labels: &[&str]) -> Vec<String> {
        labels.iter().map(ToString::to_string).collect()
    }

    #[test]
    fn dates_lie_at_their_true_distances() {
        let places = Categories::to_scale(texts(&["2024-02-27", "2024-02-28", "2024-03-02T12:00"])).places;
        assert!(((places[2] - places[1]) / (places[1] - places[0]) - 3.5).abs() < 1e-3, "{places:?}");
    }

    #[test]
    fn names_and_unordered_numbers_are_even() {
        for labels in [["Jan", "Feb", "Dec", "é"], ["9", "1", "5", "70"]] {
            assert_eq!(Categories::to_scale(texts(&labels)).places, [0.125, 0.375, 0.625, 0.875]);
        }
    }

    #[test]
    fn codes_are_not_a_sequence() {
        let is_sequence = |labels: &[&str]| Categories::even(texts(labels)).is_sequence();
        assert!(is_sequence(&["9", "10", "11"]) && is_sequence(&["09:00", "10:00"]));
        assert!(!is_sequence(&["SKU-1041", "SKU-1042"]) && !is_sequence(&["80331", "10115", "20095"]));
    }

    #[test]
    fn crowded_names_slant_but_crowded_dates_thin_out() {
        let fit = |name: fn(usize) -> String| Categories::even((1..=28).map(name).collect()).below(900.0, 150.0);
        let (names, dates) = (fit(|day| format!("Branch office {day}")), fit(|day| format!("2025-02-{day:02}")));
        assert_eq!((names.slanted, names.labels.len()), (true, 28));
        assert_eq!((dates.slanted, dates.labels.len()), (false, 7));
    }
}
