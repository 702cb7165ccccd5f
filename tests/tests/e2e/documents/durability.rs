use futures::future::join_all;
use toolcrib_tests::Raw;

use super::*;

fn assert_sound(home: &Home) {
    let verdict: String = store_file(home).pragma_query_value(None, "integrity_check", |row| row.get(0)).unwrap();
    assert_eq!(verdict, "ok");
}

#[tokio::test]
async fn acknowledged_writes_survive_a_kill_in_the_middle_of_others() {
    let home = Home::new();
    let mut acknowledged = Vec::new();
    for round in 0..3 {
        let mut raw = Raw::start(home.command(&["serve"])).await;
        for id in round * 100 + 1..round * 100 + 40 {
            raw.call(id, "add_document", json!({"content": format!("mark{id}")})).await;
        }
        for _ in 0..=round * 4 {
            let reply = raw.next().await.unwrap();
            acknowledged.push((format!("mark{}", reply["id"]), text(&reply["result"]["structuredContent"]["id"])));
        }
        raw.server.kill().await.unwrap();
    }
    let client = home.serve().await;
    for (word, id) in acknowledged {
        assert_eq!(found(&client, &word).await, [id]);
    }
    assert_sound(&home);
}

#[tokio::test]
async fn two_servers_create_and_share_one_store() {
    let home = Home::new();
    let clients = [home.serve().await, home.serve().await];
    let words: Vec<_> = (0..80).map(|number| format!("mark{number}")).collect();
    let ids = join_all(words.iter().zip(clients.iter().cycle()).map(|(word, client)| add(client, word))).await;
    for ((word, id), other) in words.iter().zip(ids).zip(clients.iter().cycle().skip(1)) {
        assert_eq!(found(other, word).await, [id]);
    }
    assert_eq!(stored(&clients[0]).await, 80);
    assert_sound(&home);
}

#[tokio::test]
async fn two_servers_importing_one_file_store_it_once() {
    let home = Home::new();
    home.write("all.jsonl", records(300));
    let clients = [home.serve().await, home.serve().await];
    let reports = join_all(clients.iter().map(|client| import(client, "all.jsonl"))).await;
    assert_eq!(counts(&reports[0])[0] + counts(&reports[1])[0], 300);
    assert_eq!(stored(&clients[0]).await, 300);
}

#[tokio::test]
async fn an_import_that_was_killed_resumes_from_its_last_batch() {
    const RECORDS: usize = 3000;
    let home = Home::new();
    home.write("all.jsonl", records(RECORDS));
    let mut raw = Raw::start(home.command(&["serve"])).await;
    let params = json!({"name": "import_documents", "arguments": {"path": "all.jsonl"}, "_meta": {"progressToken": 1}});
    raw.send(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})).await;
    let progress = raw.next().await.unwrap();
    raw.server.kill().await.unwrap();

    let client = home.serve().await;
    let kept = stored(&client).await;
    assert!(kept as f64 >= progress["params"]["progress"].as_f64().unwrap(), "{kept} after {progress}");
    let [added, updated, _] = counts(&import(&client, "all.jsonl").await);
    assert_eq!((kept + added, updated, stored(&client).await), (RECORDS, 0, RECORDS));
    assert_sound(&home);
}

#[tokio::test]
async fn a_running_server_notices_that_its_store_was_removed() {
    let home = Home::new();
    let client = home.serve().await;
    add(&client, "Before").await;
    for name in ["documents.db", "documents.db-wal", "documents.db-shm"] {
        std::fs::remove_file(home.root().join("data").join(name)).unwrap();
    }
    let id = add(&client, "Afterwards").await;
    drop(client);
    assert_eq!(found(&home.serve().await, "before afterwards").await, [id]);
}
