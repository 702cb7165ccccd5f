#![no_main]

use toolcrib_extract::{Format, Options, page_image, read};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(document) = read(input, Format::Pdf, &Options::default()) else { return };
    assert!(document.parts.is_sorted_by_key(|part| part.location.as_ref().map(|page| page.number())));
    // Painting a page takes as long as a thousand readings, so few inputs are painted.
    if let Some(page) = document.scanned_pages.first().filter(|_| input.len().is_multiple_of(64)) {
        let _ = page_image(input, *page, 1 << 20);
    }
});
