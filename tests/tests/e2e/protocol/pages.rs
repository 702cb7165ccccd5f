//! Results that fit the client: by its name, by `page_size`, or cut with a notice.

use axum::Router;
use serde_json::{Value, json};
use toolcrib_tests::{Home, Mock, Raw, assert_has};

const VENDORS: usize = 36_000;

/// A client that refuses any message over its limit.
struct Limited(Raw, usize);

impl Limited {
    async fn start(home: &Home, name: &str, limit: usize) -> Self {
        Self(Raw::start_as(home.command(&["serve"]), name).await, limit)
    }

    async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.0.call(1, tool, arguments).await;
        loop {
            let mut reply = self.0.next().await.unwrap();
            if reply["id"] == 1 {
                assert!(reply.to_string().len() <= self.1, "{tool} sent {} bytes", reply.to_string().len());
                return reply["result"].take();
            }
        }
    }

    /// One field of every page, from following `next_ARGUMENT`.
    async fn pages(&mut self, tool: &str, mut arguments: Value, argument: &str, field: &str) -> Vec<Value> {
        let mut pages = Vec::new();
        loop {
            let mut result = self.call(tool, arguments.clone()).await;
            assert!(
                result["structuredContent"].is_object() && !result.to_string().contains("toolcrib cut"),
                "{tool}: {result}"
            );
            pages.push(result["structuredContent"][field].take());
            arguments[argument] = result["structuredContent"][format!("next_{argument}")].take();
            if arguments[argument].is_null() {
                return pages;
            }
        }
    }
}

fn joined(pages: &[Value]) -> String {
    pages.iter().map(|page| page.as_str().unwrap()).collect()
}

fn items(pages: &[Value]) -> usize {
    pages.iter().map(|page| page.as_array().unwrap().len()).sum()
}

/// Quotes, backslashes and CJK all take more room in JSON than their characters suggest.
fn table(rows: usize) -> String {
    (0..rows).fold("n,note\n".to_owned(), |text, n| format!("{text}{n},\"say \"\"a\\b\"\" 語語語\"\n"))
}

#[tokio::test(flavor = "multi_thread")]
async fn every_page_fits_the_client_and_the_pages_hold_everything() {
    for (name, config, limit, rows) in [
        ("codex-mcp-client", "page_size = 90000", VENDORS, 3000),
        ("codex-mcp-client", "page_size = 12000", 12_000, 1000),
        ("other", "page_size = 5000", 5000, 400),
    ] {
        let (home, text) = (Home::new(), table(rows));
        let served = text.clone();
        let site = Mock::start(Router::new().fallback(async move || served)).await;
        home.configure(&format!("{config}\n[components.fetch]\nnet = ['{}']", site.url)).write("t.csv", &text);
        (0..rows / 3).for_each(|n| _ = home.write(format!("many/a file with a long name {n}.txt"), "x"));
        let mut client = Limited::start(&home, name, limit).await;

        assert_eq!(joined(&client.pages("read_file", json!({"path": "t.csv"}), "start", "text").await), text);
        assert_eq!(
            items(&client.pages("read_file", json!({"path": "t.csv", "parse": true}), "start", "data").await),
            rows
        );
        assert_eq!(
            items(&client.pages("query_sql", json!({"query": "SELECT * FROM 't.csv'"}), "offset", "rows").await),
            rows
        );
        assert_eq!(items(&client.pages("list_directory", json!({"path": "many"}), "start", "entries").await), rows / 3);
        let page = json!({"url": site.url, "max_chars": 50_000});
        assert_eq!(joined(&client.pages("fetch_url_text", page, "start", "text").await).trim(), text.trim());

        let id = client.call("add_document", json!({"content": text})).await["structuredContent"]["id"].take();
        let document = client.pages("get_document", json!({"document_id": id}), "start", "content").await;
        assert_eq!(joined(&document).trim(), text.trim());
        for n in 0..20 {
            client
                .call("add_document", json!({"content": format!("Walrus {n}. {}", "A \"walrus\" dives. ".repeat(90))}))
                .await;
        }
        let listed = client.pages("list_documents", json!({"include_content": true}), "cursor", "documents").await;
        assert!(items(&listed) >= 21);
        let found = client.call("search_documents", json!({"query": "walrus", "limit": 20})).await;
        assert_has!(found["structuredContent"]["note"].as_str().unwrap(), "of 20 results fit");

        let printed = client.call("run_python", json!({"code": "print('x' * 90_000, 'the end')"})).await;
        assert_has!(printed["content"][0]["text"].as_str().unwrap(), "the end");
        // A script is no client, and gets the whole file.
        let whole = client.call("run_python", json!({"code": "result = len(read_file(path='t.csv')['text'])"})).await;
        assert_eq!(whole["structuredContent"]["result"], text.chars().count());
    }
}

#[tokio::test]
async fn other_clients_keep_the_larger_pages() {
    let home = Home::new();
    home.write("long.txt", "123456789\n".repeat(9000));
    let page = Limited::start(&home, "other", usize::MAX).await.call("read_file", json!({"path": "long.txt"})).await;
    assert_eq!(page["structuredContent"]["next_start"], 5001);
    assert_has!(home.configure("page_size = 10").run(&["list"]).failed(1), "line 1", "at least 2000");
}

#[tokio::test]
async fn a_third_partys_long_result_is_cut_with_a_notice_in_both_its_forms() {
    let home = Home::new();
    home.drop_in("puppet");
    let call = async |tool, setting: &str, value: Value| {
        home.configure(&format!("[components.puppet.env]\n{setting} = '{value}'"));
        Limited::start(&home, "claude-code", VENDORS).await.call(tool, json!({})).await
    };
    assert_eq!(call("puppet__info", "A", json!(1)).await["structuredContent"]["pageSize"], VENDORS);

    let typed = call("puppet__typed", "STRUCTURED", json!({"id": "kept", "body": "é\"".repeat(30_000)})).await;
    assert_eq!((&typed["isError"], &typed["structuredContent"]["id"]), (&json!(false), &json!("kept")));
    assert_has!(typed["structuredContent"]["body"].as_str().unwrap(), "é\"é", "toolcrib cut");
    assert_has!(typed["content"].to_string(), "kept", "toolcrib cut");

    let rows = call("puppet__typed", "STRUCTURED", json!({"rows": vec![1234; 20_000]})).await;
    assert!(rows["isError"] == true && rows["structuredContent"].is_null());
    assert_has!(rows["content"].to_string(), "The call succeeded", "1234,1234", "toolcrib cut");

    let block = |size| json!({"type": "text", "text": "y".repeat(size)});
    assert_has!(call("puppet__block", "BLOCK", block(90_000)).await.to_string(), "yyyy", "toolcrib cut");
    assert_eq!(call("puppet__block", "BLOCK", block(30_000)).await["content"], json!([block(30_000)]));
}

#[tokio::test]
async fn a_long_error_keeps_both_its_ends() {
    let (home, code) = (Home::new(), "print('first', '語' * 40_000)\nraise ValueError('last')");
    let failed =
        Limited::start(&home, "gemini-cli-mcp-client", VENDORS).await.call("run_python", json!({"code": code})).await;
    assert_has!(failed["content"][0]["text"].as_str().unwrap(), "first", "toolcrib cut", "ValueError: last");
}
