//! `download_file`. It is a tool of its own so that `fetch_url_text` stays read-only.

use toolcrib_sdk::files::{self, Expected};
use toolcrib_sdk::{Result, context, data, fail, tool};

use crate::{address, request};

/// The body is held whole, and its buffer doubles as it grows, within a guest's default memory.
const MAX_BYTES: usize = 60 << 20;

#[data]
pub struct Saved {
    /// The new file.
    path: String,
    /// Its size.
    bytes: usize,
    /// The final URL, after redirects.
    url: String,
}

/// Saves a URL's bytes, up to 60 MiB, as a new file, where the operator allows. To read one, use fetch_url_text.
#[tool(title = "Download a file", open_world)]
pub fn download_file(
    /// The address.
    #[schemars(length(min = 1, max = 8000))]
    url: String,
    /// The file to create.
    #[schemars(length(min = 1, max = 4096))]
    path: String,
) -> Result<Saved> {
    let (url, target) = (address::parse(&url)?, files::resolve(&path));
    if context::workspace().is_empty() && !path.starts_with(['/', '~']) {
        fail!(
            "`fetch` has not been granted the workspace. Give the absolute path of a folder that it may write, or ask \
            the operator to run: toolcrib grant fetch --write '$workspace'"
        );
    }
    let (url, bytes) = request::get(url, "*/*", |head, body| Ok((head.url.to_string(), body.whole(MAX_BYTES)?)))?;
    match files::replace(&target, &bytes, &Expected::Nothing) {
        Ok(()) => Ok(Saved { path: target.display().to_string(), bytes: bytes.len(), url }),
        Err(files::Error::Conflict) => fail!("{} exists already. Choose another `path`.", target.display()),
        Err(error) => fail!("Could not save {}: {error}", target.display()),
    }
}
