//! Reads one number as people write it: `1_000`, `1,234,567.5`, `.5`, `1e-3`, `0xff`.

use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::Result;
use super::number::{Number, too_large};
use super::power::power;

/// Checked first, so that no time goes into converting a number that would be refused.
const MAX_DIGITS: usize = 50_000;

/// Reads the number that `text` starts with, and returns the bytes that it took.
/// Among a function's arguments a comma ends the number.
pub fn read(text: &str, in_arguments: bool) -> Result<(Number, usize)> {
    if let Some(prefixed) = read_prefixed(text) {
        return prefixed;
    }
    let mut digits = String::new();
    let mut rest = take_digits(text, 10, &mut digits);
    rest = take_groups(text, rest, in_arguments, &mut digits)?;
    let whole_digits = digits.len();
    if let Some(fraction) = rest.strip_prefix('.') {
        rest = take_digits(fraction, 10, &mut digits);
    }
    if rest.starts_with('.') || (!in_arguments && comma_group(rest).is_some()) {
        return Err(format!(
            "`{}` is not a number that can be read safely. Use one point for decimals and no other separators, \
             as in 1234567.5.",
            spelling(text)
        ));
    }
    let mut exponent = -IBig::from(digits.len() - whole_digits);
    if let Some((written, after)) = read_exponent(rest)? {
        (exponent, rest) = (exponent + written, after);
    }
    Ok((scale(to_integer(&digits, 10)?, exponent)?, text.len() - rest.len()))
}

fn scale(digits: UBig, exponent: IBig) -> Result<Number> {
    if exponent.is_zero() || digits.is_zero() {
        return Number::whole(digits);
    }
    // Ordinary decimals need no general power.
    if let Ok(places) = u8::try_from(-&exponent) {
        return Number::new(RBig::from_parts(digits.into(), UBig::from(10u8).pow(places.into())), None);
    }
    Number::whole(digits)?.mul(&power(&10.into(), &Number::whole(exponent)?)?)
}

fn read_prefixed(text: &str) -> Option<Result<(Number, usize)>> {
    let radix = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'o' | b'O', ..] => 8,
        [b'0', b'b' | b'B', ..] => 2,
        _ => return None,
    };
    let mut digits = String::new();
    let length = text.len() - take_digits(&text[2..], radix, &mut digits).len();
    (!digits.is_empty()).then(|| Ok((Number::whole(to_integer(&digits, radix)?)?, length)))
}

fn read_exponent(text: &str) -> Result<Option<(IBig, &str)>> {
    let Some(signed) = text.strip_prefix(['e', 'E']) else { return Ok(None) };
    let mut digits = String::new();
    let rest = take_digits(signed.strip_prefix(['+', '-', '−']).unwrap_or(signed), 10, &mut digits);
    if digits.is_empty() {
        return Ok(None);
    }
    let size = IBig::from(to_integer(&digits, 10)?);
    Ok(Some((if signed.starts_with(['-', '−']) { -size } else { size }, rest)))
}

fn to_integer(digits: &str, radix: u32) -> Result<UBig> {
    if digits.len() > MAX_DIGITS {
        return Err(too_large());
    }
    Ok(UBig::from_str_radix(digits, radix).expect("only digits were taken"))
}

/// Takes digits, and the underscores between them.
fn take_digits<'a>(text: &'a str, radix: u32, digits: &mut String) -> &'a str {
    let bytes = text.as_bytes();
    let is_digit = |at: usize| bytes.get(at).is_some_and(|byte| char::from(*byte).is_digit(radix));
    let mut at = 0;
    while is_digit(at) || (at > 0 && bytes.get(at) == Some(&b'_') && is_digit(at + 1)) {
        if is_digit(at) {
            digits.push(bytes[at].into());
        }
        at += 1;
    }
    &text[at..]
}

fn leading_digits(text: &str) -> &str {
    &text[..text.bytes().take_while(u8::is_ascii_digit).count()]
}

fn comma_group(text: &str) -> Option<&str> {
    text.strip_prefix(',').map(leading_digits).filter(|group| !group.is_empty())
}

/// Takes the groups of thousands after the first, where they can mean nothing else.
fn take_groups<'a>(text: &str, mut rest: &'a str, in_arguments: bool, digits: &mut String) -> Result<&'a str> {
    let can_lead = (1..=3).contains(&digits.len()) && !digits.starts_with('0');
    // Apostrophes and the spaces that word processors put inside numbers.
    let separators = ['\'', '’', '\u{a0}', '\u{2009}', '\u{202f}'];
    while let Some(group) = rest.strip_prefix(separators).filter(|after| can_lead && leading_digits(after).len() == 3) {
        digits.push_str(&group[..3]);
        rest = &group[3..];
    }
    let Some(second) = comma_group(rest) else { return Ok(rest) };
    let first = digits.clone();
    if in_arguments {
        if can_lead && second.len() == 3 && second.starts_with('0') {
            return Err(format!(
                "`{first},{second}` is ambiguous: inside a function a comma separates arguments, but this looks like \
                 thousands. Write {first}{second}, or put a space after the comma."
            ));
        }
        return Ok(rest);
    }
    let mut groups = 0;
    while let Some(group) = comma_group(rest).filter(|group| can_lead && group.len() == 3) {
        digits.push_str(group);
        rest = &rest[4..];
        groups += 1;
    }
    match (groups, comma_group(rest)) {
        (2.., None) => Ok(rest),
        (1, None) if rest.starts_with('.') => Ok(rest),
        (1, None) => Err(format!(
            "`{first},{second}` is ambiguous: the comma could separate thousands or mark decimals. Write \
             {first}{second} or {first}.{second}."
        )),
        _ => Err(format!(
            "`{}` is ambiguous: its comma could mark decimals, thousands or a list. Use a point for decimals and \
             no commas, as in 1234.5.",
            spelling(text)
        )),
    }
}

fn spelling(text: &str) -> String {
    text.chars().take_while(|letter| matches!(letter, '0'..='9' | '.' | ',')).take(40).collect()
}
