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

/// Removes the time from `words`, which leaves the date.
pub fn extract(words: &mut Vec<Word>) -> Result<Option<Time>, String> {
    let starts_time = |at: &usize| {
        matches!(
            words[*at..],
            [Letters("t"), Digits(_), ..] | [Digits(_), Mark(':') | Letters("am" | "pm"), ..] | [Letters("noon"), ..]
        )
    };
    let Some(start) = (0..words.len()).find(starts_time) else { return Ok(None) };
    let mut rest = &words[start..];
    let nanoseconds = time_of_day(&mut rest)?;
    let offset = offset(&mut rest)?;
    let end = words.len() - rest.len();
    words.drain(start..end);
    Ok(Some(Time { nanoseconds, offset }))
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
    if let [Letters("z" | "utc" | "gmt" | "ut"), rest @ ..] = *words {
        (offset, *words) = (Some(0), rest);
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
        [Letters(_)] | [Letters(_), Mark('/'), ..] | [Mark('['), ..] => {
            return Err("time zone names are ambiguous or change with the season; give an offset such as -05:00".into());
        }
        _ => {}
    }
    Ok(offset)
}
