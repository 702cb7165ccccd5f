//! `read_file` on text, pictures and other binary files.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use toolcrib_tests::{Reply, assert_has, python_output};

use super::{serve_with, utf16};

#[tokio::test]
async fn line_ranges_count_from_one_or_from_the_end() {
    let (_home, client) = serve_with(&[("a.txt", "one\ntwo\nthree\n")]).await;
    let middle = client.ok("read_file", json!({"path": "a.txt", "start": 2, "count": 1})).await;
    assert_eq!((&middle["text"], &middle["next_start"]), (&json!("two\n"), &json!(3)));
    assert_eq!(client.ok("read_file", json!({"path": "a.txt", "start": -2})).await["text"], "two\nthree\n");
    assert_has!(client.error("read_file", json!({"path": "a.txt", "start": 9})).await, "has 3 lines");
}

#[tokio::test]
async fn text_is_read_in_the_encoding_that_it_was_saved_in() {
    let (home, client) = serve_with(&[]).await;
    let text = "Café: 5 €\r\n";
    for bytes in [&utf16(text)[..], &utf16(text)[2..], b"Caf\xe9: 5 \x80\r\n", format!("\u{feff}{text}").as_bytes()] {
        home.write("a.txt", bytes);
        assert_eq!(client.ok("read_file", json!({"path": "a.txt"})).await["text"], text, "{bytes:?}");
    }
    home.write("a.txt", b"\xe4\xe0");
    assert_has!(client.call("read_file", json!({"path": "a.txt"})).await.text, "windows-1252", "`encoding`");
    assert_eq!(client.ok("read_file", json!({"path": "a.txt", "encoding": "cp1251"})).await["text"], "да");
}

#[tokio::test]
async fn the_pieces_of_one_long_line_join_to_the_original() {
    let line = "語".repeat(30_000);
    let (_home, client) = serve_with(&[("line.txt", &line)]).await;
    let (mut pieces, mut arguments) = (Vec::new(), json!({"path": "line.txt"}));
    loop {
        let piece = client.ok("read_file", arguments).await;
        pieces.push(piece["text"].as_str().unwrap().to_owned());
        if piece["next_start"].is_null() {
            break;
        }
        arguments = json!({"path": "line.txt", "start": piece["next_start"], "column": piece["next_column"]});
    }
    assert!(pieces.len() > 1 && pieces.concat() == line);
}

#[tokio::test]
async fn a_huge_file_gives_a_bounded_piece_in_little_memory() {
    let (home, client) = serve_with(&[("one.json", &json!(vec![123_456_789; 500_000]).to_string())]).await;
    let mut log = std::fs::File::create(home.workspace().join("big.log")).unwrap();
    let megabyte = "a line of a log, forty bytes in its all\n".repeat(25_000);
    (0..200).for_each(|_| log.write_all(megabyte.as_bytes()).unwrap());
    log.write_all(b"the end\n").unwrap();
    for (path, parse) in [("big.log", false), ("one.json", false), ("one.json", true)] {
        let reply = client.call("read_file", json!({"path": path, "parse": parse})).await;
        assert!(!reply.is_error && (40_000..51_000).contains(&reply.text.len()), "{path}: {}", reply.text.len());
        assert_has!(reply.text, "To continue, call again with start=");
    }
    home.configure("[components.files]\nmemory = '16MiB'\ntimeout = '5m'");
    let last = home.serve().await.ok("read_file", json!({"path": "big.log", "start": 5_000_001})).await;
    assert_eq!(last["text"], "the end\n");
}

/// A grey PNG of noise, which does not compress.
fn png(width: u32, height: u32) -> Vec<u8> {
    python_output(&format!(
        r"
import random, struct, zlib
random.seed(1)
chunk = lambda body: struct.pack('>I', len(body) - 4) + body + struct.pack('>I', zlib.crc32(body))
rows = b''.join(b'\0' + random.randbytes({width}) for _ in range({height}))
header = b'IHDR' + struct.pack('>IIBBBBB', {width}, {height}, 8, 0, 0, 0, 0)
out = b'\x89PNG\r\n\x1a\n' + chunk(header) + chunk(b'IDAT' + zlib.compress(rows, 0)) + chunk(b'IEND')"
    ))
}

fn image(reply: &Reply) -> (&str, Vec<u8>) {
    let image = reply.content.iter().find_map(|block| block.as_image()).unwrap_or_else(|| panic!("{}", reply.text));
    (&image.mime_type, BASE64_STANDARD.decode(&image.data).unwrap())
}

#[tokio::test]
async fn a_picture_comes_back_as_an_image_and_is_scaled_down_if_it_must_be() {
    let (home, client) = serve_with(&[]).await;
    let (small, large) = (png(8, 8), png(4000, 300));
    home.write("small.dat", &small);
    assert_eq!(image(&client.call("read_file", json!({"path": "small.dat"})).await), ("image/png", small));

    home.write("large.png", &large);
    let reply = client.call("read_file", json!({"path": "large.png"})).await;
    assert!(matches!(image(&reply), ("image/jpeg", bytes) if bytes.starts_with(b"\xff\xd8\xff")));
    assert_has!(reply.text, "4000×300", "2000×150");

    home.write("cut.png", &large[..1_000_000]);
    assert_has!(client.error("read_file", json!({"path": "cut.png"})).await, "damaged picture");
}

#[tokio::test]
async fn what_is_not_text_is_named_with_the_tool_that_reads_it() {
    let files = [("a.pdf", "%PDF-1.7\n"), ("a.db", "SQLite format 3\0"), ("a.bin", "\0\x01\0\0\x02"), ("d/a", "")];
    let (_home, client) = serve_with(&files).await;
    for (path, advice) in [("a.pdf", "corrupt"), ("a.db", "query_sql"), ("a.bin", "binary"), ("d", "folder")] {
        assert_has!(client.error("read_file", json!({"path": path})).await, advice);
    }
}
