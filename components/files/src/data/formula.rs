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

/// Whether the cell gets an apostrophe in front. One that has apostrophes there already gets
/// another, so that [`unguard`] restores every text exactly.
pub fn needs_guard(cell: &str) -> bool {
    is_formula(cell.trim_start_matches('\''))
}

pub fn unguard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_guarded_and_signed_numbers_are_not() {
        for cell in ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "\r=1", "'=1"] {
            assert!(needs_guard(cell), "{cell:?}");
        }
        for cell in ["-5", "+1.5", "-1,5", "-1e-3", "-", "a=b", "'tis", ""] {
            assert!(!needs_guard(cell), "{cell:?}");
        }
    }
}
