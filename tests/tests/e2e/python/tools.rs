//! The other tools, as functions.

use std::collections::BTreeSet;
use std::fs;

use axum::Router;
use axum::routing::get;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::future::join_all;
use serde_json::{Value, json};
use toolcrib_tests::{Client, Home, Mock, assert_has, repository};

use super::{error, result, serve};

/// Sale number `n` is of amount `n`, in the south if that is odd.
fn shop(home: &Home, sales: u32) {
    let script = format!(
        "CREATE TABLE sales AS WITH RECURSIVE k(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM k WHERE n < {sales})
         SELECT iif(n % 2, 'south', 'north') AS region, n AS amount FROM k"
    );
    rusqlite::Connection::open(home.workspace().join("shop.db")).unwrap().execute_batch(&script).unwrap();
}

fn callable_by_default() -> BTreeSet<String> {
    let description = fs::read(repository().join("components/python/description.json")).unwrap();
    serde_json::from_value(serde_json::from_slice::<Value>(&description).unwrap()["grants"]["calls"].take()).unwrap()
}

/// A tool's structured content, or else its blocks.
async fn directly(client: &Client, tool: &str, arguments: &Value) -> Value {
    let reply = client.call(tool, arguments.clone()).await;
    assert!(!reply.is_error, "{tool}: {}", reply.text);
    reply.structured.unwrap_or_else(|| json!(reply.content))
}

async fn from_python(client: &Client, tool: &str, arguments: &Value) -> Value {
    // As text, since `result` would abbreviate a picture.
    let code = format!("import json; result = json.dumps({tool}(**json.loads(r'''{arguments}''')))");
    let reply = directly(client, "run_python", &json!({"code": code})).await;
    let fields = reply[0]["text"].as_str().map_or_else(|| reply.clone(), |text| serde_json::from_str(text).unwrap());
    serde_json::from_str(fields["result"].as_str().unwrap()).unwrap()
}

#[tokio::test]
async fn every_callable_tool_gives_the_same_result_as_a_direct_call() {
    let (home, client) = serve("").await;
    shop(&home, 5);
    home.write("pets.csv", "name,age\nMiß,3\n");
    let id = client.ok("add_document", json!({"content": "The boiler is due in March"})).await["id"].take();
    let calls = [
        ("calculate", json!({"expression": "3^40 + 1/3"})),
        ("date_difference", json!({"start": "2026-03-01", "end": "2026-12-25"})),
        ("describe_database", json!({})),
        (
            "query_sql",
            json!({"query": "SELECT *, amount / 3.0, x'ff', NULL FROM sales WHERE amount > ?", "parameters": [2]}),
        ),
        ("get_document", json!({"document_id": id})),
        ("list_documents", json!({})),
        ("search_documents", json!({"query": "boiler"})),
        ("list_directory", json!({})),
        ("read_file", json!({"path": "pets.csv"})),
        ("read_file", json!({"path": "pets.csv", "parse": true})),
        ("search_files", json!({"text": "Miß"})),
        ("draw_chart", json!({"kind": "bar", "series": [{"values": [1, 2]}], "width": 400, "height": 300})),
        ("write_file", json!({"path": "work/new.json", "data": {"a": [1]}})),
        ("edit_file", json!({"path": "work/old.txt", "old_text": "one", "new_text": "two"})),
        ("move_file", json!({"source": "work/old.txt", "destination": "work/moved.txt"})),
        ("delete_file", json!({"path": "work/old.txt"})),
    ];
    assert_eq!(calls.iter().map(|(tool, _)| tool.to_string()).collect::<BTreeSet<_>>(), callable_by_default());
    for (tool, arguments) in calls {
        let reset = || {
            if arguments.to_string().contains("work/") {
                let _ = fs::remove_dir_all(home.workspace().join("work"));
                home.write("work/old.txt", "one");
            }
        };
        reset();
        let direct = directly(&client, tool, &arguments).await;
        reset();
        assert_eq!(from_python(&client, tool, &arguments).await, direct, "{tool}");
    }
}

#[tokio::test]
async fn a_tools_error_is_an_exception_with_the_same_text() {
    let (_home, client) = serve("").await;
    for arguments in [json!({"expression": "1/0"}), json!({"formula": "1"})] {
        let code = format!("try: calculate(**{arguments})\nexcept ToolError as error: result = str(error)");
        assert_eq!(result(&client, &code).await, client.error("calculate", arguments).await);
    }
    assert_has!(error(&client, "x = 1\nread_file('absent.txt')").await, "line 2", "ToolError", "absent.txt");
}

