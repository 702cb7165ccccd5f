//! Finds and reads the time of day and the offset in a moment.

use super::words::Word::{self, Digits, Letters, Mark};
use super::words::value;

pub const NANOSECONDS: i64 = 1_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Time {
    /// Since midnight.
    pub nanoseconds: i64,
    /// Seconds ahead of UTC.
    pub offset: Option<i64>,
}

/// The abbreviations that `date` prints and that have one meaning today, with their hours ahead of UTC.
#[rustfmt::skip]
const ZONES: [(&str, i64); 26] = [
    ("z", 0), ("ut", 0), ("utc", 0), ("gmt", 0), ("wet", 0), ("west", 1), ("cet", 1), ("cest", 2), ("eet", 2),
    ("eest", 3), ("msk", 3), ("hkt", 8), ("awst", 8), ("jst", 9), ("kst", 9), ("aest", 10), ("aedt", 11), ("nzst", 12),
    ("nzdt", 13), ("edt", -4), ("est", -5), ("mdt", -6), ("mst", -7), ("pdt", -7), ("akdt", -8), ("hst", -10),
];
/// Abbreviations that several zones share, or that do not say whether it is summer.
const AMBIGUOUS_ZONES: [&str; 10] = ["ast", "bst", "cdt", "cst", "ist", "pst", "ct", "et", "mt", "pt"];

const ZONE_NAMES: &str = "that time zone name is ambiguous or changes with the season; give an offset such as -05:00";

/// Removes the time from `words`, which leaves the date.
pub fn extract(words: &mut Vec<Word>) -> Result<Option<Time>, String> {
    let starts_time = |at: &usize| match words[*at..] {
        // Web servers write `03/Mar/2026:09:15:00`, and cameras `2026:03:03 09:15:00`.
        [Digits(hour), Mark(':'), ..] => hour.len() <= 2 && !is_in_camera_date(words, *at),
        [Letters("t"), Digits(_), ..] | [Digits(_), Letters("am" | "pm"), ..] | [Letters("noon"), ..] => true,
        _ => false,
    };
    let Some(start) = (0..words.len()).find(starts_time) else { return Ok(None) };
    let mut rest = &words[start..];
    let nanoseconds = time_of_day(&mut rest)?;
    // Git puts the year between the time and its offset.
    let year = match rest {
        [year @ Digits(digits), Mark('+' | '-') | Letters(_), ..] if digits.len() == 4 && start > 0 => Some(*year),
        _ => None,
    };
    rest = &rest[usize::from(year.is_some())..];
    let offset = offset(&mut rest)?;
    let end = words.len() - rest.len();
    words.splice(start..end, year);
    Ok(Some(Time { nanoseconds, offset }))
}

fn is_in_camera_date(words: &[Word], at: usize) -> bool {
    at == 2 && matches!(words, [Digits(year), Mark(':'), ..] if year.len() == 4)
}

/// Seconds or milliseconds since 1970, such as `@1772525700` or Git's `1772525700 +0100`.
pub fn unix_time(words: &[Word]) -> Result<Option<Time>, String> {
    let (digits, unit, rest) = match words {
        [Mark('@'), Digits(digits), rest @ ..] if digits.len() <= 10 => (digits, NANOSECONDS, rest),
        // Ten digits that start with 20 could be a date and an hour.
        [Digits(digits), rest @ ..] if digits.len() == 10 && digits.starts_with('1') => (digits, NANOSECONDS, rest),
        [Digits(digits), rest @ ..] if digits.len() == 13 => (digits, NANOSECONDS / 1000, rest),
        _ => return Ok(None),
    };
    let (fraction, mut rest) = match rest {
        [Mark('.'), Digits(digits), rest @ ..] if unit == NANOSECONDS => (value(&format!("{digits:0<9.9}")), rest),
        _ => (0, rest),
    };
    let offset = offset(&mut rest)?.or(Some(0));
    let nanoseconds = digits.parse().ok().and_then(|count: i64| count.checked_mul(unit)?.checked_add(fraction));
    Ok(nanoseconds.filter(|_| rest.is_empty()).map(|nanoseconds| Time { nanoseconds, offset }))
}

