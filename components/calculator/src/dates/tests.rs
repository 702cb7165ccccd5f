use proptest::prelude::*;

use super::*;

/// 2026-03-04T10:20:30Z.
const NOW: i64 = 1_772_619_630;

fn between(start: &str, end: &str) -> Difference {
    difference(start, end, NOW).unwrap()
}

#[test]
fn spellings_with_one_meaning_are_read() {
    for (text, read) in [
        (" 2026-03-04 ", "2026-03-04"),
        ("2026/3/4", "2026-03-04"),
        ("20260304", "2026-03-04"),
        ("2026-063", "2026-03-04"),
        ("2026-W10-3", "2026-03-04"),
        ("2026年3月4日", "2026-03-04"),
        ("4 March 2026", "2026-03-04"),
        ("Wednesday, the 4th of March, 2026", "2026-03-04"),
        ("MAR. 4, 2026", "2026-03-04"),
        ("04-Sept-2026", "2026-09-04"),
        ("25/12/2026", "2026-12-25"),
        ("12/25/2026", "2026-12-25"),
        ("03.03.2026", "2026-03-03"),
        ("today", "2026-03-04"),
        ("Tomorrow 9am", "2026-03-05T09:00:00"),
        ("now", "2026-03-04T10:20:30Z"),
        ("2026-03-04 09:30", "2026-03-04T09:30:00"),
        ("2026-03-04T09:30:05,250-0530", "2026-03-04T09:30:05.25-05:30"),
        ("20260304T093005Z", "2026-03-04T09:30:05Z"),
        ("2026-03-04T09:30+01:00[Europe/Paris]", "2026-03-04T09:30:00+01:00"),
        ("March 4, 2026 at 12:15 a.m.", "2026-03-04T00:15:00"),
        ("3pm 4 March 2026", "2026-03-04T15:00:00"),
        ("Wed, 04 Mar 2026 09:30:00 GMT", "2026-03-04T09:30:00Z"),
        ("Wed Mar  4 09:30:00 UTC 2026", "2026-03-04T09:30:00Z"),
        ("Wed Mar 04 2026 09:30:00 GMT+0100 (Central European Time)", "2026-03-04T09:30:00+01:00"),
        ("Tue Mar 3 09:15:00 2026 +0100", "2026-03-03T09:15:00+01:00"),
        ("Tue Mar  3 09:15:00 2026", "2026-03-03T09:15:00"),
        ("Tue Mar  3 09:15:00 CET 2026", "2026-03-03T09:15:00+01:00"),
        ("Tue 03 Mar 2026 09:15:00 PM EST", "2026-03-03T21:15:00-05:00"),
        ("Tue Mar 03 09:15:00 +0000 2026", "2026-03-03T09:15:00Z"),
        ("[03/Mar/2026:09:15:00 -0700]", "2026-03-03T09:15:00-07:00"),
        ("[Tue Mar 03 09:15:00.123456 2026]", "2026-03-03T09:15:00.123456"),
        ("2026-03-03 09:15:00.5 -0600 CST m=+0.000012", "2026-03-03T09:15:00.5-06:00"),
        ("2026:03:03 09:15:00", "2026-03-03T09:15:00"),
        ("1772525700 +0100", "2026-03-03T09:15:00+01:00"),
        ("@1772525700.25", "2026-03-03T08:15:00.25Z"),
        ("1772525700123", "2026-03-03T08:15:00.123Z"),
    ] {
        assert_eq!(between(text, text).start, read, "{text}");
    }
}

#[test]
fn ambiguous_and_impossible_dates_say_why() {
    for (text, reason) in [
        ("03/04/2026", "3 April 2026 (day first) or 4 March 2026 (month first); write 2026-04-03 or 2026-03-04"),
        ("3.4.2026 10:00", "ambiguous"),
        ("25/12/26", "four digits"),
        ("4 March 26", "four digits"),
        ("March 2026", "day is missing"),
        ("4 March", "year is missing"),
        ("2026-02-29", "February 2026 has days 1 to 28"),
        ("04/31/2026", "April 2026 has days 1 to 30"),
        ("2026-13-01", "no month 13"),
        ("2025-W53-1", "no week 53"),
        ("2026-366", "no day 366"),
        ("0000-01-01", "1 to 9999"),
        ("-0044-03-15", "not understood"),
        ("Friday 4 March 2026", "is a Wednesday"),
        ("2026-03-04 24:01", "24:00:00"),
        ("2026-03-04 13:00 pm", "1 to 12"),
        ("2026-03-04 09:00 CST", "give an offset"),
        ("Wed Mar 4 09:00:00 IST 2026", "give an offset"),
        ("2026-03-04 09:00 EST+5", "give an offset"),
        ("Mar  4 09:00:00", "year is missing"),
        ("2026-03-04T09:00+25:00", "offset is from"),
        ("2026-03-04T09:00Z", "no time zone"),
        ("1 März 2026", "`märz` is not understood"),
        ("next week", "whole date"),
        (" ", "whole date"),
    ] {
        let error = difference("2026-01-01T00:00", text, NOW).unwrap_err();
        assert!(error.contains(reason), "{text}: {error}");
    }
}

#[test]
fn spans_count_the_start_and_not_the_end() {
    let span = between("2024-01-31", "2025-03-01");
    assert_eq!((span.days, span.weeks, span.weekdays), (395, 56, 283));
    assert_eq!(span.calendar, Span { years: 1, months: 1, days: 1 });
    assert_eq!(between("2025-03-01", "2024-01-31").summary, "1 year, 1 month, 1 day earlier");
    assert_eq!(between("2026-01-31", "2026-02-28").summary, "1 month");
    assert_eq!(between("0001-01-01", "9999-12-31").days, 3_652_058);
    assert_eq!(between("2026-03-06", "2026-03-09").weekdays, 1);
}

#[test]
fn offsets_are_applied_and_part_days_do_not_count() {
    assert_eq!(between("2026-03-01T23:00-05:00", "2026-03-02T04:00Z").seconds, Some(0.0));
    let back = between("2026-03-02T12:00Z", "2026-03-01");
    assert_eq!((back.days, back.hours, back.end.as_str()), (-1, Some(-36.0), "2026-03-01T00:00:00Z"));
    assert_eq!(between("2026-03-01T24:00", "2026-03-02").summary, "0 days");
}

proptest! {
    #![proptest_config(crate::seeded(4000))]

    #[test]
    fn whatever_is_read_reads_the_same_when_written_back(
        text in prop_oneof![
            r"(2026|03|31|99999999999|March|pm|Mon|2026-03-04 ?|10:30|[-40/.:TZ+ ,W年é\[\]]|\PC){1,7}",
            r"[0-9]{4}-0[1-9]-[0-3][0-9]([T ][0-2][0-9]:[0-5][0-9](:[0-5][0-9](\.[0-9]{1,12})?)?(Z|[-+][01][0-9]:?30)?)?",
        ],
    ) {
        if let Ok(first) = difference(&text, &text, NOW) {
            let again = between(&text, &first.start);
            prop_assert_eq!((again.end, again.days, again.seconds.unwrap_or(0.0)), (first.start, 0, 0.0));
        }
    }
}
