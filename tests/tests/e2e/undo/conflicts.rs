//! Undoing overwrites nothing that has changed since.

use super::*;

#[tokio::test]
async fn an_owners_later_edit_stops_the_whole_undo_unless_it_is_forced() {
    let home = Home::new();
    home.write("a.txt", "first");
    let client = home.serve().await;
    write(&client, "a.txt", "agent").await;
    write(&client, "b.txt", "agent").await;
    home.write("a.txt", "owner");
    assert_has!(refused_undo(&home, &["--since", "1h"]), "a.txt", "changed since", "--force");
    assert_eq!(["a.txt", "b.txt"].map(|name| home.read(name)), ["owner", "agent"]);

    undo(&home, &["1", "--force"]);
    assert_eq!(home.read("a.txt"), "first");
    undo(&home, &["3"]);
    assert_eq!(home.read("a.txt"), "owner", "even a forced undo loses nothing");
}

#[tokio::test]
async fn what_others_added_or_put_in_its_place_is_kept() {
    let home = Home::new();
    ["gone.txt", "a.log"].iter().for_each(|name| drop(home.write(name, "old\n")));
    let client = home.serve().await;
    write(&client, "new/a.txt", "agent").await;
    client.ok("delete_file", json!({"path": "gone.txt"})).await;
    client.ok("write_file", json!({"path": "a.log", "content": "agent\n", "append": true})).await;
    home.write("new/mine.txt", "owner");
    home.write("gone.txt", "owner");
    home.write("a.log", "old\nagent\nowner\n");
    let before = tree(&home.workspace());
    for (id, path) in [("1", "mine.txt"), ("2", "gone.txt"), ("3", "a.log")] {
        assert_has!(refused_undo(&home, &[id]), path);
    }
    assert_eq!(tree(&home.workspace()), before);
}

#[tokio::test]
async fn a_link_put_on_the_way_does_not_lead_an_undo_elsewhere() {
    let home = Home::new();
    home.write("notes/a.txt", "old");
    write(&home.serve().await, "notes/a.txt", "new").await;
    let elsewhere = home.user().join("elsewhere");
    fs::rename(home.workspace().join("notes"), &elsewhere).unwrap();
    symlink(&elsewhere, home.workspace().join("notes")).unwrap();
    refused_undo(&home, &[]);
    home.run(&["undo", "--yes", "--force"]);
    assert_eq!(home.read(elsewhere.join("a.txt")), "new");
}
