//! `download_file`.

use serde_json::json;
use toolcrib_tests::assert_has;

use super::{Site, typed};

const PICTURE: &[u8] = b"\x89PNG\r\n\x1a\n\0\xFF";

#[tokio::test]
async fn with_a_grant_the_bytes_are_saved_and_no_file_is_overwritten() {
    let site = Site::configured("write = ['$workspace']", [("/", typed("image/png", PICTURE))]).await;
    let saved = site.client.ok("download_file", site.with("/", json!({"path": "maps/a.png"}))).await;
    assert_eq!(saved["bytes"], PICTURE.len());
    assert_eq!(std::fs::read(site.home.workspace().join("maps/a.png")).unwrap(), PICTURE);

    site.home.write("notes.txt", "Mine");
    let error = async |url, path| site.client.error("download_file", site.with(url, json!({"path": path}))).await;
    assert_has!(error("/", "notes.txt").await, "exists already");
    assert_has!(error("/absent", "b.png").await, "HTTP 404");
    assert_has!(error("/", "../b.png").await, "toolcrib grant fetch --write");
    assert_eq!(site.home.read("notes.txt"), "Mine");
    assert!(!site.home.workspace().join("b.png").exists() && !site.home.workspace().join("../b.png").exists());
}

#[tokio::test]
async fn by_default_nothing_is_saved() {
    let site = Site::start([("/", typed("image/png", PICTURE))]).await;
    let target = site.home.workspace().join("a.png");
    for path in ["a.png", target.to_str().unwrap()] {
        let error = site.client.error("download_file", site.with("/", json!({"path": path}))).await;
        assert_has!(error, "toolcrib grant fetch --write");
    }
    assert!(!target.exists());
}
