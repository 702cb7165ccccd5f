//! Gets a URL and reads its text, or says why not.

use toolcrib_extract::{Document, Options, html, page_image};
use toolcrib_sdk::serde::{Deserialize, Serialize};
use toolcrib_sdk::{Result, fail};
use toolcrib_web::{Body, Head, Url, check, excerpt};

use crate::format::{ContentType, Format};
use crate::request;

const ACCEPT: &str = "text/html,application/xhtml+xml,text/*;q=0.9,application/pdf;q=0.8,*/*;q=0.7";
/// Enough to tell the format, so that a video is refused without being downloaded.
const SNIFF_BYTES: usize = 8192;
/// A page that refreshes to another and says no more than this has moved. A longer one is content.
const STUB_TEXT_BYTES: usize = 500;
const MAX_STUBS: usize = 3;
/// In base64, and beside the longest piece of text, this stays under the default limit on a result.
const MAX_SCAN_BYTES: usize = 450_000;

/// What a URL says.
#[derive(Default, Deserialize, Serialize)]
#[serde(crate = "toolcrib_sdk::serde")]
pub struct Content {
    /// Where the redirects ended, without its fragment.
    pub url: String,
    pub fragment: Option<String>,
    pub title: String,
    pub text: String,
    pub notes: Vec<String>,
    /// The names that a fragment may have, each with its byte offset in the text.
    pub anchors: Vec<(String, usize)>,
    #[serde(skip)]
    pub scan: Option<Vec<u8>>,
    /// False if the server forbade caches to store it.
    #[serde(skip)]
    pub may_be_kept: bool,
}

pub fn content(mut url: Url, options: &Options) -> Result<Content> {
    for _ in 0..=MAX_STUBS {
        match request::get(url, ACCEPT, |head, body| read(head, body, options))? {
            (_, Some(next)) => url = next,
            (content, None) => return Ok(content),
        }
    }
    fail!("Could not fetch {}: there are too many redirects by pages that refresh.", excerpt(url.as_str(), 300))
}

/// The content, and where the page has moved to if it is only a stub.
fn read(head: &Head, mut body: Body, options: &Options) -> Result<(Content, Option<Url>)> {
    let declared = ContentType::of(head);
    let limit = Format::max_bytes(&declared, body.start(SNIFF_BYTES)?)?;
    let bytes = body.whole(limit)?;
    // The whole body can tell more than its start.
    let format = Format::of(&declared, &bytes)?;
    let document = format.read(&bytes, &declared, head.url.as_str(), options)?;
    let mut url = head.url.clone();
    url.set_fragment(None);
    let mut directives = head.all("cache-control").flat_map(|value| value.split(','));
    let mut content = Content {
        url: url.into(),
        fragment: head.url.fragment().filter(|fragment| !fragment.is_empty()).map(String::from),
        text: document.body(),
        may_be_kept: !directives.any(|directive| directive.trim().eq_ignore_ascii_case("no-store")),
        ..Content::default()
    };
    let is_one_page = document.parts.len() <= 1;
    let Document { title, notes, anchors, scanned_pages, page_count, .. } = document;
    (content.title, content.notes, content.anchors) = (title.unwrap_or_default(), notes, anchors);
    match scanned_pages[..] {
        [page] if is_one_page && (options.pages.is_some() || page_count == Some(1)) => {
            match page_image(&bytes, page, MAX_SCAN_BYTES) {
                Ok(jpeg) => content.scan = Some(jpeg),
                Err(error) => content.notes.push(format!("The scan cannot be shown: {error}.")),
            }
        }
        [page, ..] => content.notes.push(format!("To see a scanned page, ask for it alone, as with pages=\"{page}\".")),
        [] => {}
    }
    let may_be_stub = format == Format::HTML && content.text.len() <= STUB_TEXT_BYTES;
    let moved_to = may_be_stub.then(|| html::refresh_target(&bytes, head.url.as_str())).flatten();
    Ok((content, moved_to.filter(|next| check(next).is_ok() && *next != head.url)))
}
