//! Keeping text in a CSV file from running as a formula when a spreadsheet opens it.

use super::json;

/// Whether a spreadsheet would calculate this cell. A signed number, or a lone sign, is harmless.
pub fn is_formula(cell: &str) -> bool {
    let cell = cell.trim_start();
    match cell.strip_prefix(['+', '-']) {
        Some(rest) => !json::is_number(rest) && !rest.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b',')),
        None => cell.starts_with(['=', '@', '＝', '＋', '－', '＠']),
    }
}

/// Whether a formula could do harm, unlike a phone number or an @name. Libraries such as openpyxl save any text that
/// starts with `=` as a formula; after other signs, harm takes a function call or a DDE link.
fn is_dangerous(formula: &str) -> bool {
    let calls = formula.match_indices('(').any(|(at, _)| formula[..at].ends_with(char::is_alphanumeric));
    calls || formula.contains('|') || formula.trim_start().starts_with(['=', '＝'])
}

/// Whether the cell has a guard that parsing leaves in place, so that saving the value elsewhere makes no formula.
pub fn keeps_guard(cell: &str) -> bool {
    let formula = cell.trim_start_matches('\'');
    formula.len() < cell.len() && is_formula(formula) && is_dangerous(formula)
}

/// Whether the cell gets an apostrophe in front. A harmless one that has apostrophes there already gets
/// another, so that [`unguard`] restores it exactly.
pub fn needs_guard(cell: &str) -> bool {
    is_formula(cell.trim_start_matches('\'')) && !keeps_guard(cell)
}

pub fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|_| needs_guard(cell)).unwrap_or(cell)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_guarded_and_signed_numbers_are_not() {
        for cell in ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "\r=1", "'+A1"] {
            assert!(needs_guard(cell), "{cell:?}");
        }
        for cell in ["-5", "+1.5", "-1,5", "-1e-3", "-", "a=b", "'tis", "", "'=1"] {
            assert!(!needs_guard(cell), "{cell:?}");
        }
    }

    #[test]
    fn parsing_removes_a_guard_only_from_harmless_text() {
        for cell in ["'=1+1", "' =A1", "'@SUM(A1)", "'+cmd|' /C calc'!A0"] {
            assert_eq!(unguard(cell), cell);
        }
        for cell in ["'+44 (0)20 7946", "'@ann", "'- buy milk"] {
            assert_eq!(unguard(cell), &cell[1..]);
        }
    }
}
