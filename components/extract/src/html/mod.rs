//! HTML as readable Markdown.

mod content;
mod controls;
mod css;
mod declaration;
mod lists;
mod main_content;
mod math;
mod render;
mod streaming;
mod tables;
mod tree;
mod visibility;
mod writer;

use ego_tree::Tree;
use url::Url;

use crate::{Document, Error, Format, Options, bounds, decode};
use content::Filter;
pub(crate) use css::Stylesheet;
pub use declaration::label as charset;
use render::Renderer;
use tree::{Data, Node, NodeExt};

/// The line between a page's main content and all its other text.
const REST_OF_PAGE: &str = "\n\n[Rest of the page]\n\n";
/// Leaving out less than this, or less than a fifth as much as is given, needs no note.
const NOTABLE_BYTES: usize = 200;
/// A page made of frames has a heading, a menu and its content.
const MAX_FRAME_NOTES: usize = 3;
/// Each stylesheet is consulted for each element.
const MAX_LINKED_STYLESHEETS: usize = 8;

/// A page's title and text: its main content, and then the rest.
pub(crate) fn read(bytes: &[u8], options: &Options) -> Result<Document, Error> {
    let tree = load(&decode(bytes, charset(bytes, options.charset)), false, |_| None)?;
    let root = tree.root();
    let base = base(root, options.url);
    let mut renderer = Renderer::new(Filter::Content, base.as_ref());
    renderer.without_link_targets = options.without_link_targets;
    if options.with_navigation {
        renderer.filter = Filter::Visible;
    }

    let main_content::Division { main, deferred } = main_content::divide(root);
    let aside = main.iter().flat_map(Node::descendants).filter(|node| deferred.contains(&node.id()));
    let rest: Vec<_> = aside.chain(Some(root).filter(|root| !main.contains(root))).collect();
    renderer.skipped = deferred;
    let (mut text, mut anchors) = renderer.render(&main)?;
    renderer.skipped = main.iter().map(Node::id).collect();
    let (more, more_anchors) = renderer.render(&rest)?;
    if !more.is_empty() {
        text.push_str(if text.is_empty() { "" } else { REST_OF_PAGE });
        anchors.extend(more_anchors.into_iter().map(|(id, offset)| (id, text.len() + offset)));
        text.push_str(&more);
    }
    bounds::check_text(text.len())?;

    let mut notes = Vec::new();
    if text.is_empty() {
        // A page of nothing but links, or one that a script would reveal, is better than no page.
        (renderer.filter, renderer.skipped) = (Filter::AnyText, Default::default());
        (text, anchors) = renderer.render(&[root])?;
    } else {
        let (hidden, navigation) = content::left_out(root);
        let navigation = if options.with_navigation { 0 } else { navigation };
        for (size, what) in [(hidden, "Text that the page hides"), (navigation, "The page's navigation")] {
            let is_notable = size >= NOTABLE_BYTES.max(text.len() / 5);
            notes.extend(is_notable.then(|| format!("{what} was left out: about {size} characters.")));
        }
        notes.extend(needs_scripts(root, &text).then(|| "The page may need JavaScript to show more.".into()));
    }
    // On a longer page a frame is likelier a video or an advertisement.
    if text.len() < 2 * NOTABLE_BYTES {
        let frames = content::walk(root, content::is_hidden).filter(|node| matches!(node.tag(), "frame" | "iframe"));
        let targets =
            frames.filter_map(|frame| Renderer::new(Filter::Content, base.as_ref()).target(frame.attribute("src")?));
        let note = |target| format!("The page shows another in a frame, which was not read: {target}");
        notes.extend(targets.take(MAX_FRAME_NOTES).map(note));
    }
    Ok(Document { notes, anchors, ..Document::unpaged(title(root), text) })
}

/// Whether a page with scripts says little more than that it is loading.
fn needs_scripts(root: Node, text: &str) -> bool {
    let mentions = |text: &str| ["loading", "javascript"].iter().any(|word| text.to_lowercase().contains(word));
    let has = |test: &dyn Fn(Node) -> bool| root.descendants().any(test);
    text.len() < 2 * NOTABLE_BYTES
        && has(&|node| node.tag() == "script")
        && (mentions(text) || has(&|node| node.tag() == "noscript" && mentions(&content::plain_text(node))))
}

/// Parses a page, and works out how it looks. `linked` gives the stylesheet at an address, if it is at hand.
fn load<'a>(html: &str, is_xhtml: bool, linked: impl Fn(&str) -> Option<&'a Stylesheet>) -> Result<Tree<Data>, Error> {
    let mut tree = tree::parse(html, is_xhtml)?;
    streaming::put_in_place(&mut tree);
    let all = |tag| tree.root().descendants().filter(move |node| node.tag() == tag);
    let styles = all("style").filter(|style| !style.ancestors().any(|outer| outer.tag() == "noscript"));
    let own = Stylesheet::parse(&styles.map(content::plain_text).collect::<String>());
    let links = all("link").filter_map(|link| linked(link.attribute("href")?)).take(MAX_LINKED_STYLESHEETS);
    let mut sheets: Vec<&Stylesheet> = links.collect();
    sheets.push(&own);
    visibility::apply(tree.root(), &sheets);
    Ok(tree)
}

/// All that shows of one file of an e-book, in its own order.
pub(crate) fn chapter<'a>(bytes: &[u8], linked: impl Fn(&str) -> Option<&'a Stylesheet>) -> Result<String, Error> {
    bounds::check("one of its files", bytes.len(), Format::Html.max_bytes())?;
    let tree = load(&decode(bytes, charset(bytes, None)), true, linked)?;
    // Against this base a link within the book is no address, and only its text is kept.
    let base = Url::parse("about:/book/").ok();
    Ok(Renderer::new(Filter::Visible, base.as_ref()).render(&[tree.root()])?.0)
}

/// All that shows of an e-mail's body, in its own order.
pub(crate) fn message(html: &str) -> Result<String, Error> {
    bounds::check("its HTML", html.len(), Format::Html.max_bytes())?;
    Ok(Renderer::new(Filter::Visible, None).render(&[load(html, false, |_| None)?.root()])?.0)
}

/// The equation in a MathML file. None if it is some other file.
pub(crate) fn formula(bytes: &[u8]) -> Result<Option<String>, Error> {
    /// The root element follows the XML declaration.
    const HEAD_BYTES: usize = 200;
    if memchr::memmem::find(&bytes[..bytes.len().min(HEAD_BYTES)], b"<math").is_none() {
        return Ok(None);
    }
    let tree = tree::parse(&decode(bytes, None), true)?;
    Ok(tree.root().descendants().find(|node| node.tag().ends_with("math")).map(math::text))
}

/// Where a page's `<meta http-equiv="refresh">` leads. Static sites, which cannot send a redirect, move pages so.
pub fn refresh_target(bytes: &[u8], page_url: &str) -> Option<Url> {
    let tree = tree::parse(&decode(bytes, charset(bytes, None)), false).ok()?;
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
        bounds::title(&content::marked_text(node))
    };
    let shared = || {
        let node = root.descendants().find(|node| node.attribute("property") == Some("og:title"))?;
        bounds::title(node.attribute("content")?)
    };
    first("title").or_else(shared).or_else(|| first("h1"))
}
