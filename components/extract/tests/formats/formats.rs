//! Telling formats apart, and choosing pages.

use toolcrib_extract::{Format, Location, Options, Pages, media_type, read};

use crate::{sample_bytes, sample_pages};

#[test]
fn the_bytes_outrank_the_name() {
    assert_eq!(Format::detect(&sample_bytes("report.pdf"), "report.html"), Some(Format::Pdf));
    assert_eq!(Format::detect(b"<p>Hi", "/a.b/Page.HTM"), Some(Format::Html));
    assert_eq!(Format::detect(b"<p>Hi", "notes.txt"), None);
}

#[test]
fn text_that_starts_like_a_signature_is_text() {
    for text in ["GIF89a is a format", "BMW,2019,grün", "ID3,name", "MZ", "It starts with %PDF-1.7", "<html>", ""] {
        assert_eq!(media_type(text.as_bytes()), None, "{text}");
    }
    assert_eq!(media_type(b"GIF89a\x01\0\x01\0"), Some("image/gif"));
}

#[test]
fn a_range_selects_pages_in_order() {
    let select = |range: &str| Pages::select(Some(&range.parse()?), 6);
    assert_eq!(select("5-, 1,2 - 3,2"), Ok(vec![1, 2, 3, 5, 6]));
    assert_eq!(select("6-99"), Ok(vec![6]));
    assert_eq!(select("7").unwrap_err().to_string(), "there is no page 7: the last is 6");
    for bad in ["", "0", "3-2", "-2", "two", "1,,2"] {
        assert!(select(bad).unwrap_err().to_string().contains("looks like"), "{bad}");
    }
}

#[test]
fn parts_carry_their_pages() {
    let document = sample_pages("scanned-page.pdf", "3").unwrap();
    assert_eq!((document.page_count, &document.parts[0].location), (Some(3), &Some(Location::Page(3))));
    assert_eq!(document.text(), "[Page 3]\nClosing words.");
    assert!(sample_pages("minutes.docx", "1").unwrap_err().to_string().contains("no fixed pages"));
}

#[test]
fn an_archive_is_known_by_what_it_holds() {
    for name in ["tank.docx", "tank.odt", "tank.epub", "tank.rtf", "harvest.pptx"] {
        assert_eq!(Format::detect(&sample_bytes(name), "download.pdf"), Format::by_name(name), "{name}");
    }
    assert_eq!(Format::detect(&crate::docx::archive(&[("notes.txt", b"Hi")]), "a.zip"), None);
}

#[test]
fn one_document_reads_the_same_in_each_format() {
    let expected = "# Tank\n\nIt holds 10^6 litres of H_2O at the café, for ~~80~~65 €. \
        See [the plan](https://example.org/plan). Привет, 北京.\n\n## Steps\n\n7. Rinse\n   a. Lid\n   b. Tap\n8. Dry\n\n\
        | Barn | Crop | Crop |\n| --- | --- | --- |\n| North | oats | 4 |\n| North | rye | 2 |\n\nThe end.";
    for name in ["tank.html", "tank.docx", "tank.odt", "tank.rtf"] {
        let (bytes, format) = (sample_bytes(name), Format::by_name(name).unwrap());
        let document = read(&bytes, format, &Options::default()).unwrap();
        assert_eq!((document.title.as_deref(), &*document.text()), (Some("Tank report"), expected), "{name}");
        let bare = read(&bytes, format, &Options { without_link_targets: true, ..Options::default() }).unwrap();
        assert_eq!(bare.text(), expected.replace("[the plan](https://example.org/plan)", "the plan"), "{name}");
    }
}

#[test]
fn damage_gives_text_or_an_error_and_never_a_panic() {
    for name in ["tank.html", "tank.rtf", "tank.eml", "tank.epub", "unread-format.pptx", "form.pdf", "cjk.pdf"] {
        let read = |bytes: Vec<u8>| crate::read_as(Format::by_name(name).unwrap(), &bytes).ok();
        assert!(crate::damaged_copies(&sample_bytes(name), 100).filter_map(read).count() > 0, "{name}");
    }
}
