use toolcrib_extract::{Error, Format, Location};

use crate::docx::archive;
use crate::{read_as, sample, sample_pages};

#[test]
fn slides_give_titles_lists_tables_charts_and_notes() {
    assert_eq!(sample("unread-format.pptx"), "Harvest plan");
    let expected = "[Slide 1]\n# Harvest\n\n- Oats\n   - 10^6 grains\n\nSpeaker notes: Speak slowly\n\n\
        [Slide 2]\n# Barns\n\n| Barn | Crop |\n| --- | --- |\n| North | oats |\n| North | rye |\n\n\
        [Chart]\n\n|  | Tonnes |\n| --- | --- |\n| May | 4 |\n| June | 2.5 |\n\n\
        [Slide 3]\n[This slide is hidden in the show.]\n\nAbove\n\nBelow\n\n[There is no text on slide 4.]";
    assert_eq!(sample("harvest.pptx"), expected);
}

#[test]
fn slides_are_chosen_by_number() {
    let document = sample_pages("harvest.pptx", "2").unwrap();
    let locations: Vec<_> = document.parts.into_iter().map(|part| part.location).collect();
    assert_eq!((document.page_count, locations), (Some(4), vec![Some(Location::Slide(2))]));
    assert!(matches!(sample_pages("harvest.pptx", "5"), Err(Error::Pages(_))));
}

fn presentation(uses: usize, slide: &str) -> Vec<u8> {
    let list = format!(
        "<p:presentation><p:sldIdLst>{}</p:sldIdLst></p:presentation>",
        r#"<p:sldId id="1" r:id="a"/>"#.repeat(uses)
    );
    archive(&[
        ("ppt/presentation.xml", list.as_bytes()),
        ("ppt/_rels/presentation.xml.rels", br#"<R><R Id="a" Type="x/slide" Target="slides/../one.xml"/></R>"#),
        ("ppt/one.xml", slide.as_bytes()),
    ])
}

#[test]
fn numbered_items_count_from_their_start() {
    let item = r#"<a:p><a:pPr><a:buAutoNum type="alphaLcParenR" startAt="3"/></a:pPr><a:r><a:rPr strike="sngStrike"/><a:t>x</a:t></a:r></a:p>"#;
    let slide = format!("<p:spTree><p:sp><p:txBody>{item}{item}</p:txBody></p:sp></p:spTree>");
    assert_eq!(read_as(Format::Pptx, &presentation(1, &slide)).unwrap(), "c) ~~x~~\nd) ~~x~~");
}

#[test]
fn a_slide_counts_against_the_limit_each_time_that_it_is_used() {
    let error = read_as(Format::Pptx, &presentation(11, &format!("<!--{}-->", " ".repeat(10 << 20)))).unwrap_err();
    assert_eq!(error, Error::TooLarge("its unpacked XML is over 100 MiB".into()));
}
