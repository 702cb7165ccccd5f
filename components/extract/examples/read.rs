//! Prints what the readers make of a file: `cargo run -p toolcrib-extract --example read FILE`.

use toolcrib_extract::{Extracted, decode, docx, html, pdf};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("name a file")?;
    let bytes = std::fs::read(&path)?;
    let extracted = match path.to_lowercase().rsplit('.').next() {
        Some("html" | "htm") => html::extract(&bytes, None, None)?,
        Some("pdf") => pdf::extract(&bytes)?,
        Some("docx") => docx::extract(&bytes)?,
        _ => Extracted { title: None, text: decode(&bytes, None) },
    };
    println!("Title: {}\n\n{}", extracted.title.unwrap_or_default(), extracted.text);
    Ok(())
}
