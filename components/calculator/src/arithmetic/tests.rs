use proptest::prelude::*;

use super::*;

/// Checks lines of `expression => result`.
fn check(exact: bool, table: &str) {
    for (expression, result) in table.lines().filter_map(|line| line.split_once(" => ")) {
        let answer = calculate(expression).unwrap_or_else(|error| panic!("{expression}: {error}"));
        assert_eq!((answer.result.as_str(), answer.exact), (result, exact), "{expression}");
    }
}

/// Checks lines of `expression => part of the error`.
fn refused(table: &str) {
    for (expression, reason) in table.lines().filter_map(|line| line.split_once(" => ")) {
        let error = calculate(expression).expect_err(expression);
        assert!(error.contains(reason), "{expression}: {error}");
    }
}

#[test]
fn precedence_and_signs_follow_mathematics() {
    check(
        true,
        "3^4 => 81
        2^3^2 => 512
        -3^2 => -9
        (-3)**2 => 9
        2^-2 => 0.25
        2^3! => 64
        -3! => -6
        10 - 2 - 3 => 5
        --5 => 5
        -7 // 2 => -4
        -7 % 3 => 2
        7 % -3 => -2
        7%-3 => -2
        7 % -4 % -3 => -1
        7.5%2 => 1.5
        0^0 => 1
        (-1)^(10^100 + 1) => -1",
    );
}

#[test]
fn big_integers_and_decimals_keep_every_digit() {
    check(
        true,
        "3^40 + 1 => 12157665459056928802
        1.1 * 3 => 3.3
        0.1 + 0.2 - 0.3 => 0
        1/3 * 3 => 1
        25! => 15511210043330985984000000
        1e-10 / 8 => 0.0000000000125
        (10^20000 + 7) % (10^15000 + 1) % 10 => 8
        10000! / 9998! => 99990000
        sqrt(1.44) => 1.2
        (-27/8)^(2/3) => 2.25
        cbrt(-8) => -2
        log10(0.001) + log(1024, 2) => 7
        round(2.675, 2) + round(-2.5) + round(1250, -2) => 1299.68
        comb(52, 5) + perm(5, 2) + gcd(0, 12, 18) + lcm(4, 6) => 2598998
        pow(7, 10^30, 1000) => 1
        median(4, 1, 3, 2) + mean([1, 2]) + hypot(3, 4) => 9
        prod(2,3,4) + variance(1, 2, 6) + pstdev(2,4,4,4,5,5,7,9) + sec(0) => 34
        sin(0) + cos(0) + ln(1) + exp(0) + acos(1) => 2",
    );
    assert_eq!(calculate("10^49999").unwrap().result.len(), 50_000);
}

#[test]
fn what_people_type_is_understood() {
    check(
        true,
        "6 × 7 ÷ 2 − 1 => 20
        1_000 + 1e3 + .5 + 5. + 1E−1 => 2005.6
        1,234,567 + 1,234.5 + 1'000 + 1\u{202f}000 => 1237801.5
        15% of 80 => 12
        20% off $80 => 64
        200 * 15% => 30
        15% x 80 => 12
        100 * (1 + 5% - 2%)^2 => 106.09
        10%-5% => 0.05
        100*5% - 3 => 2
        2(3 + 4)(2) => 28
        3x4 + 7 mod 4 => 15
        2³ + 10⁻¹ + √16 + ½ => 12.6
        0xff + 0b11 + 0o7 => 265
        =[1 + 2] * {3} = ? => 9
        （１＋２）＊３ => 9
        Math.SQRT(9) divided by 2 => 1.5
        $7.5 million / 2 thousand => 3750
        3 squared + 2 cubed + 2 to the power of 8 => 273
        max(1,2,3) + max(100,200) => 203",
    );
}

#[test]
fn rounded_results_show_only_true_digits() {
    check(
        false,
        "2/3 => 0.666666666666666666666666666667
        10^30/3 => 333333333333333333333333333333.3333333333
        sqrt(2) => 1.41421356237309504880168872421
        2π => 6.28318530717958647692528676656
        sqrt(2)^2 => 2
        floor(sqrt(3)^2) + ceil(sqrt(3)^2) => 6
        sin(pi) => 0
        sin(pi)^2 => 0
        sin(30°) + cos(60 deg) + tan(45 degrees) => 2
        sin(1e-100) => 1e-100
        ln(e^100000) => 100000
        (1 + 1e-40)^1e40 => 2.71828182845904523536028747135
        (1e75 + pi) - 1e75 => 3.14159265359
        1 / (1 + exp(-1e9)) + tanh(1e9) => 2",
    );
    check(true, "round(pi, 50) => 3.14159265358979323846264338327950288419716939937511");
    check(true, "round(1000 * (1 + 0.05/365)^(365*30), 2) => 4481.23");
    assert_eq!(calculate("exp(1e-100) - 1").unwrap().note.as_deref(), Some("Zero to 86 places."));
    assert_eq!(calculate("-2/6").unwrap().fraction.as_deref(), Some("-1/3"));
}

