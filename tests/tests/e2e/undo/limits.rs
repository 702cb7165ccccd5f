//! The journal is bounded, and says what it cannot keep.

use super::*;

fn journal_size(home: &Home) -> u64 {
    let objects = fs::read_dir(home.root().join("data/journal/objects")).unwrap();
    objects.map(|object| object.unwrap().metadata().unwrap().len()).sum()
}

#[tokio::test]
async fn a_change_too_large_to_keep_says_so_or_is_refused() {
    let home = Home::new();
    let delete = json!({"path": "large.txt"});
    home.write("large.txt", vec![b'x'; 2 << 20]);
    let strict = home.configure("[journal]\nmax_size = '4MiB'\nrequire_undo = true").serve().await;
    assert_has!(strict.error("delete_file", delete.clone()).await, "require_undo");
    assert!(exists(&home, "large.txt"));

    let reply = home.configure("[journal]\nmax_size = '4MiB'").serve().await.call("delete_file", delete).await;
    assert!(!reply.is_error && !exists(&home, "large.txt"));
    assert_has!(reply.text, "cannot be undone");
    assert_has!(home.run(&["log"]).ok(), "cannot be undone");
    assert_has!(refused_undo(&home, &[]), "too large to keep");
}

#[tokio::test]
async fn equal_contents_are_kept_once_and_an_append_keeps_none() {
    let home = Home::new();
    let (text, client) = ("a line\n".repeat(100_000), home.serve().await);
    ["copies/a", "copies/b", "a.log"].iter().for_each(|name| drop(home.write(name, &text)));
    let before = tree(&home.workspace());
    client.ok("write_file", json!({"path": "a.log", "content": "more\n", "append": true})).await;
    assert_eq!(journal_size(&home), 0);
    client.ok("delete_file", json!({"path": "copies", "recursive": true})).await;
    assert_eq!(journal_size(&home), text.len() as u64);
    undo(&home, &["--since", "1h"]);
    assert!(tree(&home.workspace()) == before);
}

#[tokio::test]
async fn the_oldest_changes_go_first_and_all_that_are_listed_can_be_undone() {
    let home = Home::new();
    let client = home.configure("[journal]\nmax_size = '4MiB'").serve().await;
    let contents = |number: u8| vec![number % 7; 900_000];
    for number in 1..=12 {
        home.write(number.to_string(), contents(number));
        client.ok("delete_file", json!({"path": number.to_string()})).await;
    }
    let kept: Vec<_> = changes(&home).iter().map(|change| change["id"].as_u64().unwrap() as u8).collect();
    assert!(kept[0] > 1 && kept.ends_with(&[11, 12]) && journal_size(&home) <= 4 << 20, "{kept:?}");
    undo(&home, &["--since", "1h"]);
    for number in kept {
        assert!(fs::read(home.workspace().join(number.to_string())).unwrap() == contents(number));
    }

    home.configure("[journal]\nmax_age = '1ms'");
    assert!(changes(&home).is_empty());
    assert_eq!(journal_size(&home), 0);
}

#[tokio::test]
async fn it_can_be_switched_off() {
    let home = Home::new();
    write(&home.configure("[journal]\nenabled = false").serve().await, "a.txt", "a").await;
    assert_has!(home.run(&["changes"]).stderr, "the journal is off");
    assert_has!(refused_undo(&home, &[]), "nothing to undo");
}
