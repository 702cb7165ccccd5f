//! Documents through `read_file`, `search_files` and `import_documents`.

use serde_json::json;
use toolcrib_tests::{assert_has, python_output};

use super::{imported, sample, serve_with, text};

/// A PDF whose page N has the lines `Entry N.0 …` and on. Later pages have fewer, and every tenth is blank.
fn long_pdf(pages: usize) -> Vec<u8> {
    python_output(&format!(
        r"
objects = ['<</Type/Catalog/Pages 2 0 R>>', '', '<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>']
for page in range(1, {pages} + 1):
    count = 0 if page % 10 == 0 else 50 if page < 40 else 15
    lines = ''.join(f'(Entry {{page}}.{{n}} of the ledger that the harbour master kept through the winter.) Tj T* ' for n in range(count))
    stream = f'BT /F 10 Tf 12 TL 50 750 Td {{lines}}ET'
    objects.append(f'<</Length {{len(stream)}}>>stream\n{{stream}}\nendstream')
    objects.append(f'<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents {{len(objects)}} 0 R>>')
kids = ' '.join(f'{{n}} 0 R' for n in range(5, len(objects) + 1, 2))
objects[1] = f'<</Type/Pages/Count {pages}/Kids[{{kids}}]>>'
pdf, table = '%PDF-1.4\n', '0000000000 65535 f \n'
for number, body in enumerate(objects, 1):
    table += f'{{len(pdf):010}} 00000 n \n'
    pdf += f'{{number}} 0 obj\n{{body}}\nendobj\n'
size = len(objects) + 1
out = f'{{pdf}}xref\n0 {{size}}\n{{table}}trailer<</Size {{size}}/Root 1 0 R>>\nstartxref\n{{len(pdf)}}\n%%EOF'.encode()"
    ))
}

#[tokio::test]
async fn a_document_reads_the_same_in_every_tool_under_any_name() {
    let (home, client) = serve_with(&[]).await;
    for (name, words) in [
        ("raised.pdf", "480^2"),
        ("raised.docx", "10^6"),
        ("unread-format.pptx", "Harvest plan"),
        ("tank.odt", "10^6"),
        ("tank.epub", "10^6"),
        ("tank.rtf", "10^6"),
        ("tank.eml", "10^6"),
    ] {
        home.write(name, sample(name));
        let read = text(&client, json!({"path": name})).await;
        assert_has!(read, words);
        assert!(imported(&client, &home, name).await.starts_with(&read), "{name}");

        let found = client.ok("search_files", json!({"glob": name, "text": words})).await;
        let line = &found["matches"][0]["lines"][0]["line"];
        assert_has!(text(&client, json!({"path": name, "start": line, "count": 1})).await, words);
        if !name.ends_with(".eml") {
            home.write("download", sample(name));
            assert_eq!(text(&client, json!({"path": "download"})).await, read);
            assert!(imported(&client, &home, "download").await.starts_with(&read), "{name}");
        }
    }
    let report = client.ok("import_documents", json!({"path": "."})).await;
    assert_eq!((&report["unchanged"], &report["skipped_count"]), (&json!(7), &json!(1)));
}

#[tokio::test]
async fn a_format_that_is_text_can_be_read_either_way() {
    let (html, rtf) = ("<p>10<sup>6</sup></p>", r"{\rtf1 caf\'e9}");
    let (_home, client) = serve_with(&[("a.html", html), ("a.rtf", rtf), ("README.doc", "Plain")]).await;
    for (path, parse, expected) in [
        ("a.html", None, html),
        ("a.html", Some(true), "10^6"),
        ("a.rtf", None, "café"),
        ("a.rtf", Some(false), rtf),
        ("README.doc", None, "Plain"),
    ] {
        let mut arguments = json!({"path": path});
        parse.inspect(|parse| arguments["parse"] = json!(parse));
        assert_eq!(text(&client, arguments).await, expected);
    }
}

#[tokio::test]
async fn pages_are_marked_chosen_and_named_in_matches() {
    let (home, client) = serve_with(&[("a.txt", "text")]).await;
    home.write("a.pdf", long_pdf(5));
    let range = client.ok("read_file", json!({"path": "a.pdf", "pages": "2,4-"})).await;
    let markers = Vec::from_iter(range["text"].as_str().unwrap().lines().filter(|line| line.starts_with('[')));
    assert_eq!((markers, &range["page_count"]), (vec!["[Page 2]", "[Page 4]", "[Page 5]"], &json!(5)));
    for (path, pages, reason) in [("a.pdf", "6", "last is 5"), ("a.pdf", "two", "2-5"), ("a.txt", "1", "`start`")] {
        assert_has!(client.error("read_file", json!({"path": path, "pages": pages})).await, reason);
    }

    let found = client.ok("search_files", json!({"text": "Entry 4.7 "})).await;
    let hit = &found["matches"][0]["lines"][0];
    assert_eq!(hit["page"], 4);
    assert_has!(text(&client, json!({"path": "a.pdf", "start": hit["line"], "count": 1})).await, "Entry 4.7 ");
    assert_eq!(client.ok("search_files", json!({"text": "Page"})).await["matches"], json!([]));
}

#[tokio::test]
async fn the_pieces_of_a_long_pdf_join_to_its_text_by_cursor_or_by_line() {
    let (home, client) = serve_with(&[]).await;
    home.write("a.pdf", long_pdf(120));
    let whole = imported(&client, &home, "a.pdf").await;
    for key in ["cursor", "start"] {
        let (mut arguments, mut pieces) = (json!({"path": "a.pdf"}), Vec::new());
        loop {
            let piece = client.ok("read_file", arguments.clone()).await;
            pieces.push(piece["text"].as_str().unwrap().to_owned());
            if piece["next_start"].is_null() {
                break;
            }
            arguments[key] = piece[format!("next_{key}")].clone();
        }
        assert!(pieces.len() > 3);
        assert!(whole.strip_prefix(&pieces.concat()).unwrap().starts_with("\n\n[There is no text on pages 10, 20"));
    }
}

