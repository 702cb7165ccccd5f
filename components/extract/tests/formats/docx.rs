use std::io::{Cursor, Write};

use toolcrib_extract::{Document, Error, Format, Options};
use zip::write::{SimpleFileOptions, ZipWriter};

const MINUTES: &[u8] = include_bytes!("../samples/minutes.docx");

fn read(bytes: &[u8]) -> Result<Document, Error> {
    toolcrib_extract::read(bytes, Format::Docx, &Options::default())
}

fn archive(parts: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn document(body: &str) -> Vec<u8> {
    format!("<w:document><w:body>{body}</w:body></w:document>").into()
}

fn text(body: &str) -> String {
    read(&archive(&[("word/document.xml", &document(body))])).unwrap().text()
}

#[test]
fn headings_lists_tables_and_footers_become_markdown() {
    let extracted = read(MINUTES).unwrap();
    assert_eq!(extracted.title.as_deref().unwrap(), "Minutes & actions");
    let expected = "# Meeting\n\nThe boiler costs <€80> & more.\n\n## Actions\n\n1. Call\n2. Pay\n- Soon\n\n\
        | Part | Price |\n| --- | --- |\n| Valve \\| seal | 007 |\n\nInternal";
    assert_eq!(extracted.text(), expected);
}

#[test]
fn tracked_changes_read_as_accepted_and_field_codes_are_left_out() {
    let body = "<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:t>Pay</w:t><w:tab/><w:del><w:delText>5</w:delText></w:del>\
        <w:ins><w:t>&#54;</w:t></w:ins><w:moveFrom><w:t>moved</w:t></w:moveFrom><w:instrText>PAGE</w:instrText></w:p>";
    assert_eq!(text(body), "Pay\t6");
}

#[test]
fn a_text_box_is_read_once() {
    let inner = "<w:p><w:t>Box</w:t></w:p>";
    let body = format!(
        "<w:p><w:t>Out</w:t><mc:Choice>{inner}</mc:Choice><mc:Fallback>{inner}</mc:Fallback><w:t>er</w:t></w:p>"
    );
    assert_eq!(text(&body), "Box\n\nOuter");
}

#[test]
fn links_notes_and_translated_styles_are_found_through_relations() {
    let body = r#"<w:p><w:pPr><w:pStyle w:val="berschrift1"/></w:pPr><w:t>Plan</w:t></w:p>
        <w:p><w:hyperlink r:id="a"><w:t>Site</w:t></w:hyperlink><w:footnoteReference w:id="2"/></w:p>"#;
    let relations = br#"<R><R Id="a" Type="x/hyperlink" Target="https://a.test/?b&amp;c"/>
        <R Id="b" Type="x/footnotes" Target="notes.xml"/></R>"#;
    let extracted = read(&archive(&[
        ("_rels/.rels", br#"<R><R Id="a" Type="x/officeDocument" Target="/word/document2.xml"/></R>"#),
        ("word/document2.xml", &document(body)),
        ("word/_rels/document2.xml.rels", relations),
        ("word/notes.xml", br#"<w:footnote w:id="2"><w:p><w:t> Source</w:t></w:p></w:footnote>"#),
        ("word/styles.xml", br#"<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>"#),
    ]));
    let extracted = extracted.unwrap();
    assert_eq!(extracted.title.as_deref().unwrap(), "Plan");
    assert_eq!(extracted.text(), "# Plan\n\n[Site](https://a.test/?b&c)[^2]\n\n[^2]: Source");
}

#[test]
fn merged_and_nested_cells_keep_their_columns() {
    let cell = |text| format!("<w:tc><w:p><w:t>{text}</w:t></w:p></w:tc>");
    let [a, b, c, d] = ["a", "b", "c", "d"].map(cell);
    let wide = format!(r#"<w:tc><w:gridSpan w:val="2"/><w:tbl><w:tr>{a}{b}</w:tr></w:tbl></w:tc>"#);
    let body = format!("<w:tbl><w:tr>{wide}{c}</w:tr><w:tr>{d}{d}{d}</w:tr></w:tbl>");
    assert_eq!(text(&body), "| a b |  | c |\n| --- | --- | --- |\n| d | d | d |");
}

#[test]
fn other_files_are_named_for_what_they_are() {
    let stream_name = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes);
    let encrypted: Vec<u8> = b"\xD0\xCF\x11\xE0".iter().copied().chain(stream_name).collect();
    assert_eq!(read(&encrypted), Err(Error::Encrypted));
    assert_eq!(read(b"\xD0\xCF\x11\xE0 and so on"), Err(Error::LegacyOffice));
    for bytes in [&MINUTES[..5000], b"text", &archive(&[("xl/workbook.xml", b"<workbook/>")])] {
        assert!(matches!(read(bytes), Err(Error::Corrupt(_))));
    }
}

#[test]
fn deep_or_huge_xml_is_refused() {
    let deep = archive(&[("word/document.xml", &document(&"<w:tbl>".repeat(2000)))]);
    assert_eq!(read(&deep), Err(Error::TooLarge("its XML is nested over 1000 deep".into())));

    let mut huge = archive(&[("word/document.xml", &document(""))]);
    let entry = huge.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
    huge[entry + 24..entry + 28].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    assert_eq!(read(&huge), Err(Error::TooLarge("its unpacked XML is over 100 MiB".into())));
}

#[test]
fn a_damaged_archive_gives_the_right_text_or_an_error() {
    let sample = archive(&[("word/document.xml", &document("<w:p><w:t>The boiler is due in March.</w:t></w:p>"))]);
    for extracted in crate::damaged_copies(&sample, 500).flat_map(|bytes| read(&bytes)) {
        assert_eq!(extracted.text(), "The boiler is due in March.");
    }
}

#[test]
fn no_order_of_elements_loses_a_paragraph() {
    let tags = ["p", "tbl", "tr", "tc", "hyperlink", "gridSpan", "numId", "ilvl", "outlineLvl", "footnote"];
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..crate::cases(300) {
        let mut body = String::from("<w:p><w:t>kept</w:t></w:p>");
        for _ in 0..random.usize(..12) {
            let (tag, value) = (tags[random.usize(..tags.len())], random.u32(..) >> random.u32(..32));
            body = match random.bool() {
                true => format!(r#"<w:{tag} w:val="{value}">{body}</w:{tag}>"#),
                false => format!(r#"<w:{tag} w:val="{value}"/>{body}"#),
            };
        }
        assert!(text(&body).contains("kept"), "{body}");
    }
}
