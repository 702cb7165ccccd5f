//! Small files whose meaning is easily changed, through every tool that reads them.

use axum::Router;
use axum::extract::Path;
use axum::routing::get;
use serde_json::{Value, json};
use toolcrib_tests::{Home, Mock, assert_has};

use super::{imported, sample, serve_with};

/// Each file, with lines of its text, and words of its notes.
const DOCUMENTS: &[(&str, &[&str], &str)] = &[
    ("raised.docx", &["10^6 litres"], ""),
    ("raised.pdf", &["480^2"], ""),
    ("glued.html", &["101_2"], ""),
    ("symbol-1.docx", &["☑ yes ☐ no"], ""),
    ("symbol-2.docx", &["☐ yes ☑ no"], ""),
    ("withdrawn.docx", &["~~80~~65 pounds"], ""),
    ("numbering.docx", &["2.1 Refunds"], ""),
    ("list-count.docx", &["7. Rinse", "8. Dry"], ""),
    ("list-label.html", &["3. Bronze", "1. Gold"], ""),
    ("merged.docx", &["| North | rye |"], ""),
    ("merged.xlsx", &["| North | rye | 6 |", "| North | flax | 1 |"], ""),
    ("side-text.docx", &["Slipped to July"], ""),
    ("rtl.pdf", &["ספר PDF חדש"], ""),
    ("cjk.pdf", &["あい"], ""),
    ("scanned-page.pdf", &["Closing words."], "no text on page 2"),
    ("form.pdf", &["Timber: Walnut"], ""),
    ("place-1.pdf", &["| Item | Paid out | Paid in |", "| Transfer | 75.00 |  |"], ""),
    ("place-2.pdf", &["| Item | Paid out | Paid in |", "| Transfer |  | 75.00 |"], ""),
    ("hyphen.pdf", &["north-gate"], ""),
    ("folded.html", &["Can I bring a bicycle?", "Yes, for free."], ""),
    ("streamed.html", &["High water is at six."], ""),
    ("icon.html", &["| Backups | Not included | Included |"], ""),
    ("placeholder-formula.xlsx", &["| 3 | 4 |  |"], "never calculated"),
    ("number-format.xlsx", &["| basic | 0.045 |"], "shows as 4.5%"),
    ("code-format.xlsx", &["02134-0007"], ""),
    ("hidden.xlsx", &["| old bolt | 900 |"], "Hidden or filtered out in the sheet, but given here: row 3"),
    ("unread-format.pptx", &["Harvest plan"], ""),
];

#[tokio::test]
async fn each_tool_gives_what_a_person_sees_or_says_what_is_missing() {
    let serve = |Path(name): Path<String>| async move {
        (
            [("content-type", if name.ends_with(".html") { "text/html" } else { "application/octet-stream" })],
            sample(&name),
        )
    };
    let (site, home) = (Mock::start(Router::new().route("/{name}", get(serve))).await, Home::new());
    home.configure(&format!("[components.fetch]\nnet = ['{}']", site.url));
    let client = home.serve().await;
    for (name, lines, note) in DOCUMENTS {
        home.write(name, sample(name));
        let read = client.ok("read_file", json!({"path": name, "parse": true, "line_numbers": true})).await;
        let unnumbered = read["text"].as_str().unwrap().lines().map(|line| line.split_once('\t').unwrap().1);
        let text = Vec::from_iter(unnumbered).join("\n");
        let fetched = client.ok("fetch_url_text", json!({"url": format!("{}/{name}", site.url)})).await;
        let stored = imported(&client, &home, name).await;
        assert_eq!(fetched["text"], text, "{name}");
        assert!(stored.starts_with(&text), "{name}: {stored}");
        for notes in [read["note"].to_string(), fetched["note"].to_string(), stored] {
            assert_has!(notes, note);
        }
        for line in *lines {
            assert_has!(text, line);
            // A search takes HTML for source code.
            if !name.ends_with(".html") {
                let found = client.ok("search_files", json!({"glob": name, "text": line})).await;
                assert_eq!(found["matches"][0]["path"], *name, "{line}");
            }
        }
    }
}

#[tokio::test]
async fn a_data_file_gives_its_values_or_a_note() {
    let (home, client) = serve_with(&[]).await;
    for (name, pointer, value, note) in [
        ("merged.xlsx", "/2/barn", json!("North"), ""),
        ("placeholder-formula.xlsx", "/0/sum", Value::Null, "never calculated"),
        ("number-format.xlsx", "/0/fee", json!(0.045), "percent format"),
        ("code-format.xlsx", "/0/zip", json!("02134-0007"), ""),
        ("hidden.xlsx", "/1/part", json!("old bolt"), "Hidden"),
        ("literal-quote.tsv", "/3", json!({"n": "4", "line": "She sat."}), "`quoting`"),
        ("other-quoting.csv", "/0", json!({"id": "1", "title": "Ruler, 12\" steel", "price": "4"}), "`quoting`"),
        (
            "preamble.csv",
            "/1",
            json!({"Date": "2026-01-03", "Payee": "Grocer", "Amount": "-10.00", "Balance": "85.50"}),
            "12345",
        ),
        ("lookalike.yaml", "/python/0", json!(3.9), "3.10"),
        ("empty-document.yaml", "", json!([{"a": 1}, null, {"b": 2}]), "3 documents"),
    ] {
        home.write(name, sample(name));
        let parsed = client.ok("read_file", json!({"path": name, "parse": true})).await;
        assert_eq!(parsed["data"].pointer(pointer), Some(&value), "{name}: {parsed}");
        assert_has!(parsed["note"].to_string(), note);
    }
}

#[tokio::test]
async fn the_caller_overrides_the_quoting() {
    let (home, client) = serve_with(&[]).await;
    for name in ["literal-quote.tsv", "other-quoting.csv"] {
        home.write(name, sample(name));
    }
    for (path, quoting, total) in [("literal-quote.tsv", "double", 2), ("literal-quote.tsv", "none", 4)] {
        assert_eq!(client.ok("read_file", json!({"path": path, "quoting": quoting})).await["total"], total);
    }
    let named = client.ok("read_file", json!({"path": "other-quoting.csv", "quoting": "backslash"})).await;
    assert_eq!((&named["data"][0]["title"], &named["note"]), (&json!("Ruler, 12\" steel"), &Value::Null));
    assert_has!(client.error("read_file", json!({"path": "other-quoting.csv", "quoting": "odd"})).await, "backslash");
}
