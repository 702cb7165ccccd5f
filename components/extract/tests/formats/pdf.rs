use std::io::Write;

use flate2::{Compression, write::ZlibEncoder};
use toolcrib_extract::{Document, Error, Format, Options};

use crate::sample;

const REPORT: &[u8] = include_bytes!("../samples/report.pdf");
const FIRST_PAGE: &str = "The boiler is due for service.\nIt costs €80 at the café.";

pub fn read(bytes: &[u8]) -> Result<Document, Error> {
    toolcrib_extract::read(bytes, Format::Pdf, &Options::default())
}

/// One page with no cross-reference table. `/F` is Helvetica, `/H` shows `abc` as Hebrew, `/W` is Wingdings, `/U` has
/// no Unicode mapping, the form `/X` draws a word and then itself, and the layer `/Off` is switched off.
/// `entries` are added to the page, and `objects`, numbered from 7, to the file. Number 8 is the font `/E`.
pub fn file(entries: &str, objects: &[u8], filter: &str, content: &[u8]) -> Vec<u8> {
    let form = "BT /F 10 Tf (form) Tj ET /X Do";
    let head = format!(
        "%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R/OCProperties<</D<</OFF[6 0 R]>>>>>> endobj\n\
        2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj\n6 0 obj <</Type/OCG>> endobj\n\
        3 0 obj <</Type/Page/Parent 2 0 R/Contents 5 0 R{entries}\
        /Resources<</XObject<</X 4 0 R/I 7 0 R>>/Properties<</Off 6 0 R>>/Font<<\
        /F<</Subtype/Type1/BaseFont/Helvetica>>/W<</Subtype/TrueType/BaseFont/Wingdings/Encoding/WinAnsiEncoding>>\
        /H<</Subtype/Type1/BaseFont/Helvetica/FirstChar 97/LastChar 99/Widths[500 500 500]\
        /Encoding<</Differences[97/alef/bet/gimel]>>>>/E 8 0 R/U<</Subtype/Type0>>>>>>>> endobj\n\
        4 0 obj <</Subtype/Form/Length {}>> stream\n{form}\nendstream endobj\n5 0 obj <<{filter}/Length {}>> stream\n",
        form.len(),
        content.len()
    );
    [head.as_bytes(), content, b"\nendstream endobj\n", objects, b"\ntrailer <</Root 1 0 R>>\n%%EOF"].concat()
}

fn page(filter: &str, content: &[u8]) -> Vec<u8> {
    file("", b"", filter, content)
}

/// The text of a page that starts writing at 72, 700.
pub fn text(operators: &str) -> String {
    annotated("", operators)
}

fn annotated(annotations: &str, operators: &str) -> String {
    let appearance =
        b"7 0 obj <</BBox[0 0 100 14]/Length 37>> stream\nBT /F 10 Tf 2 3 Td ($1,200.00) Tj ET \nendstream endobj";
    let content = format!("BT /F 10 Tf 12 TL 72 700 Td {operators} ET");
    read(&file(&format!("/Annots[{annotations}]"), appearance, "", content.as_bytes())).unwrap().text()
}

#[test]
fn standard_embedded_and_chinese_fonts_are_read() {
    for bytes in [REPORT, &[b"\xEF\xBB\xBF\r\n", REPORT].concat()] {
        let extracted = read(bytes).unwrap();
        assert_eq!(extracted.title.as_deref().unwrap(), "Boiler report – März");
        assert_eq!(extracted.text(), format!("[Page 1]\n{FIRST_PAGE}\n\n[Page 2]\nŁodz file\n\n明天在北京开会"));
    }
}

#[test]
fn gaps_make_words_lines_and_paragraphs() {
    assert_eq!(text("[(W) 80 (ord) -250 (gap)] TJ (next) ' 0 -30 Td (far) Tj"), "Word gap\nnext\n\nfar");
    assert_eq!(text("1.8 Tc (SPACED OUT) Tj"), "SPACED OUT");
    assert_eq!(text("0 1 -1 0 50 50 Tm [(on) -300 (its)] TJ (side) '"), "on its\nside");
}

#[test]
fn typesetting_does_not_hide_words_from_a_search() {
    assert_eq!(text("(main-) Tj (tenance in Baden-) ' (Baden) '"), "maintenance in Baden-\nBaden");
    assert_eq!(text(r"[(caf) -110 (\302) 444 (e)] TJ"), "café");
    assert_eq!(text("[(b) 540 (b) (ook)] TJ"), "book");
    assert_eq!(text("/Span <</ActualText (six)>> BDC (VI) Tj EMC ( days) Tj"), "six days");
    assert_eq!(text("(12 ) Tj /H 10 Tf (cba) Tj"), "אבג 12");
}

#[test]
fn the_invisible_text_over_a_scan_is_read() {
    assert_eq!(text("3 Tr (recognised) Tj"), "recognised");
}

#[test]
fn a_form_that_draws_itself_is_read_once() {
    assert_eq!(read(&page("", b"/X Do")).unwrap().text(), "form");
}

#[test]
fn only_a_password_to_open_stops_reading() {
    assert_eq!(read(include_bytes!("../samples/restricted.pdf")).unwrap().text(), FIRST_PAGE);
    assert_eq!(read(include_bytes!("../samples/locked.pdf")), Err(Error::Encrypted));
}

#[test]
fn a_file_without_text_says_why() {
    assert_eq!(
        read(&page("", b"BI /W 1 /H 1 /BPC 8 /CS /G ID x EI")).and_then(Document::require_text),
        Err(Error::NoText)
    );
    assert_eq!(read(&page("", b"BT /U 10 Tf <00010002> Tj ET")), Err(Error::UnreadableFonts));
    for bytes in [&b""[..], b"<html>Not found</html>", &REPORT[..200]] {
        assert!(matches!(read(bytes), Err(Error::Corrupt(_))));
    }
}

