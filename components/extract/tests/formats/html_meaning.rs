//! What a visitor sees of a page, and what comes first.

use crate::html::text;
use crate::sample;

const PROSE: &str = "The ferry crosses the sound twice a day in summer, and once a day when the days are short.";

#[test]
fn raised_and_lowered_text_and_formulas_stay_apart() {
    assert_eq!(sample("glued.html"), "Five is 101_2 in binary.");
    assert_eq!(
        text("2<sup>n+1</sup> 10<span style='vertical-align: super'>6</span> 1<sup>st</sup>"),
        "2^(n+1) 10^6 1st"
    );
    let formula = "3<math><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math>";
    assert_eq!(text(formula), "3 1/(x^2)");
    assert_eq!(text("<math><mfrac linethickness=0><mi>n</mi><mi>k</mi></mfrac></math>"), "n choose k");
}

#[test]
fn a_fraction_typed_as_raised_and_lowered_text_is_no_power() {
    assert_eq!(text("3<sup>1</sup>&frasl;<sub>2</sub> cups, <sup>3</sup>/<sub>4</sub>"), "3 1/2 cups, 3/4");
    assert_eq!(text("10<sup>6</sup>/m<sub>2</sub>"), "10^6/m_2");
}

#[test]
fn raised_text_stays_apart_in_preformatted_text() {
    assert_eq!(text("<pre>10<sup>6</sup>  H<sub>2</sub>O</pre>"), "```\n10^6  H_2O\n```");
}

#[test]
fn a_page_that_is_little_but_a_frame_names_it() {
    let note = "[The page shows another in a frame, which was not read: https://example.org/a]";
    assert_eq!(text("<h1>Tides</h1><iframe src='https://example.org/a'></iframe>"), format!("# Tides\n\n{note}"));
    assert_eq!(text("<frameset><frame src='https://example.org/a'></frameset>"), note);
    assert!(!text(&format!("{}<iframe src='https://example.org/a'></iframe>", PROSE.repeat(5))).contains("frame"));
}

#[test]
fn lists_have_the_labels_that_a_browser_shows() {
    assert_eq!(sample("list-label.html"), "3. Bronze\n2. Silver\n1. Gold");
    assert_eq!(text("<ol type=a start=26><li>x<li>y</ol>"), "z. x\naa. y");
    assert_eq!(text("<style>.r{list-style:upper-roman}</style><ol class=r><li value=4>x<li>y</ol>"), "IV. x\nV. y");
}

#[test]
fn what_a_visitor_can_unfold_is_read() {
    assert!(sample("folded.html").ends_with("Can I bring a bicycle?\n\nYes, for free."));
    assert_eq!(text("<button aria-controls=a>Bicycles</button><hr><p id=a hidden>Free"), "Bicycles\n\nFree");
    assert_eq!(text("<button>Dogs?</button><div style='display:none'>On a lead</div>"), "Dogs?\nOn a lead");
    assert_eq!(text("<p>A<div><template shadowrootmode=open>B</template><template>C</template></div>"), "A\n\nB");
}

#[test]
fn streamed_parts_replace_their_placeholders() {
    assert_eq!(sample("streamed.html"), "# Tide times\n\nHigh water is at six.");
    let nested = "<p>A</p><!--$?--><template id='B:0'></template>Wait<!--/$--><p>D</p>\
        <div hidden id='S:0'><p>B</p><template id='P:1'></template></div><div hidden id='S:1'><p>C</p></div>";
    assert_eq!(text(nested), "A\n\nB\n\nC\n\nD");
    assert_eq!(text("A<div hidden id='S:0'><template id='B:0'></template>B</div>"), "A");
}

#[test]
fn much_that_is_left_out_gets_a_note() {
    let hidden = text(&format!("<p>Hello<div hidden>{}</div>", PROSE.repeat(5)));
    assert_eq!(hidden, "Hello\n\n[Text that the page hides was left out: about 450 characters.]");
    assert_eq!(text("Loading…<script>start()</script>"), "Loading…\n\n[The page may need JavaScript to show more.]");
}

#[test]
fn icons_and_controls_give_their_labels_and_states() {
    assert!(sample("icon.html").ends_with("| Backups | Not included | Included |"));
    let cells =
        "<td><i class='fa fa-check'></i><td><span aria-hidden=true>✗</span><td><i title=Soon></i><td><svg></svg>";
    assert!(text(&format!("<table><tr>{cells}</table>")).starts_with("| ✓ | ✗ | Soon | [icon] |"));
    let form = "<input type=checkbox checked>yes<input type=radio>no<select><option>Oak<option selected>Ash</select>";
    assert_eq!(text(form), "[x] yes [ ] no Ash");
}

#[test]
fn a_stylesheet_can_strike_out_and_hide() {
    let style = "<style>/* } */ .old, .was { text-decoration: line-through } .off { display: none }\
        @media print { .fee { display: none } } .more { display: none } .open .more { display: inline }</style>";
    let body =
        "<span class=was>80</span><span class=off>70</span><span class=fee>65</span> <span class=more>a day</span>";
    assert_eq!(text(&format!("{style}{body}")), "~~80~~65 a day");
    assert_eq!(text("50 <font face=Symbol>m</font>g"), "50 μg");
}

#[test]
fn an_article_comes_before_its_boxes_and_lists_of_links() {
    let languages = "<li><a href=#x>Other</a>".repeat(9);
    let page = format!(
        "<main><h1>Ferry</h1><ul>{languages}</ul><table class=infobox><tr><th>Length<td>9 km</table>\
        <p>{PROSE}<p>{PROSE}<p>{PROSE}<div class=comments><p>Nice boat</div></main>"
    );
    let text = text(&page);
    let (article, rest) = text.split_once("\n\n[Rest of the page]\n\n").unwrap();
    assert_eq!(article, format!("# Ferry\n\n{PROSE}\n\n{PROSE}\n\n{PROSE}"));
    assert!(["Other", "9 km", "Nice boat"].iter().all(|words| rest.contains(words)), "{rest}");
}

#[test]
fn the_sections_of_a_manual_keep_their_order() {
    let long = format!("<p>{PROSE}").repeat(9);
    let page =
        format!("<h1>Manual</h1><section><h2>One</h2></section><section id=comments><h2>Two</h2>{long}</section>");
    assert!(text(&page).starts_with("# Manual\n\n## One\n\n## Two"));
}

#[test]
fn no_layout_loses_or_repeats_a_paragraph() {
    let tags = ["div", "main", "article", "section", "aside", "header", "footer", "h1", "div class=related"];
    let mut random = fastrand::Rng::with_seed(13);
    for _ in 0..crate::cases(500) {
        let (mut page, count) = (String::new(), random.usize(1..20));
        for index in 0..count {
            let (slash, tag) = (if random.u8(..3) == 0 { "/" } else { "" }, tags[random.usize(..tags.len())]);
            page += &format!("<{slash}{tag}><p>w{index}é {}</p>", PROSE.repeat(random.usize(..4)));
        }
        let text = text(&page);
        assert!((0..count).all(|index| text.matches(&format!("w{index}é")).count() == 1), "{page}\n{text}");
    }
}
