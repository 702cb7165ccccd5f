//! `backup` and `restore`, beside a running server.

use super::*;

async fn add(client: &Client, content: &str) {
    client.ok("add_document", json!({"content": content})).await;
}

async fn has(client: &Client, word: &str) -> bool {
    client.ok("search_documents", json!({"query": word})).await["count"] != 0
}

#[tokio::test]
async fn a_running_server_sees_a_restore_and_the_restore_can_be_taken_back() {
    let home = Home::new();
    let client = home.drop_in("unruly").configure("[components.unruly]\nenv = { A = '1' }").serve().await;
    add(&client, "aardvark").await;
    let keep_writing = async {
        for number in 0..40 {
            add(&client, &format!("filler {number}")).await;
        }
    };
    let mut backup = tokio::process::Command::from(home.command(&["backup", "home.tar"]));
    assert!(tokio::join!(backup.output(), keep_writing).0.unwrap().status.success());
    add(&client, "zebra").await;
    home.run(&["remove", "unruly"]).ok();

    assert_has!(home.run(&["restore", "home.tar"]).failed(1), "--yes");
    let restored = home.run(&["restore", "home.tar", "--yes"]);
    assert_eq!((has(&client, "aardvark").await, has(&client, "zebra").await), (true, false), "{restored:?}");
    assert_eq!(client.call("unruly__env", json!({})).await.text, "A=1;");
    assert_has!(home.run(&["doctor"]).ok(), "toolcrib backup");

    let earlier = restored.stderr.split("`toolcrib restore ").nth(1).unwrap().split('`').next().unwrap();
    home.run(&["restore", earlier, "--yes"]).ok();
    assert!(has(&client, "zebra").await);
}

#[tokio::test]
async fn secrets_are_left_out_unless_asked_for_and_a_new_home_takes_a_backup() {
    let home = Home::new();
    add(&home.serve().await, "aardvark").await;
    toolcrib_tests::Run::of(&mut home.command(&["secret", "set", "KEY"]), "hunter2").ok();
    for (flags, included) in [(&[][..], false), (&["--secrets"], true)] {
        let (file, other) = (home.user().join(format!("{included}.tar")), Home::new());
        home.run(&[&["backup", file.to_str().unwrap()], flags].concat()).ok();
        assert_eq!(String::from_utf8_lossy(&fs::read(&file).unwrap()).contains("hunter2"), included);
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
        other.run(&["restore", file.to_str().unwrap(), "--yes"]).ok();
        assert!(has(&other.serve().await, "aardvark").await);
        assert_eq!(other.run(&["secret", "list"]).ok().contains("KEY"), included);
    }
}

#[tokio::test]
async fn a_damaged_foreign_or_newer_backup_changes_nothing() {
    let home = Home::new();
    let client = home.serve().await;
    add(&client, "aardvark").await;
    home.run(&["backup", "home.tar"]).ok();
    add(&client, "zebra").await;
    let whole = fs::read(home.user().join("home.tar")).unwrap();
    let replaced = |old: &[u8], new: &[u8]| {
        let at = whole.windows(old.len()).position(|window| window == old).unwrap();
        [&whole[..at], new, &whole[at + old.len()..]].concat()
    };
    for (bytes, expected) in [
        (whole[..whole.len() / 2].to_vec(), "damaged"),
        (replaced(b"aardvark", b"aardwolf"), "damaged"),
        (replaced(b"\"version\": 1", b"\"version\": 3"), "newer toolcrib"),
        (b"notes".to_vec(), "not a backup"),
    ] {
        home.write(home.user().join("other.tar"), bytes);
        assert_has!(home.run(&["restore", "other.tar", "--yes"]).failed(1), expected);
    }
    assert!(has(&client, "zebra").await);
    home.run(&["backup", "other.tar"]).failed(1);
    assert_eq!(home.read(home.user().join("other.tar")), "notes");
}
