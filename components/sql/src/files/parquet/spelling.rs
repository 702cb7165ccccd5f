//! Parquet's dates, times and decimals as text. Dates and times are spelt as SQLite's functions take them.

use jiff::civil::{self, DateTime};
use jiff::{SignedDuration, fmt::temporal::DateTimePrinter};
use num_bigint::BigInt;

pub const MILLISECOND: i128 = 1_000_000;
pub const MICROSECOND: i128 = 1_000;
pub const DAY: i128 = 86_400_000 * MILLISECOND;

const PRINTER: DateTimePrinter = DateTimePrinter::new().separator(b' ');

/// What a count of nanoseconds since 1970 stands for.
#[derive(Clone, Copy)]
pub enum Moment {
    Date,
    Time,
    Local,
    Utc,
}

impl Moment {
    /// A moment beyond the years ±9999 is written as PostgreSQL and DuckDB mean it: as an infinity.
    pub fn write(self, nanoseconds: i128, text: &mut String) {
        const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);
        let since = SignedDuration::try_from_nanos_i128(nanoseconds);
        let Some(moment) = since.and_then(|since| EPOCH.checked_add(since).ok()) else {
            return text.push_str(if nanoseconds < 0 { "-infinity" } else { "infinity" });
        };
        let printed = match self {
            Self::Date => PRINTER.print_date(&moment.date(), &mut *text),
            Self::Time => PRINTER.print_time(&moment.time(), &mut *text),
            Self::Local | Self::Utc => PRINTER.print_datetime(&moment, &mut *text),
        };
        printed.expect("a string accepts writes");
        // With `Z`, a whole second would sort after its fractions.
        text.push_str(if matches!(self, Self::Utc) { "+00:00" } else { "" });
    }

    pub fn spelt(self, nanoseconds: i128) -> String {
        let mut text = String::new();
        self.write(nanoseconds, &mut text);
        text
    }
}

pub fn decimal(unscaled: impl ToString, scale: i32) -> String {
    let (unscaled, scale) = (unscaled.to_string(), scale.max(0) as usize);
    let (sign, digits) = unscaled.split_at(usize::from(unscaled.starts_with('-')));
    let padded = "0".repeat((scale + 1).saturating_sub(digits.len())) + digits;
    let (whole, fraction) = padded.split_at(padded.len() - scale);
    [sign, whole, if scale > 0 { "." } else { "" }, fraction].concat()
}

pub fn decimal_bytes(unscaled: &[u8], scale: i32) -> String {
    decimal(BigInt::from_signed_bytes_be(unscaled), scale)
}

/// By way of its digits, so that 0.1 does not become 0.10000000149.
pub fn widen(real: f32) -> f64 {
    format!("{real:e}").parse().unwrap_or(real.into())
}

pub fn uuid(bytes: &[u8], text: &mut String) {
    for (at, byte) in bytes.iter().enumerate() {
        text.extend(matches!(at, 4 | 6 | 8 | 10).then_some('-'));
        text.extend([byte >> 4, byte & 15].into_iter().filter_map(|digit| char::from_digit(digit.into(), 16)));
    }
}