#[tokio::test]
async fn a_scanned_page_is_named_and_comes_as_a_picture_when_asked_for() {
    let (home, client) = serve_with(&[]).await;
    home.write("a.pdf", sample("scanned-page.pdf"));
    let whole = client.ok("read_file", json!({"path": "a.pdf"})).await;
    assert_has!(whole["note"].as_str().unwrap(), "no text on page 2", "pages=2");
    let page = client.call("read_file", json!({"path": "a.pdf", "pages": "2"})).await;
    let kinds = Vec::from_iter(page.content.iter().filter_map(|block| Some(&*block.as_image()?.mime_type)));
    assert_eq!((kinds, &page.structured), (vec!["image/jpeg"], &None));
    assert_has!(
        client.call("search_files", json!({"text": "x"})).await.text,
        "Scanned pages were not searched in: a.pdf"
    );
}

#[tokio::test]
async fn a_document_that_cannot_be_read_says_why_and_does_not_stop_a_search() {
    let (home, client) = serve_with(&[("cut.pdf", "%PDF-1.7 and no more"), ("z.txt", "needle")]).await;
    home.write("locked.pdf", sample("locked.pdf"));
    let huge = std::fs::File::options().append(true).open(home.write("huge.pdf", "%PDF-1.7")).unwrap();
    huge.set_len(70 << 20).unwrap();
    let outside = home.root().join("private.pdf");
    std::fs::write(&outside, sample("raised.pdf")).unwrap();
    for (path, reason) in [("locked.pdf", "encrypted"), ("huge.pdf", "limit"), (outside.to_str().unwrap(), "outside")] {
        assert_has!(client.error("read_file", json!({"path": path})).await, reason);
        assert_has!(client.error("search_files", json!({"path": path, "text": "needle"})).await, reason);
    }
    let found = client.ok("search_files", json!({"text": "needle"})).await;
    assert_eq!(found["matches"][0]["path"], "z.txt");
    assert_has!(found["note"].as_str().unwrap(), "unreadable: cut.pdf, locked.pdf", "to search it): huge.pdf");
}

#[tokio::test]
async fn a_workbook_of_any_kind_is_data_and_its_text_is_searched_and_imported() {
    let (home, client) = serve_with(&[]).await;
    for name in ["stock.xlsx", "stock.xlsb", "stock.xls", "stock.ods"] {
        for path in [name, "download"] {
            home.write(path, sample(name));
            let table = client.ok("read_file", json!({"path": path})).await;
            assert_eq!(
                (&table["data"][0]["zip"], &table["sheets"]),
                (&json!("02134-0010"), &json!(["Stock", "Codes"]))
            );
            assert_has!(imported(&client, &home, path).await, "| North | 02134-0010 |", "[Sheet 2: Codes]");
        }
        let found = client.ok("search_files", json!({"glob": name, "text": "INV-0042"})).await;
        let hit = &found["matches"][0]["lines"][0];
        assert_eq!(hit["page"], 2, "{name}");
        let line = json!({"path": name, "line_numbers": true, "start": hit["line"], "count": 1});
        assert_has!(text(&client, line).await, "INV-0042");
        assert!(text(&client, json!({"path": name, "pages": "2"})).await.starts_with("[Sheet 2: Codes]"));
    }
}

#[tokio::test]
async fn an_export_that_only_has_the_name_of_a_workbook_is_read_as_what_it_is() {
    let page = "<table><tr><th>crop<th>kg<tr><td>oats<td>4</table>";
    let (home, client) = serve_with(&[("tabs.xls", "crop\tkg\noats\t4\n"), ("page.xls", page)]).await;
    let table = client.ok("read_file", json!({"path": "tabs.xls", "parse": true})).await;
    assert_eq!(table["data"], json!([{"crop": "oats", "kg": "4"}]));
    assert_has!(text(&client, json!({"path": "page.xls", "parse": true})).await, "| oats | 4 |");
    assert_has!(imported(&client, &home, "tabs.xls").await, "oats\t4");
    assert_has!(imported(&client, &home, "page.xls").await, "| oats | 4 |");
}

#[tokio::test]
async fn a_zip_bomb_in_any_format_is_refused_by_each_tool() {
    let (home, client) = serve_with(&[]).await;
    for (name, part) in [
        ("tank.docx", "word/document.xml"),
        ("harvest.pptx", "ppt/slides/slide1.xml"),
        ("tank.odt", "content.xml"),
        ("tank.epub", "META-INF/container.xml"),
        ("stock.ods", "content.xml"),
        ("stock.xlsx", "xl/sharedStrings.xml"),
        ("stock.xlsx", "xl/styles.xml"),
        ("stock.xlsb", "xl/sharedStrings.bin"),
    ] {
        let path = home.write(name, sample(name));
        let bomb = format!(
            "
import io, zipfile
file, source = io.BytesIO(), zipfile.ZipFile({path:?})
with zipfile.ZipFile(file, 'w', zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
    for name in {{*source.namelist(), '{part}'}}:
        archive.writestr(name, b' ' * (101 << 20) if name == '{part}' else source.read(name))
out = file.getvalue()"
        );
        home.write(name, python_output(&bomb));
        for tool in ["read_file", "import_documents"] {
            assert_has!(client.error(tool, json!({"path": name})).await, "too large");
        }
        assert_has!(client.error("search_files", json!({"path": name, "text": "x"})).await, "too large");
    }
}
