//! Numbers in text. A spelling is a number only if no digit or leading zero is lost.

use toolcrib_extract::data::{Node, json};

/// Any decimal this short survives a double.
const SAFE_DIGITS: usize = 15;
const POWERS_OF_TEN: [f64; SAFE_DIGITS + 1] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i64),
    Real(f64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DecimalMark {
    Point,
    Comma,
}

impl Number {
    pub fn as_integer(self) -> Option<i64> {
        if let Self::Integer(integer) = self { Some(integer) } else { None }
    }

    /// Nothing for an integer that a double would round.
    pub fn as_real(self) -> Option<f64> {
        match self {
            Self::Integer(integer) => (integer.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS).then_some(integer as f64),
            Self::Real(real) => Some(real),
        }
    }
}

/// A number as programs write it: `-12`, `0.5`, `.5`, `1e-3`, `inf`.
pub fn plain(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix('-').unwrap_or(text).as_bytes();
    if unsigned.len() > SAFE_DIGITS {
        return uncommon(text);
    }
    let (mut digits, mut point) = (0, None);
    for (at, byte) in unsigned.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + i64::from(byte - b'0'),
            b'.' if point.is_none() => point = Some(at),
            _ => return uncommon(text),
        }
    }
    let digits = if unsigned.len() < text.len() { -digits } else { digits };
    match (unsigned, point) {
        ([] | [b'0', b'0'..=b'9', ..] | [.., b'.'], _) => None,
        (_, None) => Some(Number::Integer(digits)),
        // Both operands are exact, so the quotient is the nearest double.
        (_, Some(at)) => Some(Number::Real(digits as f64 / POWERS_OF_TEN[unsigned.len() - at - 1])),
    }
}

fn uncommon(text: &str) -> Option<Number> {
    if !json::is_number(text) {
        let is_infinite = matches!(text.strip_prefix('-').unwrap_or(text), "inf" | "Inf" | "Infinity");
        return is_infinite.then(|| text.parse().ok().map(Number::Real)).flatten();
    }
    if !text.contains(['.', 'e', 'E']) {
        return text.parse().ok().map(Number::Integer);
    }
    let real: f64 = text.parse().ok()?;
    // numpy's `savetxt` prints a double with 19 digits.
    let is_from_numpy = || text.split_once('e').is_some_and(|(digits, _)| format!("{real:.18e}").starts_with(digits));
    let is_exact = Node::Number(text.into()).inexact_number().is_none() || (real.is_normal() && is_from_numpy());
    is_exact.then_some(Number::Real(real))
}

pub fn currency(text: &str) -> Option<char> {
    text.chars().find(|letter| CURRENCIES.contains(letter))
}

/// A number as a spreadsheet shows it: `1,234.50`, `1.234,50 €`, `($7)`, `−7`, `7.00-`.
pub fn formatted(text: &str, mark: DecimalMark) -> Option<Number> {
    if mark == DecimalMark::Point
        && let Some(number) = plain(text)
    {
        return Some(number);
    }
    let is_padding = |letter: char| letter.is_whitespace() || CURRENCIES.contains(&letter);
    let text = text.trim_matches(is_padding);
    let in_brackets = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let negated = in_brackets.or(text.strip_prefix(['-', '−'])).or(text.strip_suffix('-'));
    let (point, separator) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    // Without a fraction, a plus sign is likelier to begin a phone number.
    let signed = negated.or(text.strip_prefix('+').filter(|rest| rest.contains(point)));
    let unsigned = signed.unwrap_or(text).trim_matches(is_padding);
    let (whole, fraction) = unsigned.split_at(unsigned.find(point).unwrap_or(unsigned.len()));

    // So are digits in groups with ordinary spaces.
    let is_separator =
        |letter| letter == separator || "'’\u{a0}\u{202f}".contains(letter) || (letter == ' ' && !fraction.is_empty());
    let mut groups = whole.split(is_separator);
    let first = groups.next()?;
    let mut spelling = String::from(if negated.is_some() { "-" } else { "" }) + first;
    for group in groups {
        if group.len() != 3 || !(1..=3).contains(&first.len()) {
            return None;
        }
        spelling += group;
    }
    spelling.extend(fraction.chars().enumerate().map(|(at, letter)| if at == 0 { '.' } else { letter }));
    plain(&spelling)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_code_or_a_number_with_too_many_digits_is_no_number() {
        for text in ["007", "-01.5", "+4420", "1.", ".", "-", "", "1_000", "9223372036854775808", "1234567890123456.78"]
        {
            assert_eq!(plain(text), None, "{text}");
        }
        for text in ["555 123 456", "0,123", "1,23", "1234,567", "1.2.3", "(-1)", "$"] {
            assert_eq!(formatted(text, DecimalMark::Point), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn a_decimal_is_the_double_that_the_standard_library_reads(text in r"-?(0|[1-9][0-9]{0,7})\.[0-9]{1,7}") {
            let expected = Some(Number::Real(text.parse().unwrap()));
            prop_assert_eq!(plain(&text), expected);
            prop_assert_eq!(formatted(&text.replace('.', ","), DecimalMark::Comma), expected);
        }

        #[test]
        fn a_printed_double_reads_back(real in prop::num::f64::NORMAL) {
            for text in [format!("{real:?}"), format!("{real:.16e}"), format!("{real:.18e}")] {
                prop_assert_eq!(plain(&text), Some(Number::Real(real)));
            }
        }
    }
}
