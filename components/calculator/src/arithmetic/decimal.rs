//! Writes a number as an [`Answer`].

use dashu_int::UBig;
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_ratio::RBig;
use toolcrib_sdk::serde_json;

use super::number::Number;
use super::{Answer, Result};

/// Significant digits of a rounded result: about twice what a double holds, and still readable.
const SHOWN_DIGITS: isize = 30;
/// The places that a long fraction keeps after all of its whole digits.
const FEWEST_PLACES: isize = 10;
/// A result with fewer good bits than this (six digits) would mislead, so it is refused.
const FEWEST_GOOD_BITS: isize = 20;
/// A fraction longer than about 200 digits helps nobody.
const MAX_FRACTION_BITS: usize = 664;
/// Any whole number with this many significant digits survives a double.
const DOUBLE_DIGITS: usize = 15;

pub fn answer(number: &Number) -> Result<Answer> {
    let value = number.value();
    let places = if number.is_exact() { terminating_places(value.denominator()) } else { None };
    let digits = match (places, number.noise()) {
        (Some(places), _) => with_point(scaled_digits(value, places as isize), places),
        (None, None) => {
            let whole_digits = value.trunc().unsigned_abs().to_string().len() as isize;
            significant(number, SHOWN_DIGITS.max(whole_digits + FEWEST_PLACES))
        }
        (None, Some(noise)) => trusted_digits(number, noise)?,
    };
    let exact = places.is_some();
    let repeats = !exact && number.is_exact() && number.size() <= MAX_FRACTION_BITS;
    Ok(Answer {
        value: json_number(number, &digits),
        result: if number.is_negative() { format!("-{digits}") } else { digits },
        exact,
        fraction: repeats.then(|| format!("{}/{}", value.numerator(), value.denominator())),
        note: number.noise().filter(|_| number.is_zero()).map(|noise| format!("Zero to {} places.", -noise * 3 / 10)),
    })
}

/// How many decimal places a fraction with this denominator has, if they end.
fn terminating_places(denominator: &UBig) -> Option<usize> {
    let twos = denominator.trailing_zeros()?;
    let odd = denominator >> twos;
    // Only one power of five has this many bits.
    let fives = ((odd.bit_len() - 1) as f64 / (std::f64::consts::LOG2_10 - 1.0)).ceil() as usize;
    (UBig::from(5u8).pow(fives) == odd).then_some(twos.max(fives))
}

/// The digits of the absolute value times ten to the power `places`, rounded.
fn scaled_digits(value: &RBig, places: isize) -> String {
    let (mut above, mut below) = (value.numerator().unsigned_abs(), value.denominator().clone());
    *(if places < 0 { &mut below } else { &mut above }) *= UBig::from(10u8).pow(places.unsigned_abs());
    ((above + (&below >> 1)) / below).to_string()
}

fn with_point(digits: String, places: usize) -> String {
    if places == 0 {
        return digits;
    }
    let padded = "0".repeat((places + 1).saturating_sub(digits.len())) + &digits;
    let (whole, fraction) = padded.split_at(padded.len() - places);
    match fraction.trim_end_matches('0') {
        "" => whole.into(),
        fraction => format!("{whole}.{fraction}"),
    }
}

/// The power of ten of the first digit, or one less.
fn decimal_exponent(number: &Number) -> isize {
    ((number.magnitude() - 1) as f64 * std::f64::consts::LOG10_2).floor() as isize
}

fn trusted_digits(number: &Number, noise: isize) -> Result<String> {
    let good_bits = if number.is_zero() { -noise } else { number.magnitude() - noise };
    if good_bits < FEWEST_GOOD_BITS {
        return Err("The answer depends on more than the 86 digits that are kept of irrational numbers and very long \
                    fractions. Rearrange the expression so that huge values do not cancel."
            .into());
    }
    Ok(if number.is_zero() { "0".into() } else { significant(number, SHOWN_DIGITS.min(good_bits * 3 / 10)) })
}

/// Rounds to `count` digits, in scientific notation where plain digits would need padding.
fn significant(number: &Number, count: isize) -> String {
    let value = number.value();
    let mut places = count - 1 - decimal_exponent(number);
    let mut digits = scaled_digits(value, places);
    while digits.len() as isize > count {
        places -= 1;
        digits = scaled_digits(value, places);
    }
    let exponent = digits.len() as isize - 1 - places;
    if places >= 0 && exponent >= -7 {
        return with_point(digits, places as usize);
    }
    let after_first = digits.len() - 1;
    format!("{}e{exponent}", with_point(digits, after_first))
}

fn json_number(number: &Number, digits: &str) -> Option<serde_json::Number> {
    let converted = number.value().to_f64();
    let double = *converted.value_ref();
    let survives = converted.error_ref().is_none() || digits.trim_end_matches('0').len() <= DOUBLE_DIGITS;
    let underflows = !number.is_zero() && !double.is_normal();
    if underflows || (number.is_exact() && number.value().is_int() && !survives) {
        return None;
    }
    // Written as `81` and not `81.0`.
    let small_whole = double == double.trunc() && double.abs() <= (1u64 << f64::MANTISSA_DIGITS) as f64;
    if small_whole { Some((double as i64).into()) } else { serde_json::Number::from_f64(double) }
}
