//! A guest reaches its granted folders, through plain `std::fs`, and nothing else.

#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::json;
use toolcrib_tests::{Client, Home, Reply, assert_has};

use super::unruly;

/// `~/maps` may be read, `~/out` may be written, and `~/private` is not granted.
struct Scene {
    home: Home,
    client: Client,
}

impl Scene {
    async fn new(more: &str) -> Self {
        let home = Home::new();
        for (file, content) in [("maps/a.txt", "map"), ("out/old.txt", "old"), ("private/key.txt", "hidden")] {
            home.write(home.user().join(file), content);
        }
        Self { client: unruly(&home, &format!("read = ['~/maps']\nwrite = ['~/out']\n{more}")).await, home }
    }

    fn path(&self, path: &str) -> PathBuf {
        self.home.user().join(path)
    }

    async fn act(&self, action: &str, path: &str, to: &str) -> Reply {
        self.client.call("unruly__file", json!({"action": action, "path": self.path(path), "to": self.path(to)})).await
    }

    async fn allowed(&self, action: &str, path: &str, to: &str) -> String {
        let reply = self.act(action, path, to).await;
        assert!(!reply.is_error, "{action} {path}: {}", reply.text);
        reply.text
    }

    async fn denied(&self, action: &str, path: &str, to: &str) -> String {
        let reply = self.act(action, path, to).await;
        assert!(reply.is_error && reply.text.contains("Denied"), "{action} {path}: {}", reply.text);
        assert_eq!(self.home.audit().last().unwrap()["outcome"], "denied");
        assert_eq!(names(&self.path("private")), ["key.txt"]);
        assert_eq!(self.home.read(self.path("private/key.txt")), "hidden");
        reply.text
    }
}

fn names(folder: &Path) -> Vec<String> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[tokio::test]
async fn with_no_grant_even_the_workspace_is_denied() {
    let home = Home::new();
    let path = home.write("a.txt", "a");
    let error = unruly(&home, "").await.error("unruly__file", json!({"action": "read", "path": path})).await;
    assert_has!(error, "no `read` grant", &format!("toolcrib grant unruly --read {}", home.workspace().display()));
    assert_eq!(home.audit()[0]["denied"], json!([{"access": "read", "target": path}]));
}

#[tokio::test]
async fn a_read_grant_allows_reading_and_no_change() {
    let scene = Scene::new("").await;
    assert_eq!(scene.allowed("read", "maps/a.txt", "").await, "map");
    assert_eq!(scene.allowed("list", "maps", "").await, "a.txt");
    for action in ["write", "grow", "remove", "make_folder", "rename", "replace", "move"] {
        assert_has!(scene.denied(action, "maps/a.txt", "out/a.txt").await, "no `write` grant", "--write");
    }
    assert_eq!(scene.home.read(scene.path("maps/a.txt")), "map");
}

#[tokio::test]
async fn a_write_grant_allows_changes_within_it_alone() {
    let scene = Scene::new("").await;
    for (action, path, to) in [
        ("make_folder", "out/new", ""),
        ("write", "out/new/a", ""),
        ("rename", "out/new/a", "out/b"),
        ("replace", "out/b", ""),
        ("move", "out/b", "out/c"),
        ("remove", "out/old.txt", ""),
    ] {
        scene.allowed(action, path, to).await;
    }
    assert_eq!(scene.home.read(scene.path("out/c")), "x");
    for action in ["rename", "move"] {
        scene.denied(action, "out/c", "private/c").await;
        scene.denied(action, "private/key.txt", "out/key.txt").await;
    }
}

#[tokio::test]
async fn a_denial_does_not_tell_whether_the_path_exists() {
    let scene = Scene::new("").await;
    let (present, absent) =
        (scene.denied("read", "private/key.txt", "").await, scene.denied("read", "private/not.txt", "").await);
    assert_eq!(present.replace("key.txt", "not.txt"), absent);
    scene.denied("list", "", "").await;
}

#[tokio::test]
async fn dots_do_not_lead_out() {
    let scene = Scene::new("").await;
    scene.denied("read", "maps/../private/key.txt", "").await;
    for action in ["write", "replace", "remove"] {
        scene.denied(action, "out/../private/key.txt", "").await;
    }
}

#[tokio::test]
async fn links_lead_within_the_folder_and_never_out() {
    let scene = Scene::new("").await;
    symlink("old.txt", scene.path("out/inner")).unwrap();
    assert_eq!(scene.allowed("read", "out/inner", "").await, "old");

    symlink("../private", scene.path("out/relative")).unwrap();
    symlink(scene.path("private/key.txt"), scene.path("out/absolute")).unwrap();
    for path in ["out/relative/key.txt", "out/absolute"] {
        for action in ["read", "write", "replace"] {
            assert_has!(scene.denied(action, path, "").await, "leads outside");
        }
    }
}

#[tokio::test]
async fn a_guest_cannot_create_links() {
    let scene = Scene::new("").await;
    for action in ["hard_link", "symbolic_link"] {
        assert_has!(scene.denied(action, "out/old.txt", "out/link").await, "create links");
    }
    assert_eq!(names(&scene.path("out")), ["old.txt"]);
}

#[tokio::test]
async fn a_root_swapped_for_a_link_leads_nowhere() {
    let scene = Scene::new("").await;
    scene.allowed("read", "maps/a.txt", "").await;
    fs::rename(scene.path("maps"), scene.path("maps.old")).unwrap();
    symlink("private", scene.path("maps")).unwrap();
    assert_has!(scene.denied("read", "maps/key.txt", "").await, "replaced by a link");
}

#[tokio::test]
async fn a_fifo_is_refused_rather_than_waited_on() {
    let scene = Scene::new("").await;
    assert!(std::process::Command::new("mkfifo").arg(scene.path("out/pipe")).status().unwrap().success());
    for action in ["read", "write"] {
        scene.denied(action, "out/pipe", "").await;
    }
}

#[tokio::test]
async fn one_call_may_write_only_its_quota() {
    let scene = Scene::new("write_quota = '100kB'").await;
    for action in ["write", "grow", "replace"] {
        let of_size = |bytes| json!({"action": action, "path": scene.path("out/big"), "bytes": bytes});
        scene.client.ok("unruly__file", of_size(50_000)).await;
        assert_has!(scene.client.error("unruly__file", of_size(200_000)).await, "write_quota");
        assert!(fs::metadata(scene.path("out/big")).unwrap().len() <= 100_000);
    }
}

#[test]
fn a_grant_that_would_expose_our_own_files_is_refused_with_the_reason() {
    let home = Home::new();
    for (grant, reason) in [
        ("read = ['~']", "narrower"),
        ("write = ['~/.toolcrib/components']", "components"),
        ("read = ['~/.toolcrib/data']", "secrets"),
        ("read = ['/proc/self']", "processes"),
        ("databases = { own = '~/.toolcrib/data/documents.db' }", "data"),
    ] {
        let error = home.configure(&format!("[components.unruly]\n{grant}")).run(&["serve"]).failed(1);
        assert_has!(error, "line 2", "would expose", reason);
    }
    assert_has!(home.configure("").run(&["serve", "--workspace", "~"]).failed(1), "would expose");
}
