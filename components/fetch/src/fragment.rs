//! Where a URL's `#fragment` points in a page's text.

use percent_encoding::percent_decode_str;

use crate::download::Content;
use crate::find;

/// The position in characters, if the page has that place.
pub fn start(content: &Content, fragment: &str) -> Option<usize> {
    let text = &content.text;
    // A link to a passage: `#:~:text=[prefix-,]start[,end][,-suffix]`.
    if let Some((_, passage)) = fragment.split_once(":~:text=") {
        let words = passage.split(['&', ',']).find(|part| !part.ends_with('-'))?;
        return find::positions(text, &percent_decode_str(words).decode_utf8_lossy()).first().copied();
    }
    let name = percent_decode_str(fragment).decode_utf8_lossy();
    // GitHub puts this before the ids of a README.
    let is_named = |id: &str| id == fragment || id.strip_prefix("user-content-").unwrap_or(id) == name;
    let by_id = || content.anchors.iter().find(|(id, _)| is_named(id)).map(|(_, offset)| *offset);
    let by_page = || {
        let number: usize = name.split('&').find_map(|part| part.strip_prefix("page="))?.parse().ok()?;
        text.find(&format!("[Page {number}]\n")).or((number == 1).then_some(0))
    };
    let by_heading = || {
        let letters = |text: &str| text.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
        let (wanted, mut offset) = (letters(&name), 0);
        let mut lines = text.split_inclusive('\n').map(|line| {
            offset += line.len();
            (offset - line.len(), line)
        });
        lines.find(|(_, line)| line.starts_with('#') && letters(line) == wanted).map(|(offset, _)| offset)
    };
    let offset = by_id().or_else(by_page).or_else(by_heading).or((name == "top").then_some(0))?;
    Some(text.get(..offset)?.chars().count())
}
