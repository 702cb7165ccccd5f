//! Word, PowerPoint, xlsx, xlsb, OpenDocument and EPUB. A changed byte would only fail the archive's checksum, so the
//! input is the parts themselves: for each a name, a line feed, the content and the byte 0xFE.

#![no_main]

use std::io::{Cursor, Write};

use toolcrib_extract::{Format, Options, read};
use zip::write::{SimpleFileOptions, ZipWriter};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for part in input.split(|byte| *byte == 0xFE) {
        let (name, content) = part.split_at(part.iter().position(|byte| *byte == b'\n').unwrap_or(0));
        if name.len() < 100 && archive.start_file(String::from_utf8_lossy(name), stored).is_ok() {
            archive.write_all(content.get(1..).unwrap_or_default()).unwrap();
        }
    }
    let bytes = archive.finish().unwrap().into_inner();
    if let Some(format) = Format::detect(&bytes, "") {
        let _ = read(&bytes, format, &Options { without_link_targets: true, ..Options::default() });
    }
});
