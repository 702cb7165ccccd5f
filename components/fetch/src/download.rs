//! Gets a URL and reads its text, or says why not.

use toolcrib_extract::{Document, Options, decode, html};
use toolcrib_sdk::{Result, fail};
use toolcrib_web::{Body, Error, Head, Url, check, excerpt};

use crate::format::{ContentType, Format};

const ACCEPT: &str = "text/html,application/xhtml+xml,text/*;q=0.9,application/pdf;q=0.8,*/*;q=0.7";
/// Enough to tell the format, so that a video is refused without being downloaded.
const SNIFF_BYTES: usize = 8192;
/// Reports full of pictures run to tens of megabytes, and are held twice while they are parsed.
const MAX_PDF_BYTES: usize = 50 << 20;
/// An error page's reason may follow a long head, but only its first words are passed on.
const ERROR_PAGE_BYTES: usize = 128 << 10;
const ERROR_EXCERPT_CHARS: usize = 300;
/// A page that refreshes to another and says no more than this has moved. A longer one is content.
const STUB_TEXT_BYTES: usize = 500;
const MAX_STUBS: usize = 3;

/// The final URL, and what is there.
pub fn text(mut url: Url) -> Result<(Url, Document)> {
    for _ in 0..=MAX_STUBS {
        match visit(url)? {
            (here, Page { moved_to: Some(next), .. }) if next != here => url = next,
            (here, page) => return Ok((here, page.document)),
        }
    }
    fail!("Could not fetch {}: there are too many redirects by pages that refresh.", excerpt(url.as_str(), 300))
}

struct Page {
    document: Document,
    moved_to: Option<Url>,
}

fn visit(url: Url) -> Result<(Url, Page)> {
    let asked = excerpt(url.as_str(), 300);
    let origin = url.origin().ascii_serialization();
    let (head, body) = match toolcrib_web::get(url, &[("accept", ACCEPT)], toolcrib_web::time_to_wait()) {
        Ok(response) => response,
        Err(Error::Denied(other)) if other != origin => {
            fail!("Could not fetch {asked}: it redirects to {other}, and access to that is denied.")
        }
        Err(error) => fail!("Could not fetch {asked}: {error}."),
    };
    match if head.is_success() { read(&head, body) } else { Err(refusal(&head, body).into()) } {
        Ok(page) => Ok((head.url, page)),
        Err(error) => fail!("Could not fetch {}: {}.", excerpt(head.url.as_str(), 300), error.message()),
    }
}

fn read(head: &Head, mut body: Body) -> Result<Page> {
    let declared = ContentType::parse(head.header("content-type").unwrap_or_default());
    let format = Format::of(&declared, body.start(SNIFF_BYTES)?)?;
    let bytes =
        body.whole(if format == Format::Pdf { MAX_PDF_BYTES } else { toolcrib_extract::Format::Html.max_bytes() })?;
    // The whole body can tell more than its start.
    let document = convert(&bytes, &declared, &head.url)?;
    let may_be_stub = format == Format::Html && document.text().len() <= STUB_TEXT_BYTES;
    let moved_to = may_be_stub.then(|| html::refresh_target(&bytes, head.url.as_str())).flatten();
    Ok(Page { document, moved_to: moved_to.filter(|next| check(next).is_ok()) })
}

fn convert(bytes: &[u8], declared: &ContentType, url: &Url) -> Result<Document> {
    let charset = declared.charset.as_deref();
    let options = Options { charset, url: Some(url.as_str()), ..Options::default() };
    let read = |format| toolcrib_extract::read(bytes, format, &options).and_then(Document::require_text);
    Ok(match Format::of(declared, bytes)? {
        Format::Html => read(toolcrib_extract::Format::Html)?,
        Format::Pdf => read(toolcrib_extract::Format::Pdf)
            .map_err(|error| format!("it is a PDF (application/pdf), but {error}"))?,
        Format::Xml => Document::unpaged(None, decode(bytes, html::charset(bytes, charset))),
        Format::Text => Document::unpaged(None, decode(bytes, charset)),
    })
}

fn refusal(head: &Head, mut body: Body) -> String {
    let meaning = match head.status {
        401 => "a login is needed",
        407 => "the proxy needs a login, which the operator can put in its URL",
        403 => "forbidden; the site may block automated readers",
        404 | 410 => "not found; check the URL, or find the page with web_search",
        429 => "rate limited",
        500.. => "a fault on the server; it may work later",
        _ => "not a page",
    };
    let advice = head.retry_advice().map(|advice| format!("; {advice}")).unwrap_or_default();
    let declared = ContentType::parse(head.header("content-type").unwrap_or_default());
    let page = body.start(ERROR_PAGE_BYTES).ok().and_then(|start| convert(start, &declared, &head.url).ok());
    let words = page.map(|page| excerpt(&page.text(), ERROR_EXCERPT_CHARS)).filter(|words| !words.is_empty());
    let words = words.map(|words| format!(". It says: \"{words}\"")).unwrap_or_default();
    format!("the server answered HTTP {} ({meaning}{advice}){words}", head.status)
}
