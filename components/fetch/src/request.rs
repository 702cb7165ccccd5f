//! Sends a request for either tool, and words its failures.

use toolcrib_extract::Options;
use toolcrib_sdk::{Result, fail};
use toolcrib_web::{Body, Error, Head, Url, excerpt};

use crate::format::{ContentType, Format};
use crate::robots::Robots;

/// An error page's reason may follow a long head, but only its first words are passed on.
const ERROR_PAGE_BYTES: usize = 128 << 10;
const ERROR_EXCERPT_CHARS: usize = 300;

/// Gets `url`, and gives a successful response to `read`.
pub fn get<T>(url: Url, accept: &str, read: impl FnOnce(&Head, Body) -> Result<T>) -> Result<T> {
    let asked = excerpt(url.as_str(), 300);
    let origin = url.origin().ascii_serialization();
    let mut robots = Robots::from_setting()?;
    let admit = |hop: &Url| robots.as_mut().map_or(Ok(()), |robots| robots.admit(hop));
    let (head, body) = match toolcrib_web::get_if(url, &[("accept", accept)], toolcrib_web::time_to_wait(), admit) {
        Ok(response) => response,
        Err(Error::Denied(other)) if other != origin => {
            fail!("Could not fetch {asked}: it redirects to {other}, and access to that is denied.")
        }
        Err(error) => fail!("Could not fetch {asked}: {error}."),
    };
    match if head.is_success() { read(&head, body) } else { Err(refusal(&head, body).into()) } {
        Ok(outcome) => Ok(outcome),
        Err(error) => fail!("Could not fetch {}: {}.", excerpt(head.url.as_str(), 300), error.message()),
    }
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
    let declared = ContentType::of(head);
    let read =
        |start| Format::of(&declared, start).ok()?.read(start, &declared, head.url.as_str(), &Options::default()).ok();
    let page = body.start(ERROR_PAGE_BYTES).ok().and_then(read);
    let words = page.map(|page| excerpt(&page.body(), ERROR_EXCERPT_CHARS)).filter(|words| !words.is_empty());
    let words = words.map(|words| format!(". It says: \"{words}\"")).unwrap_or_default();
    format!("the server answered HTTP {} ({meaning}{advice}){words}", head.status)
}
