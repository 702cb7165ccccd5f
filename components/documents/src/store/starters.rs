//! What a new store holds, so that the first search finds something.

use jiff::Timestamp;

use crate::document::{Document, Origin, derive_title};

/// Their ids and date are the same in every store, so that importing an export does not
/// double them, and whatever the user adds is newer.
const WRITTEN: Timestamp = Timestamp::constant(1_767_225_600, 0);

const STARTERS: [(&str, &[&str], &str); 4] = [
    ("starter-mcp", &["mcp"], include_str!("../../starters/mcp.md")),
    ("starter-transports", &["mcp"], include_str!("../../starters/transports.md")),
    ("starter-sandbox", &["toolcrib", "security"], include_str!("../../starters/sandbox.md")),
    ("starter-store", &["toolcrib"], include_str!("../../starters/store.md")),
];

pub fn all() -> impl Iterator<Item = Document> {
    STARTERS.into_iter().map(|(id, tags, text)| Document {
        id: id.into(),
        title: derive_title(text),
        untitled: false,
        tags: tags.iter().map(|tag| tag.to_string()).collect(),
        content: text.lines().skip(2).collect::<Vec<_>>().join(" "),
        created_at: WRITTEN,
        updated_at: WRITTEN,
        origin: Origin::default(),
    })
}
