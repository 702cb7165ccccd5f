//! The time between two moments.

mod calendar;
mod clock;
mod day;
#[cfg(test)]
mod tests;
mod words;

use jiff::civil::Date;
use jiff::{SignedDuration, ToSpan};
use toolcrib_sdk::data;

use clock::{NANOSECONDS, Time};

const DAY_SECONDS: i64 = 86_400;
const DAY: i128 = DAY_SECONDS as i128 * NANOSECONDS as i128;
const UNIX_EPOCH: Date = jiff::civil::date(1970, 1, 1);

#[data]
#[derive(Debug)]
pub struct Difference {
    /// Whole days of 24 hours. Like every count here, negative when the end is earlier.
    pub days: i64,
    /// Whole weeks.
    pub weeks: i64,
    /// How many of those days are Monday to Friday. Holidays count as weekdays.
    pub weekdays: i64,
    /// The span by the calendar, counted from the earlier date.
    pub calendar: Span,
    /// The whole span in hours, when a time was given.
    pub hours: Option<f64>,
    /// The whole span in seconds, when a time was given.
    pub seconds: Option<f64>,
    /// The span in words.
    pub summary: String,
    /// The start as it was read, in ISO 8601.
    pub start: String,
    /// The start's day of the week.
    pub start_weekday: String,
    /// The end as it was read, in ISO 8601.
    pub end: String,
    /// The end's day of the week.
    pub end_weekday: String,
}

#[data]
#[derive(Debug, PartialEq)]
pub struct Span {
    /// Whole years.
    pub years: i64,
    /// Whole months after the years. A month from 31 January ends on February's last day.
    pub months: i64,
    /// Whole days after the months.
    pub days: i64,
}

#[derive(Clone, Copy)]
struct Moment {
    date: Date,
    time: Option<Time>,
}

/// `now` is in seconds since the Unix epoch.
pub fn difference(start: &str, end: &str, now: i64) -> Result<Difference, String> {
    let read = |field, text: &str| {
        Moment::read(text, now).map_err(|reason| format!("Cannot use `{}` as `{field}`: {reason}.", text.trim()))
    };
    let (mut start, mut end) = (read("start", start)?, read("end", end)?);
    start.share_offset(end, "start")?;
    end.share_offset(start, "end")?;

    let elapsed = end.instant() - start.instant();
    let (earlier, sign) = if elapsed < 0 { (end, -1) } else { (start, 1) };
    // Counted on the earlier moment's clock, so that swapping the two only changes the signs.
    let days = (elapsed.abs() / DAY) as i64;
    let first_day = earlier.local().div_euclid(DAY) as i64;
    let date = |days| date_of(days).map_err(|reason| format!("Cannot count to the end: {reason}."));
    let (first, last) = (date(first_day)?, date(first_day + days)?);
    // jiff's `until` would not count 31 January to 28 February as a month.
    let after = |months: i64| first.saturating_add(months.months());
    let mut months = i64::from(last.year() - first.year()) * 12 + i64::from(last.month() - first.month());
    months -= i64::from(after(months) > last);
    let span = [months / 12, months % 12, last.duration_since(after(months)).as_hours() / 24];
    let seconds = start.time.or(end.time).map(|_| elapsed as f64 / NANOSECONDS as f64);
    Ok(Difference {
        days: sign * days,
        weeks: sign * days / 7,
        weekdays: sign * calendar::weekdays(first, days),
        calendar: Span { years: sign * span[0], months: sign * span[1], days: sign * span[2] },
        hours: seconds.map(|seconds| seconds / 3600.0),
        seconds,
        summary: summary(span, (elapsed.abs() % DAY) as i64 / NANOSECONDS, sign),
        start: start.to_string(),
        start_weekday: calendar::weekday_name(start.date).into(),
        end: end.to_string(),
        end_weekday: calendar::weekday_name(end.date).into(),
    })
}

/// The date that lies `days` days after 1970-01-01.
fn date_of(days: i64) -> Result<Date, String> {
    let date = UNIX_EPOCH.checked_add(SignedDuration::from_hours(24 * days)).ok();
    date.filter(|date| date.year() > 0).ok_or_else(|| calendar::YEAR_RANGE.into())
}

