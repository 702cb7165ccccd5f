//! Dates from written numbers, with errors that say what the calendar allows.

use jiff::civil::Date;

pub const MONTHS: &str = "January February March April May June July August September October November December";
pub const WEEKDAYS: &str = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday";
pub const YEAR_RANGE: &str = "the year must be from 1 to 9999";

pub fn date(year: i64, month: i64, day: i64) -> Result<Date, String> {
    if !(1..=9999).contains(&year) {
        return Err(YEAR_RANGE.into());
    }
    let new = |day: i64| Date::new(year as i16, month.try_into().ok()?, day.try_into().ok()?).ok();
    let first = new(1).ok_or_else(|| format!("there is no month {month}"))?;
    new(day).ok_or_else(|| format!("{} {year} has days 1 to {}", month_name(first), first.days_in_month()))
}

pub fn month_name(date: Date) -> &'static str {
    MONTHS.split(' ').nth(date.month() as usize - 1).unwrap_or_default()
}

pub fn weekday_name(date: Date) -> &'static str {
    WEEKDAYS.split(' ').nth(date.weekday().to_monday_zero_offset() as usize).unwrap_or_default()
}

/// How many of `days` days from `first` on fall on Monday to Friday.
pub fn weekdays(first: Date, days: i64) -> i64 {
    let from_monday = |days: i64| days / 7 * 5 + (days % 7).min(5);
    let skipped = i64::from(first.weekday().to_monday_zero_offset());
    from_monday(skipped + days) - from_monday(skipped)
}
