//! HTML as readable Markdown.

mod content;
mod declaration;
mod render;
mod tables;
mod tree;
mod writer;

use url::Url;

use crate::{Document, Error, Options, bounds, decode};
use content::Filter;
pub use declaration::label as charset;
use render::Renderer;
use tree::{Node, NodeExt};

/// A page's title and text, without scripts, styles and navigation.
pub(crate) fn read(bytes: &[u8], options: &Options) -> Result<Document, Error> {
    let tree = tree::parse(&decode(bytes, charset(bytes, options.charset)))?;
    let root = tree.root();
    let base = base(root, options.url);

    let mut text = Renderer::new(Filter::Content, base.as_ref()).render(&content::parts(root))?;
    if text.is_empty() {
        // A page of nothing but links, or one that a script would reveal, is better than no page.
        text = Renderer::new(Filter::AnyText, base.as_ref()).render(&[root])?;
    }
    Ok(Document::unpaged(title(root), text))
}

/// Where a page's `<meta http-equiv="refresh">` leads. Static sites, which cannot send a redirect, move pages so.
pub fn refresh_target(bytes: &[u8], page_url: &str) -> Option<Url> {
    let tree = tree::parse(&decode(bytes, charset(bytes, None))).ok()?;
    let is_refresh =
        |node: &Node| node.attribute("http-equiv").is_some_and(|kind| kind.eq_ignore_ascii_case("refresh"));
    // One inside `noscript` leads to a request to turn scripts on.
    let mut found = tree.root().descendants().filter(is_refresh);
    let meta = found.find(|node| !node.ancestors().any(|outer| outer.tag() == "noscript"))?;
    let (_, target) = meta.attribute("content")?.split_once([';', ','])?;
    let named = target.split_once('=').filter(|(key, _)| key.trim().eq_ignore_ascii_case("url"));
    let target = named.map_or(target, |(_, target)| target).trim().trim_matches(['"', '\'']);
    base(tree.root(), Some(page_url))?.join(target).ok()
}

fn base(root: Node, page_url: Option<&str>) -> Option<Url> {
    let page = page_url.and_then(|url| Url::parse(url).ok());
    let declared = root.descendants().filter(|node| node.tag() == "base").find_map(|node| node.attribute("href"));
    declared.and_then(|href| Url::options().base_url(page.as_ref()).parse(href).ok()).or(page)
}

fn title(root: Node) -> Option<String> {
    let first = |tag| {
        let mut found = root.descendants().filter(|node| node.tag() == tag);
        // An icon's tooltip is a `title` too.
        let node = found.find(|node| !node.ancestors().any(|outer| outer.tag() == "svg"))?;
        bounds::title(&content::plain_text(node))
    };
    let shared = || {
        let node = root.descendants().find(|node| node.attribute("property") == Some("og:title"))?;
        bounds::title(node.attribute("content")?)
    };
    first("title").or_else(shared).or_else(|| first("h1"))
}