fn summary([years, months, days]: [i64; 3], seconds: i64, sign: i64) -> String {
    let counts = [years, months, days, seconds / 3600, seconds / 60 % 60, seconds % 60];
    let parts = counts.into_iter().zip("year month day hour minute second".split(' ')).filter(|(count, _)| *count > 0);
    let parts: Vec<_> =
        parts.map(|(count, unit)| format!("{count} {unit}{}", if count == 1 { "" } else { "s" })).collect();
    match (parts.is_empty(), sign < 0) {
        (true, _) => "0 days".into(),
        (false, false) => parts.join(", "),
        (false, true) => parts.join(", ") + " earlier",
    }
}

impl Moment {
    fn read(text: &str, now: i64) -> Result<Self, String> {
        let text = text.trim().to_ascii_lowercase().replace("a.m.", "am").replace("p.m.", "pm");
        let today = |shift| date_of(now / DAY_SECONDS + shift);
        // Logs put brackets around a timestamp, and Go adds a reading of its monotonic clock.
        let text = text.strip_prefix('[').and_then(|inside| inside.strip_suffix(']')).unwrap_or(&text);
        let mut words = words::split(text.split(" m=").next().unwrap_or(text));
        if let Some(time) = clock::unix_time(&words)? {
            return Self::after_epoch(time);
        }
        let time = clock::extract(&mut words)?;
        let date = match words[..] {
            [words::Word::Letters("now")] if time.is_none() => {
                return Self::after_epoch(Time { nanoseconds: now * NANOSECONDS, offset: Some(0) });
            }
            [words::Word::Letters("yesterday")] => today(-1)?,
            [words::Word::Letters("today")] => today(0)?,
            [words::Word::Letters("tomorrow")] => today(1)?,
            _ => day::read(&words)?,
        };
        Ok(Self { date, time })
    }

    /// The moment at a time that counts from 1970 in UTC, not from midnight.
    fn after_epoch(Time { nanoseconds, offset }: Time) -> Result<Self, String> {
        let local = i128::from(nanoseconds) + i128::from(offset.unwrap_or(0) * NANOSECONDS);
        let time = Time { nanoseconds: local.rem_euclid(DAY) as i64, offset };
        Ok(Self { date: date_of(local.div_euclid(DAY) as i64)?, time: Some(time) })
    }

    fn offset(self) -> Option<i64> {
        self.time?.offset
    }

    /// A bare date starts at midnight on the other moment's clock. A bare time could be anywhere.
    fn share_offset(&mut self, other: Self, field: &str) -> Result<(), String> {
        match (self.time, other.offset()) {
            (None, offset @ Some(_)) => self.time = Some(Time { nanoseconds: 0, offset }),
            (Some(Time { offset: None, .. }), Some(_)) => {
                return Err(format!(
                    "`{field}` is ambiguous: it has no time zone, and the other time has one. Add an offset such as Z \
                     or +01:00 to it, or give none for either."
                ));
            }
            _ => {}
        }
        Ok(())
    }

    /// Nanoseconds since 1970 began on this moment's own clock.
    fn local(self) -> i128 {
        self.date.duration_since(UNIX_EPOCH).as_nanos() + i128::from(self.time.map_or(0, |time| time.nanoseconds))
    }

    fn instant(self) -> i128 {
        self.local() - i128::from(self.offset().unwrap_or(0) * NANOSECONDS)
    }
}

impl std::fmt::Display for Moment {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}", self.date)?;
        let Some(Time { nanoseconds, offset }) = self.time else { return Ok(()) };
        let seconds = nanoseconds / NANOSECONDS;
        write!(formatter, "T{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
        formatter.write_str(format!(".{:09}", nanoseconds % NANOSECONDS).trim_end_matches(['0', '.']))?;
        match offset {
            None => Ok(()),
            Some(0) => formatter.write_str("Z"),
            Some(offset) => {
                let (sign, minutes) = (if offset < 0 { '-' } else { '+' }, offset.abs() / 60);
                write!(formatter, "{sign}{:02}:{:02}", minutes / 60, minutes % 60)
            }
        }
    }
}
