use toolcrib_extract::{Error, Format};

use crate::read_as;

fn text(body: &str) -> String {
    let fonts = r"{\fonttbl{\f0 Arial;}{\f1\fcharset2 Symbol;}{\f2\fcharset204 Arial;}{\f3\fcharset128 Mincho;}}";
    read_as(Format::Rtf, format!(r"{{\rtf1\ansi{fonts}{body}}}").as_bytes()).unwrap()
}

#[test]
fn each_font_has_its_code_page() {
    assert_eq!(text(r"caf\'e9 {\f2\'e4\'e0} {\f3\'82\'a0} 50 {\f1 m}g"), "café да あ 50 μg");
    assert_eq!(text(r"\u8364?5 {\uc2\u-10179\'3f\'3f\u-8704??}\{\}"), "€5 😀{}");
}

#[test]
fn what_is_not_text_is_left_out() {
    let body = r"{\*\unknown x}{\pict\bin3 }}}}A{\v B}{\deleted C}D";
    let notes = "[Tracked changes are shown as accepted.]\n\n[Hidden text was left out.]\n\n[1 picture was not read.]";
    assert_eq!(text(body), format!("AD\n\n{notes}"));
}

#[test]
fn notes_comments_boxes_and_equations_are_given() {
    let asides = r"Ships{\super\chftn{\footnote By sea}}{\*\atnauthor Ann}{\*\annotation Late}\par";
    assert_eq!(text(asides), "Ships[^1]\n\n[Comment by Ann: Late]\n\n[^1]: By sea");
    assert_eq!(text(r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres1}}}{\fldrslt}} yes"), "☒ yes");
    assert_eq!(text(r"3{\mmath{\*\moMath{\mf{\mnum{\mr 1}}{\mden{\mr 2}}}}}"), "3 1/2");
}

#[test]
fn a_file_that_is_cut_short_deep_or_not_rtf_says_so() {
    assert_eq!(text("{Half"), "Half\n\n[The file is cut short, so text may be missing.]");
    let deep = read_as(Format::Rtf, format!(r"{{\rtf1{}", "{".repeat(300)).as_bytes());
    assert_eq!(deep, Err(Error::TooLarge("its groups are nested over 256 deep".into())));
    assert!(matches!(read_as(Format::Rtf, b"Plain"), Err(Error::Corrupt(_))));
}

#[test]
fn no_order_of_control_words_loses_a_word() {
    let words = r"{ } \par \pard \intbl \cell \row \trowd \cellx900 \clvmrg \nestcell \super \strike {\footnote {\field {\shptxt";
    let words: Vec<_> = words.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(17);
    for _ in 0..crate::cases(1000) {
        let count = random.usize(1..20);
        let piece = |index| {
            format!("{} w{index}x{}", words[random.usize(..words.len())], if random.bool() { r"\cell" } else { "" })
        };
        let body = "{".repeat(count) + &(0..count).map(piece).collect::<String>();
        let text = text(&body);
        assert!((0..count).all(|index| text.contains(&format!("w{index}x"))), "{body}\n{text}");
    }
}

#[test]
fn a_fraction_typed_as_raised_and_lowered_text_is_no_power() {
    let read = |rtf: &str| crate::read_as(toolcrib_extract::Format::Rtf, rtf.as_bytes()).unwrap();
    assert_eq!(read(r"{\rtf1 3{\super 1}/{\sub 2} cups of 10{\super 6}/m{\sub 2}}"), "3 1/2 cups of 10^6/m_2");
}