#[test]
fn a_file_cut_short_never_passes_for_whole() {
    let text = read(&REPORT[..REPORT.len() - 100]).unwrap().text();
    assert!(text.contains(FIRST_PAGE) && text.ends_with("text may be missing.]"), "{text}");
}

#[test]
fn a_page_that_inflates_past_the_limit_is_refused() {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(&vec![b' '; 33 << 20]).unwrap();
    let error = read(&page("/Filter/FlateDecode", &encoder.finish().unwrap())).unwrap_err();
    assert_eq!(error.to_string(), "the file is too large: the content of one page is over 32 MiB");
}

#[test]
fn a_font_that_inflates_past_the_limit_is_refused() {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(&vec![b' '; 49 << 20]).unwrap();
    let bomb = encoder.finish().unwrap();
    let head = format!("7 0 obj <</Filter/FlateDecode/Length {}>> stream\n", bomb.len());
    for entry in ["/ToUnicode 7 0 R", "/DescendantFonts[<</FontDescriptor<</FontFile2 7 0 R>>>>]"] {
        let font = format!("\nendstream endobj\n8 0 obj <</Subtype/Type1/BaseFont/Helvetica{entry}>> endobj");
        let error = read(&file("", &[head.as_bytes(), &bomb, font.as_bytes()].concat(), "", b"BT /E 9 Tf (a) Tj ET"));
        assert_eq!(error.unwrap_err().to_string(), "the file is too large: one font, unpacked, is over 48 MiB");
    }
}

#[test]
fn damage_gives_text_or_an_error_and_never_a_panic() {
    let sample = page("", b"q 2 0 0 2 9 9 cm BT /F 10 Tf [(a) -300 (b)] TJ /H 9 Tf 1 2 (abc) \" ET /X Do Q");
    let outcomes: Vec<_> = crate::damaged_copies(&sample, 500).map(|bytes| read(&bytes)).collect();
    assert!(outcomes.iter().flatten().all(|extracted| !extracted.text().is_empty()));
    assert!(outcomes.iter().any(Result::is_ok) && outcomes.iter().any(Result::is_err));
}

#[test]
fn fonts_without_a_unicode_table_give_their_letters_or_a_note() {
    assert_eq!(sample("cjk.pdf"), "Menu of the day\n\nあい");
    assert_eq!(text(r"/W 10 Tf (\376) Tj /F 10 Tf ( yes ) Tj /W 10 Tf (\250) Tj /F 10 Tf ( no) Tj"), "☑ yes ☐ no");
    let note = "[On page 1, \u{FFFD} stands for characters that the font does not name.]";
    assert_eq!(text("(Dose ) Tj /U 10 Tf <01> Tj"), format!("Dose \u{FFFD}\n\n{note}"));
}

#[test]
fn fields_give_their_values_beside_their_labels() {
    assert_eq!(sample("form.pdf"), "Timber: Walnut");
    let field =
        |entries: &str| annotated(&format!("<</Subtype/Widget/Rect[150 697 250 711]{entries}>>"), "(A:) Tj (B) '");
    for (entries, shown) in [
        ("/FT/Btn/AS/Yes", " ☒"),
        ("/FT/Btn/AS/Off/V/Yes", " ☐"),
        ("/Parent<</FT/Btn/V/Red>>/AP<</N<</Blue 7 0 R>>>>", " ☐"),
        ("/Parent<</FT/Btn/V/Red>>/AP<</N<</Red 7 0 R>>>>", " ☒"),
        ("/FT/Ch/V[(de)(Spain)]/Opt[[(de)(Germany)](Spain)]", " Germany, Spain"),
        ("/FT/Tx/V(1200)/AP<</N 7 0 R>>", " $1,200.00"),
        ("/FT/Tx/V(secret)/Ff 8192", ""),
        ("/FT/Tx/V(hidden)/F 2", ""),
    ] {
        assert_eq!(field(entries), format!("A:{shown}\nB"), "{entries}");
    }
}

#[test]
fn comments_and_links_are_given() {
    let link = "<</Subtype/Link/Rect[91 697 120 710]/A<</URI(https://a.test/)>>>>";
    let note = "<</Subtype/Text/Rect[0 0 9 9]/T(Ann)/Contents(Slipped to July)>>";
    let expected = "See [plan](https://a.test/)\n\n[Comment by Ann: Slipped to July]";
    assert_eq!(annotated(&format!("{link}{note}"), "(See plan) Tj"), expected);
}

#[test]
fn struck_text_is_marked_and_underlined_text_is_not() {
    assert_eq!(text("(8065) Tj ET 72 703 m 83 703 l S BT"), "~~80~~65");
    assert_eq!(text("(8065) Tj ET 72 698 11 0.5 re f BT"), "8065");
    assert_eq!(annotated("<</Subtype/StrikeOut/Rect[72 697 83 709]>>", "(8065) Tj"), "~~80~~65");
}

#[test]
fn text_that_does_not_show_is_left_out_with_a_note() {
    for hidden in ["1 g (80) Tj", "3 Tr (80) Tj", "/OC /Off BDC (80) Tj EMC", "0 -900 Td (80) Tj"] {
        let expected = "65\n\n[Text that does not show on page 1 was left out.]";
        assert_eq!(text(&format!("(65) Tj {hidden}")), expected, "{hidden}");
    }
    assert_eq!(text("ET 60 690 99 30 re f BT 72 700 Td 1 g (White on black) Tj"), "White on black");
}
