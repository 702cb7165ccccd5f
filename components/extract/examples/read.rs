//! Prints what the readers make of a file: `cargo run -p toolcrib-extract --example read FILE [PAGES]`.

use toolcrib_extract::{Document, Format, Options, decode, read};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("name a file")?;
    let pages = std::env::args().nth(2).map(|pages| pages.parse()).transpose()?;
    let bytes = std::fs::read(&path)?;
    let document = match Format::detect(&bytes, &path) {
        Some(format) => read(&bytes, format, &Options { pages, ..Options::default() })?,
        None => Document::unpaged(None, decode(&bytes, None)),
    };
    println!("Title: {}\n\n{}", document.title.as_deref().unwrap_or_default(), document.text());
    Ok(())
}
