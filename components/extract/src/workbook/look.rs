//! What a cell's style adds to the meaning of its value.

use std::rc::Rc;

use ssfmt::ast::{DigitPlaceholder, FormatPart};
use ssfmt::{FormatOptions, NumberFormat};

use crate::markdown::Script;
use crate::symbols::SymbolFont;

/// Excel's own limit.
const MAX_FORMAT_CHARS: usize = 255;

/// What a number format says that the number does not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    /// A postal code, a phone number or the like, whose zeros and signs are part of it.
    Code,
    Percent,
    Currency,
    /// A unit, words in place of the number, or a scale such as thousands.
    Other,
    /// The cell looks empty.
    Blank,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Font {
    pub is_struck: bool,
    pub script: Script,
    pub symbols: Option<SymbolFont>,
}

#[derive(Clone, Default)]
pub struct Look {
    /// The meaning of its number format, and a name that tells the format from others.
    pub format: Option<(Meaning, Rc<str>)>,
    pub font: Font,
}

/// A style in one of Excel's formats.
#[derive(Clone, Default)]
pub struct Style {
    pub look: Look,
    format: Option<Rc<NumberFormat>>,
}

impl Style {
    /// `code` is the file's own definition of the number format `id`, if it has one.
    pub fn new(id: u32, code: Option<&str>, font: Font) -> Self {
        let built_in = match id {
            // The currency is that of the computer that shows the file.
            5..=8 | 42 | 44 => Some("\"¤\"#,##0.00"),
            _ => ssfmt::format_code_from_id(id),
        };
        let code = code.or(built_in).filter(|code| code.chars().count() <= MAX_FORMAT_CHARS).unwrap_or_default();
        let format = NumberFormat::parse(code).ok();
        let meaning = if code.starts_with(";;") { Some(Meaning::Blank) } else { format.as_ref().and_then(meaning) };
        let look = Look { format: meaning.map(|meaning| (meaning, code.into())), font };
        Self { look, format: format.filter(|_| meaning.is_some()).map(Rc::new) }
    }

    /// The number as the spreadsheet shows it.
    pub fn show(&self, number: f64) -> String {
        // ssfmt cuts off a whole number that is scaled to thousands, and rounds any other as Excel does.
        let is_scaled = matches!(&self.look.format, Some((_, code)) if code.contains("0,") || code.contains("#,,"));
        let number = if is_scaled { number.next_up() } else { number };
        self.format.as_ref().map(|format| format.format(number, &FormatOptions::default())).unwrap_or_default()
    }
}

fn meaning(format: &NumberFormat) -> Option<Meaning> {
    use FormatPart::{DecimalPoint, Digit, EscapedLiteral, Literal, Locale, Percent, ThousandsSeparator};
    let parts = &format.sections().first().filter(|_| !format.is_date_format())?.parts;
    let mut words = String::new();
    // `0` and `#` for digits, a space for spaces, and `-` for all other text.
    let mut shape = String::new();
    for part in parts {
        match part {
            Percent => return Some(Meaning::Percent),
            Locale(locale) if locale.currency.as_ref().is_some_and(|sign| !sign.is_empty()) => {
                return Some(Meaning::Currency);
            }
            Literal(text) | EscapedLiteral(text) => {
                words.push_str(text);
                shape.push(if text.trim().is_empty() { ' ' } else { '-' });
            }
            Digit(DigitPlaceholder::Zero) => shape.push('0'),
            Digit(_) => shape.push('#'),
            ThousandsSeparator => shape.push(','),
            DecimalPoint | FormatPart::Scientific { .. } | FormatPart::Fraction { .. } => shape.push('.'),
            _ => {}
        }
    }
    let digits = shape.trim_matches([' ', '-']);
    // `# ##0` and `#'##0` only group thousands.
    let is_grouped = digits.ends_with("##0") && digits.split([' ', '-']).skip(1).all(|group| group.len() == 3);
    let is_code = !digits.contains(['.', ',']) && !is_grouped && (digits.contains([' ', '-']) || digits.contains("00"));
    match () {
        () if words.contains(is_currency_sign) => Some(Meaning::Currency),
        () if is_code => Some(Meaning::Code),
        () if digits.ends_with(',') || words.contains(is_unit_sign) => Some(Meaning::Other),
        () => None,
    }
}

fn is_currency_sign(letter: char) -> bool {
    matches!(letter, '$' | '¢'..='¥' | '฿' | '\u{20A0}'..='\u{20C0}' | '￥')
}

/// Whether a number format's own text says more than the number's sign.
pub fn is_unit_sign(letter: char) -> bool {
    !letter.is_whitespace() && !"+-−()'’".contains(letter)
}
