use toolcrib_extract::{Error, Format};

use crate::docx::archive;
use crate::read_as;

fn file(body: &str, more: &[(&str, &[u8])]) -> Vec<u8> {
    let content = format!(
        r#"<o:document-content><o:automatic-styles>
        <s:style s:name="H" s:family="text"><s:text-properties t:display="none"/></s:style>
        <t:list-style s:name="L"><t:number t:level="1" s:num-format="I" s:num-suffix="."/>
        <t:number t:level="2" s:num-format="1" t:display-levels="2"/></t:list-style>
        </o:automatic-styles><o:body><o:text>{body}</o:text></o:body></o:document-content>"#
    );
    archive(&[&[("content.xml", content.as_bytes())], more].concat())
}

fn text(body: &str) -> String {
    read_as(Format::Odt, &file(body, &[])).unwrap()
}

#[test]
fn lists_nest_and_continue() {
    let item = |inner: &str| format!("<t:list-item><t:p>x</t:p>{inner}</t:list-item>");
    let list = |attributes, items: &str| format!(r#"<t:list t:style-name="L" {attributes}>{items}</t:list>"#);
    let lists =
        [list("", &item(&list("", &item("")))), list(r#"t:continue-numbering="true""#, &item("")), list("", &item(""))];
    assert_eq!(text(&lists.concat()), "I. x\n   I.1 x\nII. x\nI. x");
}

#[test]
fn notes_comments_and_boxes_are_given_and_hidden_text_is_not() {
    let body = r#"<o:forms><f:checkbox f:id="c" f:current-state="checked"/></o:forms>
        <t:p><d:control d:control="c"/> Ships<t:span t:style-name="H">not</t:span><t:s t:c="2"/>now<t:note>
        <t:note-citation>1</t:note-citation><t:note-body><t:p>By sea</t:p></t:note-body></t:note><o:annotation>
        <dc:creator>Ann</dc:creator><t:p>Late</t:p></o:annotation></t:p>"#;
    assert_eq!(text(body), "☒ Ships  now[^1]\n\n[Comment by Ann: Late]\n\n[^1]: By sea\n\n[Hidden text was left out.]");
}

#[test]
fn an_embedded_formula_is_read() {
    let formula = ("Object 1/content.xml", &b"<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>"[..]);
    let bytes = file(r#"<t:p>3<d:frame><d:object x:href="./Object 1"/><d:image/></d:frame></t:p>"#, &[formula]);
    assert_eq!(read_as(Format::Odt, &bytes).unwrap(), "3 1/2");
}

#[test]
fn an_encrypted_file_or_one_that_expands_without_end_is_refused() {
    let manifest = ("META-INF/manifest.xml", &b"<m:manifest><m:encryption-data/></m:manifest>"[..]);
    assert_eq!(read_as(Format::Odt, &file("", &[manifest])), Err(Error::Encrypted));
    let cell =
        format!(r#"<t:table-cell t:number-columns-repeated="999999"><t:p>{}</t:p></t:table-cell>"#, "a".repeat(9000));
    let table = format!(r#"<t:table><t:table-row t:number-rows-repeated="999999">{cell}</t:table-row></t:table>"#);
    assert_eq!(read_as(Format::Odt, &file(&table, &[])), Err(Error::TooLarge("its text is over 24 MiB".into())));
}
