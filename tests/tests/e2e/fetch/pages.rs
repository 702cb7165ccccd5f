//! What is read from a page.

use serde_json::json;
use toolcrib_tests::{assert_has, python_output};

use super::{Site, packed, redirect, typed};

const REPORT: &[u8] = include_bytes!("../../../../components/extract/tests/samples/report.pdf");

#[tokio::test]
async fn a_page_becomes_markdown_without_its_furniture() {
    let html = "<title>Boilers</title><style>p{}</style><script>track()</script><nav><a href=/>Home</a></nav>\
        <h1>Service</h1><p>See <a href=plan>the plan</a>.<table><tr><th>Part<th>Price<tr><td>Valve<td>8</table>";
    let site = Site::start([("/docs/a", typed("text/html", html))]).await;
    let page = site.page("/docs/a").await;
    let link = format!("[the plan]({}/docs/plan)", site.mock.url);
    assert_eq!(page["text"], format!("# Service\n\nSee {link}.\n\n| Part | Price |\n| --- | --- |\n| Valve | 8 |"));
    assert_eq!((&page["title"], &page["next_start"]), (&json!("Boilers"), &json!(null)));
}

#[tokio::test]
async fn the_charset_comes_from_the_header_the_page_or_the_bytes() {
    let russian = b"\xcf\xf0\xe8\xe2\xe5\xf2, \xec\xe8\xf0";
    let wide: Vec<u8> = "\u{feff}Привет, мир".encode_utf16().flat_map(u16::to_be_bytes).collect();
    let site = Site::start([
        ("/0", typed("text/html; charset=windows-1251", russian)),
        ("/1", typed("text/html", [b"<meta charset=windows-1251>", &russian[..]].concat())),
        ("/2", typed("text/plain", russian)),
        ("/3", typed("text/plain", wide)),
        ("/4", typed("text/html; charset=iso-8859-1", "Привет, мир")),
    ])
    .await;
    for number in 0..5 {
        assert_eq!(site.page(&format!("/{number}")).await["text"], "Привет, мир", "page {number}");
    }
}

#[tokio::test]
async fn pieces_are_cut_between_characters_and_join_to_the_whole() {
    let text = "€".repeat(50_000);
    let site = Site::start([("/", typed("text/plain; charset=utf-8", &*text))]).await;
    assert_eq!(site.page("/").await["text"], "€".repeat(4000));
    for size in [500, 501, 502, 49_998, 49_999] {
        let first = site.client.ok("fetch_url_text", json!({"url": site.mock.url, "max_chars": size})).await;
        assert_eq!((&first["text"], &first["next_start"]), (&json!("€".repeat(size)), &json!(size)));
        let rest = json!({"url": site.mock.url, "start": size, "max_chars": 50_000});
        let rest = site.client.ok("fetch_url_text", rest).await;
        assert_eq!((&rest["text"], &rest["next_start"]), (&json!("€".repeat(50_000 - size)), &json!(null)));
    }
}

#[tokio::test]
async fn a_pdf_gives_its_text_whatever_its_label_and_never_raw_bytes() {
    let site = Site::start([
        ("/honest", typed("application/pdf", REPORT)),
        ("/mislabelled", typed("text/plain", REPORT)),
        ("/cut", typed("text/plain", &REPORT[..200])),
    ])
    .await;
    for path in ["/honest", "/mislabelled"] {
        let page = site.page(path).await;
        assert_eq!(page["title"], "Boiler report – März");
        assert_has!(page["text"].as_str().unwrap(), "It costs €80 at the café.", "明天在北京开会");
    }
    assert_has!(site.error("/cut").await, "application/pdf", "corrupt");
}

#[tokio::test]
async fn compressed_bodies_are_unpacked() {
    let site = Site::start([
        ("/gzip", packed("gzip", python_output("import gzip; out = gzip.compress(b'some text')"))),
        ("/deflate", packed("deflate", python_output("import zlib; out = zlib.compress(b'some text')"))),
        ("/br", packed("br", b"\x0b\x04\x80some text\x03".into())),
    ])
    .await;
    for path in ["/gzip", "/deflate", "/br"] {
        assert_eq!(site.page(path).await["text"], "some text");
    }
}

#[tokio::test]
async fn redirects_end_at_the_page_with_its_final_url_or_in_an_error() {
    let site = Site::start([
        ("/old", redirect(301, "/docs/moved")),
        ("/docs/moved", redirect(308, "new?a=1")),
        ("/docs/new", typed("text/plain", "Here")),
        ("/stub", typed("text/html", "<meta http-equiv=refresh content='0; url=old'>Moved")),
        ("/ping", redirect(302, "/pong")),
        ("/pong", redirect(307, "/ping")),
    ])
    .await;
    for page in [site.page("/old").await, site.page("/stub").await] {
        assert_eq!((&page["url"], &page["text"]), (&site.url("/docs/new?a=1")["url"], &json!("Here")));
    }
    assert_has!(site.error("/ping").await, "redirect loop");
}