#[test]
fn value_is_left_out_rather_than_wrong() {
    let value = |expression| calculate(expression).unwrap().value.map(|value| value.to_string());
    assert_eq!(value("3^4").as_deref(), Some("81"));
    assert_eq!(value("1.1 * 3").as_deref(), Some("3.3"));
    assert_eq!(value("6.022e23").unwrap().parse(), Ok(6.022e23));
    for expression in ["2^53 + 1", "3^40 + 1", "10^400", "10^400/3", "1e-400"] {
        assert_eq!(value(expression), None, "{expression}");
    }
}

#[test]
fn ambiguous_input_says_why() {
    refused(
        "1,234 => Write 1234 or 1.234
        1,5 * 2 => ambiguous
        12,34,567 => ambiguous
        1.234,56 => one point
        1.234.567 => one point
        sqrt(1,234) => ambiguous
        max(1,234, 5) => ambiguous
        max(1,000) => ambiguous
        80 + 15% => a * (1 + b%)
        100*7%-3 => ambiguous
        6/2(1+2) => (a/b)*c or a/(b*c)
        1/2pi => ambiguous
        5!! => ambiguous
        $5 + €5 => currencies",
    );
    assert!(calculate("log(100)").unwrap().note.unwrap().contains("natural"));
    assert!(calculate("max(1,234)").unwrap().note.unwrap().contains("not thousands"));
}

#[test]
fn mistakes_are_named() {
    refused(
        "1 + => ends where a number
        (1 + 2 => `)`
        1 + 2) => never opened
        1 000 => without spaces
        2x + 3 => Unknown name `x`
        sqr(4) => sqrt
        gamma(1,2) => Unknown name `gamma`
        stdev(1) => two numbers
        1 << 4 => x * 2^n
        sqrt 4 => in brackets
        atan2(1) => takes 2 arguments, not 1
        1 < 2 => comparisons
        1/0 => Division by zero
        5 % 0 => Division by zero
        0^-1 => Division by zero
        1/sin(pi) => Division by zero
        tan(90°) => undefined
        sqrt(-1) => not a real number
        (-8)^0.5 => not a real number
        ln(0) => above zero
        log(5, 1) => cannot be 1
        asin(2) => -1 to 1
        2.5! => whole numbers
        (-1)! => negative
        sin(1e100) => 86 digits
        (1e100 + pi) - 1e100 => 86 digits",
    );
}

#[test]
fn oversized_work_is_refused_before_it_is_done() {
    refused(
        "7^7^7^7 => Too large
        2^(10^40000) => Too large
        1e999999999999 => Too large
        0.5^-1e9 => Too large
        (10^9)! => Too large
        exp(1e9) => Too large
        10^30000 * 10^30000 => Too large
        comb(10^9, 10^8) => Too large
        perm(10^40000, 14000) => Too large
        round(1, 10^9) => Too large
        pow(2, 10^5000, 7) => Too large",
    );
    refused(&format!("{}1 => too many steps", "2^160000 + ".repeat(200)));
    for opening in ["(", "-", "2^", "abs("] {
        refused(&format!("{}1 => 200 levels", opening.repeat(20_000)));
    }
    check(true, &format!("{}1{} => 1", "(".repeat(200), ")".repeat(200)));
    check(true, &format!("{}1 => 40001", "1+".repeat(40_000)));
}

#[test]
fn every_listed_function_exists() {
    assert!(functions::NAMES.split(' ').all(|name| functions::function(name).is_some()));
}

fn well_formed() -> impl Strategy<Value = String> {
    let number = r"[0-9]{1,3}|[0-9]\.[0-9]{1,3}|1e-?[0-9]{1,2}|pi|e";
    number.prop_recursive(3, 8, 2, |part| {
        let name = prop::sample::select(functions::NAMES.split(' ').collect::<Vec<_>>());
        prop_oneof![
            (part.clone(), "[-+*/%^]|//", part.clone()).prop_map(|(a, sign, b)| format!("({a}) {sign} ({b})")),
            (name, prop::collection::vec(part, 1..3)).prop_map(|(name, parts)| format!("{name}({})", parts.join(", "))),
        ]
    })
}

proptest! {
    #![proptest_config(crate::seeded(4000))]

    #[test]
    fn any_input_gives_an_error_or_a_result_that_reads_back(
        text in prop_oneof![
            r"([0127]|\.5|1e3|1e-99|0x|,000|//| of | million|pi|math\.|max\(|[-,_.+*/%^!()\[\] xe√²⁻°é$<]){1,6}",
            r"\PC{1,4}",
            well_formed(),
        ],
    ) {
        if let Ok(answer) = calculate(&text) {
            let again = calculate(&answer.result).map_err(TestCaseError::fail)?;
            prop_assert!(!answer.exact || again.result == answer.result);
        }
    }

    #[test]
    fn every_spelling_of_a_number_has_its_value(millions in 1..1000_u64, rest in 0..1_000_000_u64, mark in "[,_'\u{202f}]") {
        let text = format!("{millions}{mark}{:03}{mark}{:03}", rest / 1000, rest % 1000);
        let value = millions * 1_000_000 + rest;
        for text in [text, format!("{value:#x}"), format!("{value:e}"), format!("{millions}.{rest:06} million")] {
            prop_assert_eq!(calculate(&text).map(|answer| answer.result), Ok(value.to_string()));
        }
    }
}
