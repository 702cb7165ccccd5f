#![no_main]

use toolcrib_extract::{Format, Options, read};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = read(input, Format::Rtf, &Options::default());
});
