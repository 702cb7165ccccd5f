use encoding_rs::WINDOWS_1251;
use toolcrib_extract::{Document, Error, Format, Options, html};

fn read(bytes: &[u8], charset: Option<&str>, url: Option<&str>) -> Result<Document, Error> {
    toolcrib_extract::read(bytes, Format::Html, &Options { charset, url, ..Options::default() })
}

pub fn text(page: &str) -> String {
    read(page.as_bytes(), None, Some("https://site.test/docs/page")).unwrap().text()
}

#[test]
fn a_page_keeps_its_content_and_loses_its_navigation() {
    let page = r##"<title> Boilers &amp;
        more </title><style>p { color: red }</style><script>let a = "<p>code</p>"</script>
        <header><a href="/">Logo</a></header><nav><a href="/a">Home</a></nav>
        <div class="top-menu"><a href="/b">Shop</a> | <a href="/c">Cart</a></div>
        <div id="cookie-banner">We use cookies</div><noscript>Turn on scripts</noscript>
        <h1>Service<a href="#service">¶</a><a href="#service">&#xF0C1;</a></h1>
        <p>Due in <b>March</b>,&nbsp;see <a href="../plan?a=1&amp;b=2">the plan</a>.<span hidden>No</span>
        <p style="display: none !important">Nor this</p><svg><title>Icon</title></svg>
        <div class="menu">Soup of the day</div><aside>Adverts</aside><footer>Imprint</footer>"##;
    let extracted = read(page.as_bytes(), None, Some("https://site.test/docs/page")).unwrap();
    assert_eq!(extracted.title.as_deref().unwrap(), "Boilers & more");
    let expected = "# Service\n\nDue in March, see [the plan](https://site.test/plan?a=1&b=2).\n\nIcon\nSoup of the day\
        \n\n[Rest of the page]\n\n[Logo](https://site.test/)\n\nAdverts\n\nImprint";
    assert_eq!(extracted.text(), expected);
}

#[test]
fn the_main_landmark_is_used_only_when_it_holds_most_of_the_text() {
    let article = "<article><header>By Ann</header><p>The whole long story.</p><aside>A note</aside></article>";
    let page = format!("<div>Sale</div><h1>News</h1><main>{article}</main>");
    assert_eq!(text(&page), "# News\n\nBy Ann\n\nThe whole long story.\n\nA note\n\n[Rest of the page]\n\nSale");
    assert_eq!(text("<main>Hi</main><p>The whole long story."), "Hi\n\nThe whole long story.");
}

#[test]
fn a_page_of_only_navigation_is_not_empty() {
    assert_eq!(text("<nav><a href=a>One</a></nav><script>x()</script>"), "[One](https://site.test/docs/a)");
    assert_eq!(text("<div id=app></div><script>x()</script>"), "");
}

#[test]
fn lists_quotes_and_code_keep_their_shape() {
    let page = "<ol start=9><li>a<ul><li><p>b</ul><li>c<br>d</ol><blockquote><p>e<p>f</blockquote>\
        <pre><code class=language-py>if a:\n\n    b(&quot;```&quot;)\n</code></pre><p><code>g</code> 10<sup>2</sup> <s>h</s>";
    let expected =
        "9. a\n   - b\n10. c\n    d\n\n> e\n>\n> f\n\n````py\nif a:\n\n    b(\"```\")\n````\n\n`g` 10^2 ~~h~~";
    assert_eq!(text(page), expected);
}

#[test]
fn links_resolve_and_dead_ends_become_text() {
    assert_eq!(text("<base href=/v2/><a href='a b'> x </a>y"), "[x](https://site.test/v2/a%20b) y");
    assert_eq!(text("<a href='JavaScript:go()'>x</a> <a href=#top>y</a><a href=/z><img src=i.png></a>"), "x y");
    assert_eq!(text("<a href=/c><h2>Card</h2><p>Text</p></a>"), "## [Card](https://site.test/c)\n\nText");
    assert_eq!(text("<img alt=Map src=m.png> <img alt=Dot src='data:,x'>"), "![Map](https://site.test/docs/m.png) Dot");
    assert_eq!(read(b"<a href=b.html>x</a>", None, None).unwrap().text(), "[x](b.html)");
}

