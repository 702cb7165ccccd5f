//! Splits an expression into tokens, folding the many spellings of each operator into one.

use std::borrow::Cow;

use super::number::Number;
use super::{Result, charge, functions, literal};

#[derive(Debug)]
pub enum Kind {
    Number(Number),
    /// In lower case.
    Name(String),
    /// One of `+ - * / ^ % ! , ° √ ∛` or a bracket.
    Symbol(char),
    FloorDivide,
    /// An exponent such as `²` or `⁻¹`.
    Superscript(Number),
    End,
}

#[derive(Debug)]
pub struct Token {
    pub kind: Kind,
    /// Where it starts, in bytes.
    pub at: usize,
    /// Whether white space comes before it.
    pub spaced: bool,
}

/// Drops the `=` of a spreadsheet formula or a question, and folds full-width forms to ASCII.
pub fn tidy(expression: &str) -> Cow<'_, str> {
    fn trim(text: &str) -> &str {
        let text = text.trim();
        text.strip_prefix('=').unwrap_or(text).trim_end_matches(['=', '?', ' '])
    }
    if expression.is_ascii() {
        return trim(expression).into();
    }
    let folded = expression.chars().filter_map(|letter| match letter {
        '！'..='～' => char::from_u32(letter as u32 - '！' as u32 + '!' as u32),
        '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}' => None,
        other => Some(other),
    });
    trim(&folded.collect::<String>()).to_owned().into()
}

/// Names a place in the expression, for an error.
pub fn place(text: &str, at: usize) -> String {
    let excerpt: String = text[at..].chars().take(20).collect();
    format!("at character {} (`{excerpt}`)", text[..at].chars().count() + 1)
}

/// The tokens, ending with [`Kind::End`].
pub fn tokens(text: &str) -> Result<Vec<Token>> {
    let mut tokens: Vec<Token> = Vec::new();
    // For each open bracket, whether it holds a function's arguments.
    let mut brackets = Vec::new();
    let (mut currency, mut work, mut at, mut spaced) = (None, 0, 0, false);
    while let Some(letter) = text[at..].chars().next() {
        let rest = &text[at..];
        let is_currency = matches!(letter, '$' | '€' | '£' | '¥' | '₹');
        if is_currency && *currency.get_or_insert(letter) != letter {
            return Err("The expression mixes currencies. Multiply by an exchange rate and drop the symbols.".into());
        }
        if is_currency || letter.is_whitespace() {
            (at, spaced) = (at + letter.len_utf8(), spaced || !is_currency);
            continue;
        }
        let in_arguments = brackets.last() == Some(&true);
        let (kind, length) = next(rest, letter, in_arguments)?.ok_or_else(|| unexpected(text, at, letter))?;
        match &kind {
            Kind::Symbol('(' | '[' | '{') => brackets.push(match tokens.last().map(|token| &token.kind) {
                // An unknown name counts, so that the error is about the name and not its commas.
                Some(Kind::Name(name)) => {
                    functions::constant(name).is_none() && !matches!(name.as_str(), "x" | "of" | "off")
                }
                Some(Kind::Symbol('(')) => in_arguments && letter == '[',
                _ => false,
            }),
            Kind::Symbol(')' | ']' | '}') => drop(brackets.pop()),
            Kind::Number(number) => charge(&mut work, number)?,
            _ => {}
        }
        tokens.push(Token { kind, at, spaced });
        (at, spaced) = (at + length, false);
    }
    tokens.push(Token { kind: Kind::End, at, spaced });
    Ok(tokens)
}

