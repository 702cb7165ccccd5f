//! Each reader, through the public functions.

mod charsets;
mod docx;
mod email;
mod epub;
mod formats;
mod html;
mod html_meaning;
mod odt;
mod pdf;
mod pdf_layout;
mod pdf_scans;
mod pptx;
mod rtf;
mod workbook;

use toolcrib_extract::{Document, Error, Format, Options};

fn read_as(format: Format, bytes: &[u8]) -> Result<String, Error> {
    toolcrib_extract::read(bytes, format, &Options::default()).map(|document| document.text())
}

fn sample_bytes(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/samples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Reads some pages of a file in `samples`, or all of it if `pages` is empty.
fn sample_pages(name: &str, pages: &str) -> Result<Document, Error> {
    let (bytes, pages) = (sample_bytes(name), (!pages.is_empty()).then(|| pages.parse()).transpose()?);
    toolcrib_extract::read(&bytes, Format::detect(&bytes, name).unwrap(), &Options { pages, ..Options::default() })
}

fn sample(name: &str) -> String {
    sample_pages(name, "").unwrap().text()
}

/// How many random inputs a test tries. `PROPTEST_CASES` sets it, as it does in the other crates.
fn cases(usual: usize) -> usize {
    std::env::var("PROPTEST_CASES").map_or(usual, |count| count.parse().expect("PROPTEST_CASES is a number"))
}

/// Copies of `sample` with a few bytes changed, removed or repeated; the same ones on every run.
fn damaged_copies(sample: &[u8], count: usize) -> impl Iterator<Item = Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(7);
    (0..cases(count)).map(move |_| {
        let mut bytes = sample.to_vec();
        for _ in 0..random.usize(1..6) {
            let start = random.usize(..bytes.len());
            let end = (start + random.usize(1..20)).min(bytes.len());
            match random.u8(..4) {
                0 => bytes[start] = random.u8(..),
                1 => bytes[start] = random.u8(b'0'..=b'9'),
                2 => drop(bytes.drain(start..end)),
                _ => drop(bytes.splice(start..start, bytes[start..end].to_vec())),
            }
        }
        bytes
    })
}