#[tokio::test]
async fn one_script_queries_aggregates_and_writes_a_csv_and_a_chart() {
    let (home, client) = serve("").await;
    shop(&home, 10);
    let code = "
        import collections, csv
        result = collections.Counter()
        for region, amount in query_sql(query='SELECT region, amount FROM sales')['rows']:
            result[region] += amount
        with open('totals.csv', 'w', newline='') as file:
            csv.writer(file).writerows([('region', 'total'), *sorted(result.items())])
        draw_chart(kind='bar', labels=result.keys(), series=[{'values': result.values()}], path='totals.png')";
    let reply = client.call("run_python", json!({"code": code})).await;
    assert_eq!(reply.text, r#"{"result":{"south":25,"north":30},"stdout":""}"#);
    assert_eq!(home.read("totals.csv"), "region,total\r\nnorth,30\r\nsouth,25\r\n");
    let picture = BASE64_STANDARD.decode(&reply.content[1].as_image().unwrap().data).unwrap();
    assert!(picture.starts_with(b"\x89PNG") && picture == fs::read(home.workspace().join("totals.png")).unwrap());
}

#[tokio::test]
async fn a_sum_over_200_000_rows_is_right() {
    let (home, client) = serve("[components.sql]\ntimeout = '280s'\n[components.files]\ntimeout = '280s'").await;
    shop(&home, 200_000);
    home.write("amounts.txt", (1..=200_000).map(|amount| format!("{amount}\n")).collect::<String>());
    assert_eq!(client.ok("query_sql", json!({"query": "SELECT amount FROM sales"})).await["truncated"], true);
    let code = "result = [
        sum(amount for amount, in query_sql('SELECT amount FROM sales')['rows']),
        sum(map(int, read_file('amounts.txt')['text'].split())),
    ]";
    assert_eq!(result(&client, code).await, json!([20_000_100_000_u64, 20_000_100_000_u64]));
}

#[tokio::test]
async fn a_result_that_does_not_fit_in_memory_raises_and_is_not_cut() {
    let (home, client) = serve("[components.sql]\nmemory = '8MiB'").await;
    shop(&home, 1000);
    let code = "try: query_sql('SELECT zeroblob(20000) FROM sales')\nexcept ToolError as error: result = str(error)";
    assert_has!(result(&client, code).await.to_string(), "memory");
}

#[tokio::test]
async fn fifty_concurrent_scripts_that_each_call_a_tool_all_finish() {
    let (_home, client) = serve("").await;
    let scripts: Vec<_> = (0..50).map(|n| format!("result = calculate('{n} * 2')['result']")).collect();
    let results = join_all(scripts.iter().map(|code| result(&client, code))).await;
    assert_eq!(results, (0..50).map(|n| (n * 2).to_string()).collect::<Vec<_>>());
}

#[tokio::test]
async fn the_network_document_changes_and_third_party_tools_are_denied_by_default() {
    let home = Home::new();
    let client = home.drop_in("hello").serve().await;
    client.ok("hello__greet", json!({"name": "Ada"})).await;
    let others: Vec<_> =
        client.tool_names().await.into_iter().filter(|tool| !callable_by_default().contains(tool)).collect();
    let changes = ["add_document", "update_document", "delete_document", "import_documents"];
    for tool in ["fetch_url_text", "web_search", "search_github_repos", "hello__greet"].into_iter().chain(changes) {
        assert!(others.iter().any(|other| other == tool), "{tool} is callable");
        let text = error(&client, &format!("call_tool('{tool}')")).await;
        assert_has!(text, "ToolError: Denied", &format!("toolcrib grant python --calls {tool}"));
    }
    assert_has!(error(&client, "hello__greet(name='Ada')").await, "NameError", "operator");
}

#[tokio::test]
async fn the_operator_can_grant_them() {
    let mock = Mock::start(Router::new().route("/", get(async || "From the mock"))).await;
    let home = Home::new();
    let calls = "calls = ['fetch_url_text', 'add_document', 'hello__greet']";
    home.drop_in("hello")
        .configure(&format!("[components.python]\n{calls}\n[components.fetch]\nnet = ['{}']", mock.url));
    let client = home.serve().await;
    client.ok("hello__greet", json!({"name": "Ada"})).await;
    let code =
        format!("result = add_document(hello__greet(name=fetch_url_text('{}')['text'])['result'])['id']", mock.url);
    let stored = client.ok("get_document", json!({"document_id": result(&client, &code).await})).await;
    assert_eq!(stored["content"], "Hello, From the mock!");
    // A written key replaces the default.
    assert_has!(error(&client, "calculate('1')").await, "Denied");
}
