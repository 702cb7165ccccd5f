#![no_main]

use toolcrib_extract::{Format, Options, read};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(page) = read(input, Format::Html, &Options { url: Some("https://a.test/"), ..Options::default() }) {
        let text = page.body();
        assert!(page.anchors.iter().all(|(_, offset)| text.is_char_boundary(*offset)));
    }
});
