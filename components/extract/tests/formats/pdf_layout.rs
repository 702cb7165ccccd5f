//! The reading order of a PDF's text.

use crate::pdf::text;
use crate::sample;

/// The text of a page that draws each string at its x, on its line, in the order given.
fn placed(strings: &[(u32, u32, &str)]) -> String {
    let draw = |(x, line, words): &(u32, u32, &str)| format!("1 0 0 1 {x} {} Tm ({words}) Tj ", 700 - 12 * line);
    text(&strings.iter().map(draw).collect::<String>())
}

#[test]
fn raised_and_lowered_text_stays_apart() {
    assert_eq!(sample("raised.pdf"), "Staff at year end: 480^2");
    assert_eq!(text("(10) Tj 4 Ts (-6) Tj 0 Ts ( m) Tj"), "10^-6 m");
    assert_eq!(text("(101) Tj /F 7 Tf 16.7 -2 Td (2) Tj /F 10 Tf 4 2 Td ( is five) Tj"), "101_2 is five");
    assert_eq!(text("/F 7 Tf 4 Ts (1) Tj /F 10 Tf 0 Ts (2 cases) Tj"), "^(1)2 cases");
}

#[test]
fn a_stacked_fraction_keeps_its_bar() {
    let fraction = "(3) Tj /F 7 Tf 7 4 Td (1) Tj 0 -7.5 Td (2) Tj /F 10 Tf 8 3.5 Td (cups) Tj";
    assert_eq!(text(&format!("{fraction} ET 79 702.5 4 0.4 re f BT")), "3 1/2 cups");
}

#[test]
fn a_fraction_typed_as_raised_and_lowered_text_is_no_power() {
    assert_eq!(text("(3) Tj 4 Ts (1) Tj 0 Ts (/) Tj -3 Ts (2) Tj 0 Ts ( cups) Tj"), "3 1/2 cups");
}

#[test]
fn a_line_of_prose_over_a_table_is_not_repeated_as_its_heading() {
    let prose = "The ferry leaves the harbour at six and crosses the sound in under an hour";
    let rows = (1..6).flat_map(|line| [(72, line, "Tea"), (200, line, "4"), (300, line, "5")]);
    let text = placed(&Vec::from_iter([(72, 0, prose), (520, 0, "(a)")].into_iter().chain(rows)));
    assert_eq!(text.matches(prose).count(), 1, "{text}");
}

#[test]
fn a_value_stays_in_its_column() {
    let header = "| Item | Paid out | Paid in |\n| --- | --- | --- |";
    assert_eq!(sample("place-1.pdf"), format!("{header}\n| Transfer | 75.00 |  |"));
    assert_eq!(sample("place-2.pdf"), format!("{header}\n| Transfer |  | 75.00 |"));
    let right_aligned =
        [(72, 0, "Item"), (250, 0, "Paid out"), (400, 0, "Paid in"), (72, 1, "Transfer"), (350, 1, "75.00")];
    assert_eq!(placed(&right_aligned), sample("place-1.pdf"));
}

#[test]
fn no_order_of_drawing_changes_a_table() {
    let mut strings = [
        (72, 0, "Statement for the month of March, in pounds"),
        (72, 1, "Item"),
        (200, 1, "Out"),
        (300, 1, "In"),
        (72, 2, "Rent for the workshop"),
        (200, 2, "900"),
        (72, 3, "Sale of a walnut table"),
        (300, 3, "40"),
    ];
    let expected = "Statement for the month of March, in pounds\n\n| Item | Out | In |\n| --- | --- | --- |\n\
        | Rent for the workshop | 900 |  |\n| Sale of a walnut table |  | 40 |";
    let mut random = fastrand::Rng::with_seed(11);
    for _ in 0..crate::cases(200) {
        random.shuffle(&mut strings);
        assert_eq!(placed(&strings), expected, "{strings:?}");
    }
}

