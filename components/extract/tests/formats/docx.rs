use std::io::{Cursor, Write};

use toolcrib_extract::{Document, Error, Format, Options};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::sample;

const MINUTES: &[u8] = include_bytes!("../samples/minutes.docx");

fn read(bytes: &[u8]) -> Result<Document, Error> {
    toolcrib_extract::read(bytes, Format::Docx, &Options::default())
}

pub fn archive(parts: &[(&str, &[u8])]) -> Vec<u8> {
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
    assert_eq!(text(body), "Pay\t6\n\n[Tracked changes are shown as accepted.]");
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
    assert_eq!(text(&body), "| a, b | a, b | c |\n| --- | --- | --- |\n| d | d | d |");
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
    assert_eq!(read(&deep), Err(Error::TooLarge("its XML is nested over 256 deep".into())));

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

/// The text of one paragraph that holds `runs`.
fn line(runs: &str) -> String {
    text(&format!("<w:p>{runs}</w:p>"))
}

fn run(properties: &str, text: &str) -> String {
    format!("<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>")
}

#[test]
fn raised_and_lowered_text_stays_apart() {
    assert_eq!(sample("raised.docx"), "The tank holds 10^6 litres.");
    let (raised, lowered) = (r#"<w:vertAlign w:val="superscript"/>"#, r#"<w:position w:val="-6"/>"#);
    assert_eq!(line(&[run("", "2"), run(raised, "n"), run(raised, "+1 "), run("", "ways")].concat()), "2^(n+1) ways");
    assert_eq!(line(&[run("", "101"), run(lowered, "2"), run("", "1")].concat()), "101_(2)1");
    assert_eq!(line(&[run("", "1"), run(raised, "st")].concat()), "1st");
    assert_eq!(line(&run(raised, "The whole line")), "The whole line");
}

#[test]
fn equations_keep_their_structure() {
    let fraction = "<m:f><m:num><m:t>1</m:t></m:num><m:den><m:t>2</m:t></m:den></m:f>";
    assert_eq!(line(&format!("{}<m:oMath>{fraction}</m:oMath>{}", run("", "3"), run("", "cups"))), "3 1/2 cups");
    let power = "<m:sSup><m:e><m:t>x</m:t></m:e><m:sup><m:t>2</m:t></m:sup></m:sSup>";
    let root = format!("<m:rad><m:deg/><m:e>{power}<m:t>+1</m:t></m:e></m:rad>");
    let equation = format!("<m:oMath><m:f><m:num><m:t>a+b</m:t></m:num><m:den>{root}</m:den></m:f></m:oMath>");
    assert_eq!(line(&equation), "(a+b)/(√(x^2+1))");
    assert_eq!(line(r#"<w:fldSimple w:instr="EQ \f(3,4)"/>"#), "3/4");
}

#[test]
fn symbols_and_boxes_are_kept() {
    assert_eq!(sample("symbol-1.docx"), "Insured: ☑ yes ☐ no");
    assert_eq!(sample("symbol-2.docx"), "Insured: ☐ yes ☑ no");
    assert_eq!(line(&[run("", "50 "), run(r#"<w:rFonts w:ascii="Symbol"/>"#, "m"), run("", "g")].concat()), "50 μg");
    assert_eq!(line(r#"<w:sym w:font="Webdings" w:char="F021"/>"#), "\u{FFFD}");
    let field = |data| line(&format!(r#"<w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar>"#));
    assert_eq!(field(r#"<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>"#), "☒");
    assert_eq!(field(r#"<w:checkBox><w:default w:val="0"/></w:checkBox>"#), "☐");
    let list = r#"<w:ddList><w:result w:val="1"/><w:listEntry w:val="Oak"/><w:listEntry w:val="Ash"/></w:ddList>"#;
    assert_eq!(field(list), "Ash");
}

#[test]
fn withdrawn_text_is_marked_or_left_out_with_a_note() {
    assert_eq!(sample("withdrawn.docx"), "The fee is ~~80~~65 pounds.");
    let fee = |properties| line(&[run(properties, "80"), run("", "65")].concat());
    assert_eq!(fee("<w:vanish/>"), "65\n\n[Hidden text was left out.]");
    assert_eq!(fee(r#"<w:color w:val="FFFFFF"/>"#), "[White text: 80]65");
    assert_eq!(fee(r#"<w:strike w:val="0"/><w:color w:val="FFFFFF"/><w:shd w:fill="000080"/>"#), "8065");

    let styles = br#"<w:styles><w:style w:styleId="Old"><w:rPr><w:dstrike/></w:rPr></w:style>
        <w:style w:styleId="Older"><w:basedOn w:val="Old"/></w:style></w:styles>"#;
    let body = document(&format!("<w:p>{}</w:p>", run(r#"<w:rStyle w:val="Older"/>"#, "80")));
    assert_eq!(read(&archive(&[("word/document.xml", &body), ("word/styles.xml", styles)])).unwrap().text(), "~~80~~");
}

#[test]
fn lists_and_headings_have_the_labels_that_word_shows() {
    assert!(sample("numbering.docx").contains("# 2 Payment\n\n## 2.1 Refunds"));
    assert_eq!(sample("list-count.docx"), "7. Rinse\n8. Dry");
    let numbering = br#"<w:numbering><w:abstractNum w:abstractNumId="0">
        <w:lvl w:ilvl="0"><w:start w:val="4"/><w:numFmt w:val="upperRoman"/><w:lvlText w:val="Article %1"/></w:lvl>
        <w:lvl w:ilvl="1"><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="(%2)"/></w:lvl></w:abstractNum>
        <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num><w:num w:numId="2"><w:abstractNumId w:val="0"/></w:num>
        </w:numbering>"#;
    let item = |(list, level)| {
        format!(
            r#"<w:p><w:pPr><w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{list}"/></w:numPr></w:pPr><w:t>x</w:t></w:p>"#
        )
    };
    let body = document(&[(1, 0), (1, 1), (1, 1), (2, 0), (2, 1)].map(item).concat());
    let text = read(&archive(&[("word/document.xml", &body), ("word/numbering.xml", numbering)])).unwrap().text();
    assert_eq!(text, "Article IV x\n   (a) x\n   (b) x\nArticle V x\n   (a) x");
}

#[test]
fn a_merged_cell_is_in_each_row_that_it_covers() {
    assert!(sample("merged.docx").ends_with("| North | oats |\n| North | rye |"));
}

#[test]
fn comments_links_in_fields_and_pictures_are_given() {
    assert_eq!(sample("side-text.docx"), "Ships in May.\n\n[Comment by Editor: Slipped to July]");
    let mark = |kind| format!(r#"<w:fldChar w:fldCharType="{kind}"/>"#);
    let instruction = r#"<w:instrText> HYPERLINK "https://a.test/" \l "b" </w:instrText>"#.into();
    let field = [mark("begin"), instruction, mark("separate"), run("", "plan"), mark("end"), run("", ".")];
    assert_eq!(line(&field.concat()), "[plan](https://a.test/#b).");
    let picture = r#"<w:drawing><wp:docPr descr="A barn"/><a:blip r:embed="a"/></w:drawing>"#;
    assert_eq!(line(picture), "[Picture: A barn]\n\n[1 picture was not read.]");
}

#[test]
fn a_small_table_cannot_expand_past_the_limit() {
    let cell = format!(r#"<w:tc><w:gridSpan w:val="63"/><w:p><w:t>{}</w:t></w:p></w:tc>"#, "a".repeat(200));
    let body = document(&format!("<w:tbl><w:tr>{}</w:tr></w:tbl>", cell.repeat(2500)));
    assert_eq!(read(&archive(&[("word/document.xml", &body)])), Err(Error::TooLarge("its text is over 24 MiB".into())));
}
