//! Documents as resources, for clients that let a user attach one.

use toolcrib_sdk::completion::Typed;
use toolcrib_sdk::resource::{Link, escape};
use toolcrib_sdk::{Result, resource};

use crate::store::{Extent, Listed, Store};

/// Clients list resources as they connect, and show them in a menu. The template reaches the rest.
const MAX_LISTED: u32 = 100;
/// Fits the default limit on a result even if every character needs a six-byte escape.
const MAX_CHARS: usize = 150_000;

/// A stored document's text, by its id. The 100 newest are listed.
#[resource(uri = "documents://document/{id}", title = "Stored document", list = newest, complete(id = ids))]
pub fn stored_document(id: String) -> Result<Option<String>> {
    let Some(mut content) = Store::open()?.get(&id)?.map(|document| document.content) else { return Ok(None) };
    if let Some((end, _)) = content.char_indices().nth(MAX_CHARS) {
        content.truncate(end);
        content += &format!("\n\n[Cut here. Read on with get_document and start={MAX_CHARS}.]");
    }
    Ok(Some(content))
}

fn newest() -> Result<Vec<Link>> {
    let extent = Extent { documents: MAX_LISTED, bytes: u32::MAX, content_bytes: 0 };
    let link =
        |Listed { summary, .. }| Link::new(format!("documents://document/{}", escape(&summary.id)), summary.title);
    Ok(Store::open()?.list(&[], None, extent)?.0.into_iter().map(link).collect())
}

fn ids(typed: &Typed) -> Result<Vec<String>> {
    Store::open()?.ids_starting_with(typed.text(), MAX_LISTED)
}
