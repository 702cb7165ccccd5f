//! Pages that are pictures.

use toolcrib_extract::{Error, page_image};

use crate::pdf::{file, read};
use crate::{sample, sample_bytes, sample_pages};

/// A page that is filled by a picture of two by two pixels.
fn scan(page_entries: &str, image_entries: &str, samples: &[u8], operators: &str) -> Vec<u8> {
    let head = format!("7 0 obj <</Subtype/Image/Width 2/Height 2{image_entries}/Length {}>> stream\n", samples.len());
    let image = [head.as_bytes(), samples, b"\nendstream endobj"].concat();
    let content = format!("q 400 0 0 20 0 0 cm /I Do Q {operators}");
    file(&format!("/MediaBox[0 0 400 20]{page_entries}"), &image, "", content.as_bytes())
}

/// Which corners are dark: the top two and then the bottom two.
fn dark_corners(pdf: &[u8]) -> [bool; 4] {
    let picture = image::load_from_memory(&page_image(pdf, 1, 1 << 20).unwrap()).unwrap().to_luma8();
    let (right, bottom) = (picture.width() - 3, picture.height() - 3);
    [(2, 2), (right, 2), (2, bottom), (right, bottom)].map(|(x, y)| picture.get_pixel(x, y).0[0] < 128)
}

#[test]
fn a_page_without_text_is_named() {
    let note = "[There is no text on page 2: blank, or scanned.]";
    assert_eq!(sample("scanned-page.pdf"), format!("[Page 1]\nCover letter.\n\n[Page 3]\nClosing words.\n\n{note}"));
    let scanned = sample_pages("scanned-page.pdf", "2").unwrap();
    assert_eq!((scanned.text(), &scanned.scanned_pages), (note.into(), &vec![2]));
    assert_eq!(scanned.require_text(), Err(Error::NoText));
}

#[test]
fn a_stamp_does_not_pass_for_the_text_of_a_scan() {
    let stamped = read(&scan("", "/ImageMask true", b"\0\0", "BT /F 9 Tf (Copy) Tj ET")).unwrap();
    assert_eq!(stamped.text(), "Copy\n\n[Text in the picture that fills page 1 was not read.]");
    assert_eq!(stamped.scanned_pages, [1]);
}

#[test]
fn a_scan_is_shown_upright_in_any_colour_space() {
    for (entries, samples) in [
        ("/ColorSpace/DeviceGray/BitsPerComponent 8", &b"\0\xFF\xFF\xFF"[..]),
        ("/ColorSpace/DeviceGray/BitsPerComponent 1/Decode[1 0]", b"\x80\0"),
        ("/ColorSpace[/Indexed/DeviceRGB 1<FFFFFF000080>]/BitsPerComponent 4", b"\x10\0"),
        ("/ColorSpace/DeviceCMYK/BitsPerComponent 2", b"\x03\0\0\0"),
        ("/ImageMask true", b"\x40\xC0"),
    ] {
        assert_eq!(dark_corners(&scan("", entries, samples, "")), [true, false, false, false], "{entries}");
    }
    assert_eq!(dark_corners(&scan("/Rotate 90", "/ImageMask true", b"\x40\xC0", "")), [false, true, false, false]);
}

#[test]
fn a_picture_that_cannot_be_shown_says_why() {
    let error = |pdf: &[u8], page, size| page_image(pdf, page, size).unwrap_err().to_string();
    let letter = sample_bytes("scanned-page.pdf");
    assert_eq!(error(&letter, 1, 1 << 20), "page 1 has no scanned picture to show");
    assert_eq!(error(&letter, 4, 1 << 20), "there is no page 4: the last is 3");
    assert!(error(&scan("", "/ImageMask true", b"\0\0", ""), 1, 100).contains("does not fit in 100 bytes"));
    let huge = scan("", "/Width 60000/Height 60000/BitsPerComponent 8", b"\0", "");
    assert!(error(&huge, 1, 1 << 20).ends_with("is over 80 MiB"));
}