fn next(rest: &str, letter: char, in_arguments: bool) -> Result<Option<(Kind, usize)>> {
    let single = |kind| (kind, letter.len_utf8());
    let second = rest.as_bytes().get(1).copied().unwrap_or_default();
    Ok(Some(match letter {
        _ if letter.is_ascii_digit() || (letter == '.' && second.is_ascii_digit()) => {
            let (number, length) = literal::read(rest, in_arguments)?;
            let (factor, word_length) = scale_word(&rest[length..]).unwrap_or((1, 0));
            (
                Kind::Number(if factor == 1 { number } else { number.mul(&Number::whole(factor)?)? }),
                length + word_length,
            )
        }
        'a'..='z' | 'A'..='Z' => word(rest),
        '*' if second == b'*' => (Kind::Symbol('^'), 2),
        '/' if second == b'/' => (Kind::FloorDivide, 2),
        '+' | '-' | '*' | '/' | '^' | '%' | '!' | ',' | '°' | '√' | '∛' => single(Kind::Symbol(letter)),
        '(' | ')' | '[' | ']' | '{' | '}' => single(Kind::Symbol(letter)),
        '−' | '–' | '‐' | '‑' | '➖' => single(Kind::Symbol('-')),
        '×' | '·' | '⋅' | '∙' | '∗' | '✕' | '✖' => single(Kind::Symbol('*')),
        '÷' | '∕' | '⁄' | '➗' => single(Kind::Symbol('/')),
        'π' => single(Kind::Name("pi".into())),
        'τ' => single(Kind::Name("tau".into())),
        '¼' | '½' | '¾' => single(Kind::Number(Number::from(letter as i32 - '¼' as i32 + 1).shift(-2)?)),
        _ => return superscript(rest),
    }))
}

/// The factor and length of the word in `2.5 million`.
fn scale_word(text: &str) -> Option<(u64, usize)> {
    let start = text.trim_start_matches(' ');
    let word = &start[..start.bytes().take_while(u8::is_ascii_alphanumeric).count()];
    let names = ["thousand", "million", "billion", "trillion"];
    let (power, _) = (1..).zip(names).find(|(_, name)| name.eq_ignore_ascii_case(word))?;
    Some((1000_u64.pow(power), text.len() - start.len() + word.len()))
}

fn word(text: &str) -> (Kind, usize) {
    // Models write `math.sqrt(2)` and `Math.PI`.
    let name = ["math.", "Math.", "np."].iter().find_map(|module| text.strip_prefix(module)).unwrap_or(text);
    let letters = name.bytes().take_while(u8::is_ascii_alphabetic).count();
    let with_digits = name.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    let mut word = name[..letters].to_ascii_lowercase();
    // Digits belong to `log10`, but not to the operators in `3x4` and `7mod2`.
    if !matches!(word.as_str(), "x" | "mod" | "of" | "off") {
        word = name[..with_digits].to_ascii_lowercase();
    }
    let length = text.len() - name.len() + word.len();
    const POWER: &str = " the power of";
    let by = text[length..].starts_with(" by");
    match word.as_str() {
        "plus" => (Kind::Symbol('+'), length),
        "minus" => (Kind::Symbol('-'), length),
        "times" => (Kind::Symbol('*'), length),
        "multiplied" if by => (Kind::Symbol('*'), length + 3),
        "divided" if by => (Kind::Symbol('/'), length + 3),
        "to" if text[length..].starts_with(POWER) => (Kind::Symbol('^'), length + POWER.len()),
        "squared" => (Kind::Superscript(2.into()), length),
        "cubed" => (Kind::Superscript(3.into()), length),
        "percent" => (Kind::Symbol('%'), length),
        "deg" => (Kind::Symbol('°'), length),
        "degrees" if !text[length..].trim_start().starts_with('(') => (Kind::Symbol('°'), length),
        _ => (Kind::Name(word), length),
    }
}

fn superscript(text: &str) -> Result<Option<(Kind, usize)>> {
    let mut rest = text.strip_prefix('⁻').unwrap_or(text);
    let mut digits = String::new();
    while let Some((digit, raised)) =
        ('0'..='9').zip("⁰¹²³⁴⁵⁶⁷⁸⁹".chars()).find(|(_, raised)| rest.starts_with(*raised))
    {
        digits.push(digit);
        rest = &rest[raised.len_utf8()..];
    }
    if digits.is_empty() {
        return Ok(None);
    }
    let (size, _) = literal::read(&digits, false)?;
    Ok(Some((Kind::Superscript(if text.starts_with('⁻') { size.neg() } else { size }), text.len() - rest.len())))
}

fn unexpected(text: &str, at: usize, letter: char) -> String {
    let advice = match letter {
        '<' | '>' if text[at + 1..].starts_with(letter) => "For a shift write x * 2^n or x // 2^n.",
        '=' | '<' | '>' => "Equations and comparisons are not supported: give one expression to evaluate.",
        '|' => "Write abs(x) for an absolute value.",
        '\\' => "Write plain text and not LaTeX, as in sqrt(2)/3.",
        ':' => "Write / to divide. For times and dates use date_difference.",
        _ => "The operators are + - * / // % ^ and !.",
    };
    format!("Unexpected `{letter}` {}. {advice}", place(text, at))
}
