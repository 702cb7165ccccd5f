//! What is known about particular MCP clients.

/// The starts of the names that Claude Code, Codex and Gemini CLI give in `clientInfo`.
const CUT_LONG_RESULTS: [&str; 3] = ["claude-code", "codex", "gemini-cli"];

/// They cut or hide a result of over 40,000 to 50,000 characters, and wrap it in words of their own first.
const THEIR_PAGE_SIZE: usize = 36_000;

/// The most that a client of this name passes on to its model whole.
pub fn page_size(name: &str) -> Option<usize> {
    CUT_LONG_RESULTS.iter().any(|known| name.starts_with(known)).then_some(THEIR_PAGE_SIZE)
}
