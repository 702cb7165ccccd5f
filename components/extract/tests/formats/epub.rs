use toolcrib_extract::{Error, Format};

use crate::docx::archive;
use crate::{read_as, sample};

fn book(encrypted: &str) -> Vec<u8> {
    let package = br#"<package><manifest><item id="a" href="a%20b.xhtml"/><item id="b" href="../b.xhtml"/>
        <item id="c" href="gone.xhtml"/></manifest>
        <spine><itemref idref="b"/><itemref idref="a"/><itemref idref="c"/></spine></package>"#;
    archive(&[
        ("META-INF/container.xml", br#"<container><rootfile full-path="text/book.opf"/></container>"#),
        ("META-INF/encryption.xml", format!(r#"<e><CipherReference URI="{encrypted}"/></e>"#).as_bytes()),
        ("text/book.opf", package),
        ("text/a b.xhtml", b"<html><head><title/></head><body><p><sup/>Second</p></body></html>"),
        ("b.xhtml", br#"<h1><a href="text/a b.xhtml">First</a></h1>"#),
    ])
}

#[test]
fn files_come_in_reading_order_and_a_missing_one_is_named() {
    let expected = "[Part 1]\n# First\n\n[Part 2]\nSecond\n\n[The file lacks part 3.]";
    assert_eq!(read_as(Format::Epub, &book("font.otf")).unwrap(), expected);
}

#[test]
fn its_stylesheets_raise_and_strike_out() {
    assert!(sample("tank.epub").contains("10^6 litres of H_2O at the café, for ~~80~~65 €."));
}

#[test]
fn a_copy_protected_book_is_refused() {
    assert_eq!(read_as(Format::Epub, &book("b.xhtml")), Err(Error::CopyProtected));
}
