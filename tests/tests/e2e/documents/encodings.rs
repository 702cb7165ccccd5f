//! `read_file` and `import_documents` decode a file alike.

use super::*;

const RUSSIAN: &str = "Котёл нужно проверить в марте.";

fn cyrillic(text: &str) -> Vec<u8> {
    let byte = |letter: char| match letter {
        'ё' => 0xB8,
        'А'..='я' => (letter as u32 - 'А' as u32 + 0xC0) as u8,
        _ => letter as u8,
    };
    text.chars().map(byte).collect()
}

#[tokio::test]
async fn both_tools_give_the_same_text() {
    let home = Home::new();
    let client = home.serve().await;
    let utf32 = "\u{feff}Tea 茶".chars().flat_map(|letter| u32::from(letter).to_le_bytes()).collect();
    let cases: [(Vec<u8>, &str); 5] = [
        (b"Price: \xa35".into(), "Price: £5"),
        (RUSSIAN.encode_utf16().flat_map(u16::to_le_bytes).collect(), RUSSIAN),
        (RUSSIAN.encode_utf16().flat_map(u16::to_be_bytes).collect(), RUSSIAN),
        (cyrillic(RUSSIAN), RUSSIAN),
        (utf32, "Tea 茶"),
    ];
    for (bytes, expected) in cases {
        home.write("sample.txt", bytes);
        assert_eq!(client.ok("read_file", json!({"path": "sample.txt"})).await["text"], expected);
        import(&client, "sample.txt").await;
        assert_eq!(only(&client, "sample").await["content"], expected);
    }
}

#[tokio::test]
async fn records_are_decoded_as_their_whole_file_is() {
    let home = Home::new();
    let client = home.serve().await;
    let lines = format!("{}\n{}\n", json!({"id": "long", "text": RUSSIAN}), json!({"id": "short", "text": "я"}));
    for bytes in [cyrillic(&lines), lines.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        home.write("a.jsonl", bytes);
        assert_eq!(import(&client, "a.jsonl").await["skipped"], json!([]));
        assert_eq!(get(&client, "short").await["content"], "я");
    }
}