#[test]
fn columns_of_prose_are_read_one_after_the_other() {
    let lines = [
        "The ferry leaves the harbour at",
        "six and crosses the sound in a",
        "little under an hour, unless the",
        "wind is from the north, when it",
        "takes the long way round and",
        "calls at both of the islands.",
    ];
    for order in [[0, 1, 2, 3, 4, 5], [3, 4, 5, 0, 1, 2], [0, 3, 1, 4, 2, 5]] {
        let strings = order.map(|index| (72 + 160 * (index / 3), index % 3, lines[index as usize]));
        assert_eq!(placed(&strings), format!("{}\n\n{}", lines[..3].join("\n"), lines[3..].join("\n")), "{order:?}");
    }
}

#[test]
fn a_list_is_not_a_table() {
    assert_eq!(placed(&[(72, 0, "1."), (100, 0, "Rinse"), (72, 1, "2."), (100, 1, "Dry")]), "1. Rinse\n2. Dry");
}

#[test]
fn right_to_left_text_is_in_reading_order_however_it_is_drawn() {
    assert_eq!(sample("rtl.pdf"), "ספר PDF חדש");
    assert_eq!(text("/H 10 Tf [(a) 1000 (b) 1000 (c)] TJ"), "אבג");
    assert_eq!(text("(The word ) Tj /H 10 Tf (cba) Tj /F 10 Tf ( is short.) Tj"), "The word אבג is short.");
}

#[test]
fn a_hyphen_that_belongs_to_the_word_is_kept() {
    assert_eq!(sample("hyphen.pdf"), "Book at https://example.org/north-gate before noon.");
    for (first, second, expected) in [
        ("a well-", "known fact", "a well-known fact"),
        ("state-of-the-", "art", "state-of-the-art"),
        ("ann-", "marie@a.test", "ann-marie@a.test"),
        ("re-sign, then re-", "sign", "re-sign, then re-sign"),
        ("pre-", "and post-war", "pre-\nand post-war"),
        ("10-", "12", "10-\n12"),
    ] {
        assert_eq!(placed(&[(72, 0, first), (72, 1, second)]), expected);
    }
}

#[test]
fn indented_lines_are_not_a_second_column() {
    assert_eq!(placed(&[(110, 0, "a;"), (110, 1, "b;"), (72, 2, "}"), (72, 3, "END")]), "a;\nb;\n}\nEND");
}

/// A page with borders at x = 70, 110 and 150, and with the level lines given by their y and the x at which they start.
fn bordered(levels: &[(u32, u32)], strings: &[(u32, u32, &str)]) -> String {
    let uprights = [70, 110, 150].map(|x| format!("{x} 710 m {x} {} l S ", levels[levels.len() - 1].0)).concat();
    let levels: String = levels.iter().map(|(y, x)| format!("{x} {y} {} 0.5 re f ", 150 - x)).collect();
    let draw = |(x, line, words): &(u32, u32, &str)| format!("1 0 0 1 {x} {} Tm ({words}) Tj ", 700 - 12 * line);
    text(&format!("{} ET {uprights} {levels} BT", strings.iter().map(draw).collect::<String>()))
}

#[test]
fn borders_show_cells_that_wrap_merge_or_nearly_touch() {
    let strings = [
        (85, 0, "Barn"),
        (111, 0, "Crop"),
        (72, 1, "North"),
        (111, 1, "winter"),
        (111, 2, "oats"),
        (111, 3, "rye"),
        (72, 5, "End"),
    ];
    let expected = "| Barn | Crop |\n| --- | --- |\n| North | winter oats |\n| North | rye |\n\nEnd";
    assert_eq!(bordered(&[(710, 70), (697, 70), (673, 110), (661, 70)], &strings), expected);
}

#[test]
fn rows_with_no_lines_between_them_stay_apart() {
    for [one, two] in [["2", "3"], ["a", "b"]] {
        let strings = [(72, 0, "Item"), (130, 0, "Out"), (72, 1, "Tea"), (130, 1, one), (72, 2, "Jam"), (130, 2, two)];
        let text = bordered(&[(710, 70), (697, 70), (673, 70)], &strings);
        assert!(text.ends_with(&format!("| Tea | {one} |\n| Jam | {two} |")), "{text}");
    }
}
