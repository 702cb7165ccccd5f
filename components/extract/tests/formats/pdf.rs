use std::io::Write;

use flate2::{Compression, write::ZlibEncoder};
use toolcrib_extract::{Error, pdf};

const REPORT: &[u8] = include_bytes!("../samples/report.pdf");
const FIRST_PAGE: &str = "The boiler is due for service.\nIt costs €80 at the café.";

/// One page with no cross-reference table. `/F` is Helvetica, `/H` shows `abc` as Hebrew, `/U` has no
/// Unicode mapping, and the form `/X` draws a word and then itself.
fn page(filter: &str, content: &[u8]) -> Vec<u8> {
    let form = "BT /F 10 Tf (form) Tj ET /X Do";
    let head = format!(
        "%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj\n\
        3 0 obj <</Type/Page/Parent 2 0 R/Contents 5 0 R/Resources<</XObject<</X 4 0 R>>/Font<<\
        /F<</Subtype/Type1/BaseFont/Helvetica>>\
        /H<</Subtype/Type1/BaseFont/Helvetica/FirstChar 97/LastChar 99/Widths[500 500 500]\
        /Encoding<</Differences[97/alef/bet/gimel]>>>>/U<</Subtype/Type0>>>>>>>> endobj\n\
        4 0 obj <</Subtype/Form/Length {}>> stream\n{form}\nendstream endobj\n5 0 obj <<{filter}/Length {}>> stream\n",
        form.len(),
        content.len()
    );
    [head.as_bytes(), content, b"\nendstream endobj\ntrailer <</Root 1 0 R>>\n%%EOF"].concat()
}

fn text(operators: &str) -> String {
    pdf::extract(&page("", format!("BT /F 10 Tf 12 TL {operators} ET").as_bytes())).unwrap().text
}

#[test]
fn standard_embedded_and_chinese_fonts_are_read() {
    for bytes in [REPORT, &[b"\xEF\xBB\xBF\r\n", REPORT].concat()] {
        let extracted = pdf::extract(bytes).unwrap();
        assert_eq!(extracted.title.unwrap(), "Boiler report – März");
        assert_eq!(extracted.text, format!("{FIRST_PAGE}\n\nŁodz file\n\n明天在北京开会"));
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
    assert_eq!(pdf::extract(&page("", b"/X Do")).unwrap().text, "form");
}

#[test]
fn only_a_password_to_open_stops_reading() {
    assert_eq!(pdf::extract(include_bytes!("../samples/restricted.pdf")).unwrap().text, FIRST_PAGE);
    assert_eq!(pdf::extract(include_bytes!("../samples/locked.pdf")), Err(Error::Encrypted));
}

#[test]
fn a_file_without_text_says_why() {
    assert_eq!(pdf::extract(&page("", b"BI /W 1 /H 1 /BPC 8 /CS /G ID x EI")), Err(Error::NoText));
    assert_eq!(pdf::extract(&page("", b"BT /U 10 Tf <00010002> Tj ET")), Err(Error::UnreadableFonts));
    for bytes in [&b""[..], b"<html>Not found</html>", &REPORT[..200]] {
        assert!(matches!(pdf::extract(bytes), Err(Error::Corrupt(_))));
    }
}

#[test]
fn a_file_cut_short_never_passes_for_whole() {
    let text = pdf::extract(&REPORT[..REPORT.len() - 100]).unwrap().text;
    assert!(text.starts_with(FIRST_PAGE) && text.ends_with("text may be missing.]"), "{text}");
}

#[test]
fn a_page_that_inflates_past_the_limit_is_refused() {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(&vec![b' '; 33 << 20]).unwrap();
    let error = pdf::extract(&page("/Filter/FlateDecode", &encoder.finish().unwrap())).unwrap_err();
    assert_eq!(error.to_string(), "the file is too large: the content of one page is over 32 MiB");
}

#[test]
fn damage_gives_text_or_an_error_and_never_a_panic() {
    let sample = page("", b"q 2 0 0 2 9 9 cm BT /F 10 Tf [(a) -300 (b)] TJ /H 9 Tf 1 2 (abc) \" ET /X Do Q");
    let outcomes: Vec<_> = crate::damaged_copies(&sample, 500).map(|bytes| pdf::extract(&bytes)).collect();
    assert!(outcomes.iter().flatten().all(|extracted| !extracted.text.is_empty()));
    assert!(outcomes.iter().any(Result::is_ok) && outcomes.iter().any(Result::is_err));
}
