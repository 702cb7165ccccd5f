//! The file tools.

mod changing;
mod code;
mod documents;
mod editing;
mod finding;
mod paging;
mod parsing;
mod paths;
mod reading;
mod text_only;

use toolcrib_tests::{Client, Home};

/// A server whose workspace holds these files.
async fn serve_with(files: &[(&str, &str)]) -> (Home, Client) {
    let home = Home::new();
    for (path, content) in files {
        home.write(path, content);
    }
    let client = home.serve().await;
    (home, client)
}

fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}