#[test]
fn a_refresh_names_its_target_in_any_spelling() {
    let target = |head: String| html::refresh_target(head.as_bytes(), "https://site.test/docs/page").map(String::from);
    let meta = |content| format!("<META HTTP-EQUIV=Refresh content=\"{content}\">");
    for content in ["0;URL=new?a=1", "3; url = 'new?a=1'", "0, /docs/new?a=1"] {
        assert_eq!(target(meta(content)).unwrap(), "https://site.test/docs/new?a=1");
    }
    assert_eq!(target(meta("30")), None);
    assert_eq!(target(format!("<noscript>{}</noscript>", meta("0;url=/no-scripts"))), None);
}

#[test]
fn table_cells_stay_under_their_headers() {
    let page = "<table><caption>Parts</caption><tr><th>Kind<th colspan=2>Price<th>Note\
        <tr><td rowspan=2>Valve<td>1<td>a|b<td rowspan=2>Old<tr><td><p>2<p>3<td></table>";
    let expected = "Parts\n\n| Kind | Price | Price | Note |\n| --- | --- | --- | --- |\n\
        | Valve | 1 | a\\|b | Old |\n| Valve | 2 3 |  | Old |";
    assert_eq!(text(page), expected);
}

#[test]
fn a_table_used_for_layout_reads_as_paragraphs() {
    assert_eq!(text("<table><tr><td>Side<td><h2>Story</h2><p>Text</table>"), "Side\n\n## Story\n\nText");
}

#[test]
fn the_charset_comes_from_the_header_then_the_page() {
    let read = |head: &str, header| read(&WINDOWS_1251.encode(&format!("{head}да")).0, header, None).unwrap().text();
    assert_eq!(read("<meta charset=koi8-r>", Some("windows-1251")), "да");
    assert_eq!(read("<!-- <meta charset=koi8-r> --><META CHARSET = 'cp1251'/>", None), "да");
    assert_eq!(read("<meta http-equiv=Content-Type content='text/html; charset=windows-1251'>", Some("utf-8")), "да");
    assert_eq!(read("<?xml version='1.0' encoding='windows-1251'?>", None), "да");
    assert_eq!(text("<meta charset=windows-1251>да"), "да");
}

#[test]
fn an_empty_xhtml_script_does_not_swallow_the_page() {
    assert_eq!(text("<?xml version='1.0'?><html><head><script src='a.js'/></head><body>Text</body></html>"), "Text");
}

#[test]
fn deep_nesting_keeps_its_text_on_a_small_stack() {
    let read = || {
        for tag in ["<div>", "<ul><li>", "<blockquote>", "<table><tr><th>", "<b><i>", "<form><span></form>"] {
            let text = text(&format!("{}deep<script>code</script>", tag.repeat(2000)));
            assert!(text.contains("deep") && !text.contains("code") && text.len() < 200, "{tag}: {text}");
        }
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(read).unwrap().join().unwrap();
}

#[test]
fn an_oversized_page_is_refused() {
    let error = read(&vec![b'a'; Format::Html.max_bytes() + 1], None, None).unwrap_err();
    assert_eq!(error, Error::TooLarge("the HTML is over 20 MiB".into()));
}

#[test]
fn no_tag_soup_loses_a_word() {
    let tags = "p div a b table tr td th caption ul ol li h1 h2 pre code blockquote br form span sup s dl dd";
    let tags: Vec<_> = tags.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..crate::cases(1500) {
        let (mut page, mut words) = (String::new(), Vec::new());
        for index in 0..random.usize(1..50) {
            let tag = tags[random.usize(..tags.len())];
            match random.u8(..5) {
                0 => page += &format!("</{tag}>"),
                1 | 2 => page += &format!("<{tag} href=x colspan={} rowspan={}>", random.u8(..4), random.u8(..4)),
                _ => {
                    words.push(format!("w{index}é"));
                    page += &format!("w{index}é ");
                }
            }
        }
        let text = text(&page);
        assert!(words.iter().all(|word| text.contains(word)), "{page}\n{text}");
    }
}
