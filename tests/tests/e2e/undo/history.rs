//! Seeing changes, and taking them back.

use toolcrib_tests::Terminal;

use super::*;

#[tokio::test]
async fn changes_and_the_log_name_what_each_call_changed_and_reads_leave_no_trace() {
    let home = Home::new();
    home.write("list.txt", "milk\neggs\n");
    let client = home.serve().await;
    client.ok("read_file", json!({"path": "list.txt"})).await;
    assert!(!home.root().join("data/journal").exists());
    client.ok("edit_file", json!({"path": "list.txt", "old_text": "eggs", "new_text": "bread"})).await;
    client.ok("move_file", json!({"source": "list.txt", "destination": "old.txt"})).await;

    assert_has!(home.run(&["changes"]).ok(), "edit_file", "modified", "list.txt (10 B to 11 B)", "moved", "old.txt");
    assert_has!(home.run(&["changes", "1"]).ok(), " milk\n-eggs\n+bread\n");
    let coloured = Terminal::start(home.command(&["changes", "1"]).env("NO_COLOR", "")).finish().stdout;
    assert_has!(coloured, "\x1b[31m-eggs", "\x1b[32m+bread");
    assert_has!(home.run(&["log"]).ok(), "list.txt", "old.txt");
    assert_has!(home.run(&["changes", "9"]).failed(1), "no change 9");
    assert_has!(home.run(&["changes", "--since", "lunch"]).failed(2), "such as 10m");
    assert_eq!(home.run(&["changes", "--since", "2999-01-01"]).ok(), "");
}

#[tokio::test]
async fn a_deleted_tree_comes_back_with_its_modes_links_and_times() {
    let home = Home::new();
    let script = home.write("repo/.git/hooks/run", "#!/bin/sh");
    chmod(&script, 0o751);
    chmod(home.write("repo/.git/objects/ab", vec![7; 300_000]), 0o444);
    fs::create_dir(home.workspace().join("repo/empty")).unwrap();
    chmod(home.workspace().join("repo/empty"), 0o700);
    symlink("nowhere", home.workspace().join("repo/dangling")).unwrap();
    symlink("/etc", home.workspace().join("repo/outside")).unwrap();
    let state = || (tree(&home.workspace()), script.metadata().unwrap().modified().unwrap());
    let before = state();

    home.serve().await.ok("delete_file", json!({"path": "repo", "recursive": true})).await;
    assert!(!exists(&home, "repo"));
    assert_has!(undo(&home, &[]), "restore", "repo/.git/hooks/run");
    assert_eq!(state(), before);
}

#[tokio::test]
async fn undo_goes_back_step_by_step_and_can_itself_be_undone() {
    let home = Home::new();
    let client = home.serve().await;
    for text in ["one", "two", "three"] {
        write(&client, "notes/a.txt", text).await;
    }
    for text in ["two", "one"] {
        undo(&home, &[]);
        assert_eq!(home.read("notes/a.txt"), text);
    }
    assert_has!(refused_undo(&home, &["3"]), "undone already");
    undo(&home, &["5"]);
    assert_eq!(home.read("notes/a.txt"), "two");
    undo(&home, &["--since", "1h"]);
    assert!(tree(&home.workspace()).is_empty());
    assert_has!(refused_undo(&home, &[]), "nothing to undo");
}

#[tokio::test]
async fn it_shows_what_it_will_do_and_asks() {
    let home = Home::new();
    write(&home.serve().await, "a.txt", "a").await;
    assert_has!(home.run(&["undo"]).failed(1), "--yes");
    for (answer, status) in [("n", 1), ("y", 0)] {
        assert!(exists(&home, "a.txt"));
        let mut terminal = Terminal::start(&home.command(&["undo"]));
        assert_eq!(terminal.expect("a.txt").answer("Undo this?", answer).finish().status, status);
    }
    assert!(!exists(&home, "a.txt"));
}

#[tokio::test]
async fn several_servers_share_one_journal() {
    let home = Home::new();
    home.write("a.log", "start\n");
    let (before, servers) = (tree(&home.workspace()), [home.serve().await, home.serve().await]);
    let work = servers.iter().enumerate().map(async |(server, client)| {
        for number in 0..30 {
            write(client, &format!("{server}/{}.txt", number % 4), &number.to_string()).await;
            write(client, "shared.txt", &format!("{server} {number}")).await;
            client.ok("write_file", json!({"path": "a.log", "content": "line\n", "append": true})).await;
        }
    });
    futures::future::join_all(work).await;
    assert_eq!(changes(&home).len(), 180);
    undo(&home, &["--since", "1h"]);
    assert_eq!(tree(&home.workspace()), before);
}

#[tokio::test]
async fn the_journal_is_private_and_a_newer_one_is_refused() {
    let home = Home::new();
    let (journal, client) = (home.root().join("data/journal"), home.serve().await);
    write(&client, "a.txt", "one").await;
    drop(client);
    assert_eq!(journal.metadata().unwrap().permissions().mode() & 0o077, 0);
    assert_has!(home.run(&["grant", "files", "--read", journal.to_str().unwrap()]).failed(1), "would expose");

    rusqlite::Connection::open(journal.join("journal.db")).unwrap().pragma_update(None, "user_version", 2).unwrap();
    assert_has!(refused_undo(&home, &[]), "newer toolcrib");
    let error = home.serve().await.error("write_file", json!({"path": "a.txt", "content": "two"})).await;
    assert_has!(error, "newer toolcrib");
    assert_eq!(home.read("a.txt"), "one");
}

#[tokio::test]
async fn a_new_file_that_took_on_anothers_permissions_by_a_rename_is_undone() {
    let home = Home::new();
    chmod(home.write("kept", "old"), 0o600);
    let (before, client) = (tree(&home.workspace()), serve(&home, "").await);
    client.python("import os; open('a', 'w').write('new'); os.rename('a', 'b'); os.replace('b', 'kept')").await;
    let after = tree(&home.workspace());
    undo(&home, &[]);
    assert_eq!(tree(&home.workspace()), before);
    undo(&home, &["2"]);
    assert_eq!(tree(&home.workspace()), after);
}
