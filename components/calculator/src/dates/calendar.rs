//! The proleptic Gregorian calendar. A date library would add more to each instance than this holds.

pub const MONTHS: &str = "January February March April May June July August September October November December";
pub const WEEKDAYS: &str = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday";

/// The name at a zero-based place in [`MONTHS`] or [`WEEKDAYS`].
pub fn name(names: &'static str, index: i64) -> &'static str {
    names.split(' ').nth(index as usize).unwrap_or_default()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Date {
    pub year: i64,
    pub month: i64,
    pub day: i64,
}

impl Date {
    pub fn new(year: i64, month: i64, day: i64) -> Result<Self, String> {
        if !(1..=9999).contains(&year) {
            return Err("the year must be from 1 to 9999".into());
        }
        if !(1..=12).contains(&month) {
            return Err(format!("there is no month {month}"));
        }
        let days = days_in_month(year, month);
        if !(1..=days).contains(&day) {
            return Err(format!("{} {year} has days 1 to {days}", name(MONTHS, month - 1)));
        }
        Ok(Self { year, month, day })
    }

    /// Days since 1 January of the year 1, which was a Monday.
    pub fn number(self) -> i64 {
        let years = self.year - 1;
        let leap_days = years.div_euclid(4) - years.div_euclid(100) + years.div_euclid(400);
        years * 365 + leap_days + (1..self.month).map(|month| days_in_month(self.year, month)).sum::<i64>() + self.day
            - 1
    }

    pub fn from_number(number: i64) -> Self {
        // No year is longer than this, so the guess is never late.
        let mut date = Self { year: number.div_euclid(366) + 1, month: 1, day: 1 };
        for months in [12, 1] {
            while date.plus_months(months).number() <= number {
                date = date.plus_months(months);
            }
        }
        Self { day: number - date.number() + 1, ..date }
    }

    /// 0 for Monday.
    pub fn weekday(self) -> i64 {
        self.number().rem_euclid(7)
    }

    /// The same day of another month, or that month's last.
    pub fn plus_months(self, count: i64) -> Self {
        let months = self.year * 12 + self.month - 1 + count;
        let (year, month) = (months.div_euclid(12), months.rem_euclid(12) + 1);
        Self { year, month, day: self.day.min(days_in_month(year, month)) }
    }
}

impl std::fmt::Display for Date {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:04}-{:02}-{:02}", self.year, self.month, self.day)
    }
}

fn days_in_month(year: i64, month: i64) -> i64 {
    match month {
        2 => 28 + i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// How many of the days before this day number fall on Monday to Friday.
pub fn weekdays_before(number: i64) -> i64 {
    number.div_euclid(7) * 5 + number.rem_euclid(7).min(5)
}
