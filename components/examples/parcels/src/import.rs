use toolcrib_sdk::{Result, files, tool};

/// Watches every tracking code in a text file.
#[tool(idempotent)]
pub fn import_codes(
    /// The file.
    path: String,
) -> Result<Vec<String>> {
    let text = std::fs::read_to_string(files::resolve(&path))?;
    crate::watch::watch(text.split_whitespace().map(String::from).collect())
}
