//! Numbers as people read them.

const SUFFIXES: [(f64, &str); 4] = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")];

/// The power of ten of a number's first digit.
pub fn exponent(number: f64) -> i32 {
    // Nudged, since the logarithm of 0.001 may come out just below -3.
    (number.abs().log10() + 1e-9).floor() as i32
}

/// One of a run of ticks `step` apart, of which the greatest in size is `largest`. All share a notation.
pub fn tick(value: f64, step: f64, largest: f64) -> String {
    if value == 0.0 {
        return "0".into();
    }
    if !(1e-4..1e15).contains(&largest) {
        return scientific(value, exponent(value) - exponent(step));
    }
    let shortens = |(unit, _): &&(f64, &str)| largest >= unit.max(1e5) && step >= unit / 100.0;
    let (unit, suffix) = SUFFIXES.iter().find(shortens).unwrap_or(&(1.0, ""));
    // Four digits go without a comma, since they may be years.
    fixed(value / unit, -exponent(step / unit), largest >= 1e4) + suffix
}

/// A value by itself, in about four digits.
pub fn brief(value: f64) -> String {
    let size = value.abs();
    if size == 0.0 {
        return "0".into();
    }
    if !(1e-4..1e15).contains(&size) {
        return scientific(value, 2);
    }
    let (unit, suffix) = SUFFIXES.iter().find(|(unit, _)| size >= unit.max(1e6)).unwrap_or(&(1.0, ""));
    without_trailing_zeros(&fixed(value / unit, 3 - exponent(value / unit), true)).to_owned() + suffix
}

fn fixed(value: f64, decimals: i32, commas: bool) -> String {
    let mut text = format!("{:.*}", decimals.max(0) as usize, value.abs());
    let mut end = text.find('.').unwrap_or(text.len());
    while commas && end > 3 {
        end -= 3;
        text.insert(end, ',');
    }
    if value < 0.0 { format!("−{text}") } else { text }
}

pub fn scientific(value: f64, decimals: i32) -> String {
    let text = format!("{value:.*e}", decimals.max(0) as usize);
    let (digits, power) = text.split_once('e').expect("the format has an exponent");
    format!("{}e{power}", without_trailing_zeros(digits)).replace('-', "−")
}

fn without_trailing_zeros(digits: &str) -> &str {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_have_just_the_digits_that_tell_them_apart() {
        assert_eq!(tick(0.1 + 0.2, 0.1, 0.5), "0.3");
        assert_eq!(tick(2020.0, 5.0, 2025.0), "2020");
        assert_eq!(tick(-20_000.0, 10_000.0, 50_000.0), "−20,000");
        assert_eq!(tick(1_500_000.0, 500_000.0, 2e6), "1.5M");
        assert_eq!(tick(1_000_002.0, 2.0, 1_000_010.0), "1,000,002");
        assert_eq!(tick(2.5e-9, 5e-10, 3e-9), "2.5e−9");
    }

    #[test]
    fn values_are_brief() {
        let briefly = [7.0, 0.125, 1234.56, 250_000.0, 12_345_678.0, -3e20].map(brief);
        assert_eq!(briefly, ["7", "0.125", "1,235", "250,000", "12.35M", "−3e20"]);
    }
}
