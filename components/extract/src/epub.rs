//! An e-book as Markdown: each file of its reading order, through the HTML reader.

use std::collections::{HashMap, HashSet};

use crate::archive::{Archive, resolve};
use crate::bounds::{self, Budget};
use crate::html::{self, Stylesheet};
use crate::xml::Node;
use crate::{Document, Error, Location, Options, Pages, decode};

pub fn read(bytes: &[u8], options: &Options) -> Result<Document, Error> {
    let mut archive = Archive::open(bytes)?;
    let container = archive.xml("META-INF/container.xml")?;
    let path = container.root().find("rootfile").and_then(|file| file.attribute("full-path")).unwrap_or_default();
    let package = archive.xml(&path)?;
    let section = |name| package.root().find(name).ok_or_else(|| Error::Corrupt("it holds no e-book".into()));
    let located = |item: Node| Some(resolve(&path, &item.attribute("href")?));
    let manifest = section("manifest")?.children_named("item");
    let files: HashMap<_, _> =
        manifest.clone().filter_map(|item| Some((item.attribute("id")?, located(item)?))).collect();
    let spine = section("spine")?.children_named("itemref");
    let spine: Vec<_> = spine.map(|entry| files.get(&entry.attribute("idref")?)).collect();

    // Fonts may be scrambled in a book whose text is not.
    let encryption = archive.xml("META-INF/encryption.xml")?;
    let references = encryption.root().descendants_named("CipherReference");
    let encrypted: HashSet<_> = references.filter_map(|it| Some(resolve("", &it.attribute("URI")?))).collect();
    if spine.iter().flatten().any(|file| encrypted.contains(*file)) {
        return Err(Error::CopyProtected);
    }
    let mut stylesheets = HashMap::new();
    for file in manifest.filter(|item| item.has("media-type", "text/css")).filter_map(located) {
        stylesheets.insert(file.clone(), Stylesheet::parse(&decode(&archive.bytes(&file)?, None)));
    }

    let title = package.root().find("title").and_then(|title| bounds::title(&title.text()));
    let mut document = Document { title, page_count: Some(spine.len()), ..Document::default() };
    let (mut budget, mut missing, mut textless) = (Budget::default(), Vec::new(), Vec::new());
    for number in Pages::select(options.pages.as_ref(), spine.len())? {
        let Some(file) = spine[number - 1].filter(|file| archive.contains(file)) else {
            missing.push(number);
            continue;
        };
        let text = html::chapter(&archive.bytes(file)?, |link| stylesheets.get(&resolve(file, link)))?;
        budget.spend(text.len())?;
        textless.extend(text.is_empty().then_some(number));
        document.add(Some(Location::Chapter(number)), text);
    }
    for (numbers, start) in [(missing, "The file lacks"), (textless, "There is no text in")] {
        if !numbers.is_empty() {
            document.notes.push(format!("{start} {}.", crate::pages::describe("part", &numbers)));
        }
    }
    Ok(document)
}
