//! Reads the date part of a moment, and refuses one with two meanings.

use jiff::civil::{Date, ISOWeekDate, Weekday};

use super::calendar::{self, MONTHS, WEEKDAYS};
use super::words::{Word, value};

const FORMS: &str = "write a whole date such as 2026-03-04, 4 March 2026 or 2026-03-04T09:30:00+01:00";

pub fn read(words: &[Word]) -> Result<Date, String> {
    let (mut numbers, mut month, mut weekday, mut iso_week) = (Vec::new(), None, None, false);
    for word in words {
        match *word {
            Word::Digits(digits) => numbers.push(digits),
            Word::Mark('-' | '/' | '.' | ':') if !numbers.is_empty() || month.is_some() || weekday.is_some() => {}
            Word::Mark('年' | '月' | '日') | Word::Letters("st" | "nd" | "rd" | "th" | "of" | "the" | "at") => {}
            Word::Letters("w") if numbers.len() == 1 => iso_week = true,
            Word::Letters(name) => match (find(MONTHS, name), find(WEEKDAYS, name)) {
                (Some(index), _) if month.is_none() => month = Some(index + 1),
                (_, Some(index)) if weekday.is_none() => weekday = WEEKDAYS.split(' ').nth(index as usize),
                _ => return Err(format!("`{name}` is not understood there; {FORMS}")),
            },
            Word::Mark(mark) => return Err(format!("`{mark}` is not understood there; {FORMS}")),
        }
    }
    let date = match (month, iso_week) {
        (Some(month), false) => with_month_name(month, &numbers)?,
        (None, false) => from_numbers(&numbers)?,
        (None, true) => from_week(&numbers)?,
        (Some(_), true) => return Err(FORMS.into()),
    };
    match weekday {
        Some(stated) if stated != calendar::weekday_name(date) => {
            Err(format!("{date} is a {}, not a {stated}", calendar::weekday_name(date)))
        }
        _ => Ok(date),
    }
}

/// The place of the name that `word` spells or abbreviates.
fn find(names: &str, word: &str) -> Option<i64> {
    let abbreviates = |name: &str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    names.split(' ').position(abbreviates).filter(|_| word.len() >= 3).map(|index| index as i64)
}

fn short_year() -> String {
    "a short year is ambiguous, as to both its century and which number it is; write all four digits".into()
}

fn with_month_name(month: i64, numbers: &[&str]) -> Result<Date, String> {
    match *numbers {
        [day, year] | [year, day] if year.len() == 4 && day.len() <= 2 => {
            calendar::date(value(year), month, value(day))
        }
        [first, second] if first.len().max(second.len()) < 4 => Err(short_year()),
        [year] if year.len() == 4 => Err(format!("the day is missing; {FORMS}")),
        [_] => Err(format!("the year is missing; {FORMS}")),
        _ => Err(FORMS.into()),
    }
}

fn from_numbers(numbers: &[&str]) -> Result<Date, String> {
    match *numbers {
        [packed] if packed.len() == 8 => calendar::date(value(&packed[..4]), value(&packed[4..6]), value(&packed[6..])),
        [year, ordinal] if year.len() == 4 && ordinal.len() == 3 => {
            let date = calendar::date(value(year), 1, 1)?.with().day_of_year(value(ordinal) as i16).build();
            date.map_err(|_| format!("{year} has no day {ordinal}"))
        }
        [year, month, day] if year.len() == 4 => calendar::date(value(year), value(month), value(day)),
        [first, second, year] if year.len() == 4 => either_order(value(first), value(second), value(year)),
        [_, _, _] if numbers.iter().all(|number| number.len() <= 2) => Err(short_year()),
        _ => Err(FORMS.into()),
    }
}

fn either_order(first: i64, second: i64, year: i64) -> Result<Date, String> {
    match (calendar::date(year, second, first), calendar::date(year, first, second)) {
        (Ok(day_first), Ok(month_first)) if day_first != month_first => {
            let spell = |date: Date| format!("{} {} {year}", date.day(), calendar::month_name(date));
            Err(format!(
                "it is ambiguous, and could be {} (day first) or {} (month first); write {day_first} or {month_first}",
                spell(day_first),
                spell(month_first)
            ))
        }
        (Ok(date), _) | (_, Ok(date)) => Ok(date),
        (Err(day_first), Err(month_first)) => Err(if second > 12 { month_first } else { day_first }),
    }
}

/// `2026-W10-3` or `2026W103`.
fn from_week(numbers: &[&str]) -> Result<Date, String> {
    let (year, week, day) = match *numbers {
        [year, week, day] if year.len() == 4 => (value(year), value(week), value(day)),
        [year, packed] if year.len() == 4 && packed.len() == 3 => {
            (value(year), value(&packed[..2]), value(&packed[2..]))
        }
        _ => return Err("a week date needs its day, as in 2026-W10-3".into()),
    };
    let first = calendar::date(year, 1, 1)?;
    let date = || {
        let weekday = Weekday::from_monday_one_offset(day.try_into().ok()?).ok()?;
        Some(ISOWeekDate::new(first.year(), week.try_into().ok()?, weekday).ok()?.date())
    };
    date().ok_or_else(|| format!("{year} has no week {week} with a day {day}"))
}
