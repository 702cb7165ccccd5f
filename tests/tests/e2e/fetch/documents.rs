//! Documents other than web pages.

use serde_json::json;
use toolcrib_tests::{assert_has, python_output, repository};

use super::{Site, typed};

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(repository().join("components/extract/tests/samples").join(name)).unwrap()
}

#[tokio::test]
async fn every_document_format_is_known_by_its_bytes() {
    let samples = [
        ("/raised.docx", "10^6 litres"),
        ("/unread-format.pptx", "Harvest plan"),
        ("/tank.odt", "10^6 litres"),
        ("/tank.rtf", "10^6 litres"),
        ("/tank.epub", "10^6 litres"),
        ("/stock.xlsx", "| North | 02134-0010 | 0.045 |"),
        ("/stock.xlsb", "| North | 02134-0010 | 0.045 |"),
        ("/stock.xls", "| North | 02134-0010 | 0.045 |"),
        ("/stock.ods", "| North | 02134-0010 | 0.045 |"),
        ("/form.pdf", "Timber: Walnut"),
    ];
    // The dot becomes a dash, so that no name gives the format away.
    let paths = samples.map(|(name, _)| name.replace('.', "-"));
    let pages = samples
        .iter()
        .zip(&paths)
        .map(|((name, _), path)| (&**path, typed("application/octet-stream", sample(&name[1..]))));
    let mail = ("/mail", typed("message/rfc822", "Subject: =?utf-8?q?Caf=C3=A9?=\r\n\r\nAt six."));
    let site = Site::start(pages.chain([mail])).await;
    for ((_, words), path) in samples.iter().zip(&paths) {
        assert_has!(site.page(path).await["text"].as_str().unwrap().to_owned(), words);
    }
    assert_eq!(site.page("/mail").await["text"], "Subject: Café\n\nAt six.");
}

#[tokio::test]
async fn pages_are_chosen_by_number_and_a_scanned_one_comes_as_an_image() {
    let site = Site::start([("/", typed("application/pdf", sample("scanned-page.pdf")))]).await;
    assert_has!(site.page("/").await["note"].as_str().unwrap().to_owned(), "no text on page 2", "pages=\"2\"");
    assert_eq!(site.page_with("/", json!({"pages": "3-"})).await["text"], "[Page 3]\nClosing words.");
    assert_eq!(site.page("/#page=3").await["text"], "[Page 3]\nClosing words.");
    let scan = site.client.call("fetch_url_text", site.with("/", json!({"pages": "2"}))).await;
    assert_has!(serde_json::to_string(&scan.content).unwrap(), "image/jpeg", "\"/9j/");
    for (pages, reason) in [("4", "the last is 3"), ("two", "looks like 3, 2-5")] {
        assert_has!(site.client.error("fetch_url_text", site.with("/", json!({"pages": pages}))).await, reason);
    }
}

#[tokio::test]
async fn an_archive_that_is_no_document_or_a_bomb_is_refused() {
    let archive = |name: &str, mebibytes: u32| {
        python_output(&format!(
            "import io, zipfile\nfile = io.BytesIO()\nwith zipfile.ZipFile(file, 'w', zipfile.ZIP_DEFLATED) as archive:\n    \
            archive.writestr('{name}', b' ' * ({mebibytes} << 20))\nout = file.getvalue()"
        ))
    };
    let site = Site::start([
        ("/bomb", typed("application/zip", archive("word/document.xml", 101))),
        ("/other", typed("application/zip", archive("notes.txt", 1))),
        ("/cut.docx", typed("application/zip", &sample("raised.docx")[..600])),
    ])
    .await;
    assert_has!(site.error("/bomb").await, "over 100 MiB");
    assert_has!(site.error("/other").await, "binary data", "download_file");
    assert_has!(site.error("/cut.docx").await, "not a complete ZIP");
}
