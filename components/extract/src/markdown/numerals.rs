//! The ways in which lists count.

const ROMAN: [(i64, &str); 13] = [
    (1000, "m"),
    (900, "cm"),
    (500, "d"),
    (400, "cd"),
    (100, "c"),
    (90, "xc"),
    (50, "l"),
    (40, "xl"),
    (10, "x"),
    (9, "ix"),
    (5, "v"),
    (4, "iv"),
    (1, "i"),
];
const LATIN: &str = "abcdefghijklmnopqrstuvwxyz";
const GREEK: &str = "αβγδεζηθικλμνξοπρστυφχψω";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Numerals {
    Decimal,
    /// 01, 02.
    Padded,
    /// 1st, 2nd.
    Ordinal,
    Roman {
        upper: bool,
    },
    /// After z comes aa, ab.
    Letters {
        upper: bool,
    },
    /// After z comes aa, bb, as in Word.
    RepeatedLetters {
        upper: bool,
    },
    Greek,
    Circled,
}

impl Numerals {
    /// The numerals whose first is `first`, as HTML and OpenDocument name them.
    pub fn starting_with(first: &str) -> Option<Self> {
        Some(match first {
            "1" => Self::Decimal,
            "a" | "A" => Self::Letters { upper: first == "A" },
            "i" | "I" => Self::Roman { upper: first == "I" },
            _ => return None,
        })
    }

    /// `number` in these numerals, or in digits if they have none for it.
    pub fn format(self, number: i64) -> String {
        let cased = |text: String, upper: bool| if upper { text.to_uppercase() } else { text };
        match (self, number) {
            (Self::Padded, _) => format!("{number:02}"),
            (Self::Ordinal, 0..) => {
                let last = if (11..=13).contains(&(number % 100)) { 0 } else { number % 10 };
                format!("{number}{}", ["th", "st", "nd", "rd"].get(last as usize).unwrap_or(&"th"))
            }
            (Self::Roman { upper }, 1..4000) => {
                let (mut text, mut rest) = (String::new(), number);
                for (value, letters) in ROMAN {
                    text.push_str(&letters.repeat((rest / value) as usize));
                    rest %= value;
                }
                cased(text, upper)
            }
            (Self::Letters { upper }, 1..) => cased(alphabetic(number, LATIN), upper),
            (Self::RepeatedLetters { upper }, 1..=780) => {
                cased(alphabetic((number - 1) % 26 + 1, LATIN).repeat((number as usize).div_ceil(26)), upper)
            }
            (Self::Greek, 1..) => alphabetic(number, GREEK),
            (Self::Circled, 1..=20) => ('①'..='⑳').skip(number as usize - 1).take(1).collect(),
            _ => number.to_string(),
        }
    }
}

fn alphabetic(mut number: i64, alphabet: &str) -> String {
    let (base, mut letters) = (alphabet.chars().count() as i64, Vec::new());
    while number > 0 {
        letters.extend(alphabet.chars().nth(((number - 1) % base) as usize));
        number = (number - 1) / base;
    }
    letters.into_iter().rev().collect()
}

/// The label of an item whose bullet is `sign`. Only a box or a tick says more than any other bullet.
pub fn bullet(sign: Option<char>) -> String {
    sign.filter(|sign| "☐☑☒✓✔✗✘".contains(*sign)).map_or("-".into(), |sign| format!("- {sign}"))
}