fn time_of_day(words: &mut &[Word]) -> Result<i64, String> {
    let unreadable = || "write the time as 14:30, 14:30:05 or 2:30 pm".to_owned();
    let (hour, minute, second, rest) = match words.strip_prefix(&[Letters("t")]).unwrap_or(words) {
        [Letters("noon"), rest @ ..] => ("12", "00", None, rest),
        [Digits(hour), Mark(':'), Digits(minute), Mark(':'), Digits(second), rest @ ..] => {
            (*hour, *minute, Some(*second), rest)
        }
        [Digits(hour), Mark(':'), Digits(minute), rest @ ..] => (*hour, *minute, None, rest),
        [Digits(packed), rest @ ..] => match packed.len() {
            1 | 2 => (*packed, "00", None, rest),
            4 => (&packed[..2], &packed[2..], None, rest),
            6 => (&packed[..2], &packed[2..4], Some(&packed[4..]), rest),
            _ => return Err(unreadable()),
        },
        _ => return Err(unreadable()),
    };
    let (fraction, rest) = match rest {
        [Mark('.'), Digits(digits), rest @ ..] if second.is_some() => (value(&format!("{digits:0<9.9}")), rest),
        [Mark('.' | ':'), ..] => return Err(unreadable()),
        _ => (0, rest),
    };
    let (hour, rest) = match (value(hour), rest) {
        (hour @ 1..=12, [Letters("am"), rest @ ..]) => (hour % 12, rest),
        (hour @ 1..=12, [Letters("pm"), rest @ ..]) => (hour % 12 + 12, rest),
        (_, [Letters("am" | "pm"), ..]) => return Err("with am or pm the hour is from 1 to 12".into()),
        other => other,
    };
    let (minute, second) = (value(minute), second.map_or(0, value));
    // 24:00 is the end of the day.
    if (hour > 23 && (hour, minute, second, fraction) != (24, 0, 0, 0)) || minute > 59 || second > 59 {
        return Err("the time must be from 00:00:00 to 24:00:00".into());
    }
    *words = rest;
    Ok((hour * 3600 + minute * 60 + second) * NANOSECONDS + fraction)
}

fn offset(words: &mut &[Word]) -> Result<Option<i64>, String> {
    let mut offset = None;
    let zone = |name: &str| ZONES.iter().find(|zone| zone.0 == name).map(|zone| zone.1 * 3600);
    if let [Letters(name), rest @ ..] = *words
        && let Some(ahead) = zone(name)
    {
        // In `EST-5` or `CET+1`, the sign means one thing to POSIX and the opposite to most people.
        if ahead != 0 && matches!(rest, [Mark('+' | '-'), ..]) {
            return Err(ZONE_NAMES.into());
        }
        (offset, *words) = (Some(ahead), rest);
    }
    if let [Mark(sign @ ('+' | '-')), Digits(digits), rest @ ..] = *words {
        let (hours, minutes, rest) = match (digits.len(), rest) {
            (1 | 2, [Mark(':'), Digits(minutes), rest @ ..]) => (value(digits), value(minutes), rest),
            (4, _) => (value(&digits[..2]), value(&digits[2..]), rest),
            _ => (value(digits), 0, rest),
        };
        if hours > 23 || minutes > 59 {
            return Err("an offset is from -23:59 to +23:59".into());
        }
        (offset, *words) = (Some((hours * 3600 + minutes * 60) * if *sign == '-' { -1 } else { 1 }), rest);
    }
    match *words {
        // `[Europe/Paris]` and `(Central European Time)` add nothing to an offset.
        [Mark('['), .., Mark(']')] | [Mark('('), .., Mark(')')] if offset.is_some() => *words = &[],
        // Go prints the zone's abbreviation after its offset.
        [Letters(name)] if offset.is_some() && (zone(name).is_some() || AMBIGUOUS_ZONES.contains(name)) => *words = &[],
        [Letters(name), ..] if AMBIGUOUS_ZONES.contains(name) => return Err(ZONE_NAMES.into()),
        [Letters(_)] | [Letters(_), Mark('/'), ..] | [Mark('['), ..] => return Err(ZONE_NAMES.into()),
        _ => {}
    }
    Ok(offset)
}
