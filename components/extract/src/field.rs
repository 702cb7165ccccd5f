//! The instructions of Word's fields, which RTF has too. Most fields store their result, and need no reading.

use std::rc::Rc;

use crate::markdown::{Formula, Style};
use crate::symbols::SymbolFont;

/// The words of an instruction. Quotes hold a word with spaces together.
fn words(instruction: &str) -> impl Iterator<Item = &str> {
    instruction.split('"').enumerate().flat_map(|(index, part)| {
        let is_quoted = index % 2 == 1;
        part.split(move |letter: char| !is_quoted && letter.is_whitespace()).filter(|word| !word.is_empty())
    })
}

fn switch<'a>(instruction: &'a str, name: &str) -> Option<&'a str> {
    words(instruction).skip_while(|word| *word != name).nth(1)
}

/// Where `HYPERLINK "https://example.com" \l "part"` leads.
pub fn link(instruction: &str) -> Option<Rc<str>> {
    let mut words = words(instruction);
    words.next().filter(|kind| kind.eq_ignore_ascii_case("HYPERLINK"))?;
    let target = words.next().filter(|target| !target.starts_with('\\'))?;
    Style::link_to(&switch(instruction, r"\l").map_or(target.into(), |anchor| format!("{target}#{anchor}")))
}

/// What a field shows that stores no result: a symbol, or an equation in Word's oldest form.
pub fn shown(instruction: &str) -> Option<String> {
    let (kind, rest) = instruction.trim().split_once(' ')?;
    match kind.to_ascii_uppercase().as_str() {
        "SYMBOL" => {
            let code = words(rest).next()?;
            let code = code.strip_prefix("0x").map_or(code.parse(), |hex| u32::from_str_radix(hex, 16)).ok()?;
            let (sign, font) = (char::from_u32(code)?, switch(instruction, r"\f").and_then(SymbolFont::named));
            Some(font.map_or(sign, |font| font.translate(sign)).into())
        }
        "EQ" => {
            let terms = rest.trim().strip_prefix(r"\f(").or(rest.trim().strip_prefix(r"\F("));
            let terms = terms.and_then(|terms| terms.strip_suffix(')')).filter(|terms| !terms.contains('\\'));
            let Some((above, below)) = terms.and_then(|terms| terms.split_once(';').or(terms.split_once(','))) else {
                return Some(format!("[Equation: {}]", rest.trim()));
            };
            let mut formula = Formula::default();
            formula.fraction(above, below);
            Some(formula.finish())
        }
        _ => None,
    }
}
