//! A write changes a file's contents and nothing else about it.

use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;

use rustix::fs::{XattrFlags, getxattr, setxattr};

use super::*;

const ACL: &str = "system.posix_acl_access";

/// Linux's form of an ACL that lets the owner and the group write, and shuts the group 4000 out.
fn acl() -> Vec<u8> {
    let entries: [(u16, u16, u32); 5] = [(1, 6, !0), (4, 6, !0), (8, 0, 4000), (0x10, 6, !0), (0x20, 4, !0)];
    let entries =
        entries.iter().map(|(tag, bits, id)| [&tag.to_le_bytes()[..], &bits.to_le_bytes(), &id.to_le_bytes()].concat());
    2u32.to_le_bytes().into_iter().chain(entries.flatten()).collect()
}

fn attribute(path: &Path, name: &str) -> Option<Vec<u8>> {
    let mut value = [0; 256];
    getxattr(path, name, &mut value).ok().map(|length| value[..length].to_vec())
}

fn own(path: &Path, (user, group, mode): (u32, u32, u32)) {
    chown(path, Some(user), Some(group)).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

fn access(path: &Path) -> (u32, u32, u32) {
    let metadata = fs::metadata(path).unwrap();
    (metadata.uid(), metadata.gid(), metadata.mode() & 0o7777)
}

#[tokio::test]
async fn every_way_of_saving_keeps_the_mode_the_acl_and_extended_attributes() {
    let home = Home::new();
    let (path, client) = (home.write("a.txt", "one"), home.configure(PATIENT_PYTHON).serve().await);
    let wanted = [(ACL, acl()), ("user.origin", b"the scanner".to_vec())];
    let kept: Vec<_> =
        wanted.iter().filter(|(name, value)| setxattr(&path, *name, value, XattrFlags::empty()).is_ok()).collect();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o660)).unwrap();
    let state = || (access(&path), Vec::from_iter(kept.iter().map(|(name, _)| attribute(&path, name))));
    let before = state();

    let save_by_rename = "import os\nopen('new', 'w').write('four')\nos.replace('new', 'a.txt')";
    for (tool, arguments, text) in [
        ("edit_file", json!({"path": "a.txt", "old_text": "one", "new_text": "two"}), "two"),
        ("write_file", json!({"path": "a.txt", "content": "three"}), "three"),
        ("run_python", json!({"code": save_by_rename}), "four"),
    ] {
        client.ok(tool, arguments).await;
        assert_eq!((&*home.read("a.txt"), &state()), (text, &before), "{tool}");
    }
    client.ok("delete_file", json!({"path": "a.txt"})).await;
    home.run(&["undo", "--yes"]).ok();
    assert_eq!(state(), before);
}

#[tokio::test]
async fn in_a_groups_folder_another_users_file_keeps_its_owner_or_is_refused() {
    if !rustix::process::geteuid().is_root() {
        return eprintln!("skipped: only root can act as other users");
    }
    let (home, (me, colleague, team)) = (Home::with_own_cache(), (2001, 2002, 3000));
    // The build folder may be closed to other users.
    let binary = home.user().join("toolcrib");
    fs::copy(toolcrib_tests::binary(), &binary).unwrap();
    for folder in [home.user().into(), home.root(), home.root().join("components"), home.workspace()] {
        own(&folder, (me, team, 0o770));
    }
    let (shared, private) = (home.write("shared.txt", "one"), home.write("private.txt", "theirs"));
    own(&shared, (colleague, team, 0o660));
    own(&private, (colleague, team, 0o600));
    let mut command = std::process::Command::new(binary);
    command.arg("serve").env_clear().env("HOME", home.user()).current_dir(home.user()).uid(me).gid(team);
    let client = Client::start(command, Era::New).await;

    client.ok("edit_file", json!({"path": "shared.txt", "old_text": "one", "new_text": "two"})).await;
    assert_eq!((&*home.read("shared.txt"), access(&shared)), ("two", (colleague, team, 0o660)));
    assert!(!can_write(&client, &private).await);
    assert_eq!((&*home.read("private.txt"), access(&private)), ("theirs", (colleague, team, 0o600)));
}

#[tokio::test]
async fn appending_to_a_log_loses_no_line_of_the_program_that_has_it_open() {
    let home = Home::new();
    let mut log = fs::File::options().append(true).open(home.write("a.log", "one\n")).unwrap();
    home.serve().await.ok("write_file", json!({"path": "a.log", "content": "two\n", "append": true})).await;
    log.write_all(b"three\n").unwrap();
    assert_eq!(home.read("a.log"), "one\ntwo\nthree\n");
}

#[tokio::test]
async fn a_file_may_have_any_name_and_all_its_names_see_a_write() {
    let home = Home::new();
    let client = home.serve().await;
    fs::hard_link(home.write("a.txt", "old"), home.workspace().join("b.txt")).unwrap();
    for name in [".toolcrib.tmp", "a.txt"] {
        assert!(can_write(&client, name).await);
    }
    assert_eq!([".toolcrib.tmp", "b.txt"].map(|name| home.read(name)), ["written"; 2]);
    assert_eq!(fs::read_dir(home.workspace()).unwrap().count(), 3);
}

#[tokio::test]
async fn a_file_that_is_deleted_during_a_listing_does_not_end_it() {
    let home = Home::new();
    (0..20).for_each(|number| drop(home.write(format!("{number}.txt"), "")));
    let script = "
import os
names, entries = os.listdir(), os.scandir()
next(entries)
for name in names:
    os.remove(name)
list(entries)
result = any(map(os.path.lexists, names))";
    assert_eq!(home.configure(PATIENT_PYTHON).serve().await.python(script).await, false);
}

#[test]
fn a_name_that_differs_only_in_case_cannot_reach_another_components_data() {
    let home = Home::new();
    home.run(&["call", "add_document", "content=kept"]).ok();
    let file = home.write(home.user().join("Documents.wasm"), fs::read(toolcrib_tests::component("unruly")).unwrap());
    assert_has!(home.run(&["remove", "Documents", "--purge"]).failed(1), "`documents`");
    assert_has!(home.run(&["install", file.to_str().unwrap(), "--yes"]).failed(2), "differs only in case");
    assert_has!(home.run(&["export"]).ok(), "kept");
}
