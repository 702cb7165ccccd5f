//! A Word document as Markdown: its body, then its notes, headers and footers. Tracked changes read as accepted.

mod body;
mod package;
mod styles;
mod xml;

use crate::{Document, Error, bounds};
use package::Package;
use styles::Styles;
use xml::Item;

/// A `.docx` file's title and text.
pub fn read(bytes: &[u8]) -> Result<Document, Error> {
    let mut package = Package::open(bytes)?;
    let contents = package.relations("")?;
    let main = contents.parts("officeDocument").next().unwrap_or("word/document.xml");
    let related = package.relations(main)?;
    let mut styles = Styles::read(&mut package, &related)?;

    let body = body::read(&mut package, main, &mut styles)?;
    if !body.is_word_document {
        return Err(Error::Corrupt("it holds no Word document".into()));
    }
    let mut sections = vec![body.text];
    for part in ["footnotes", "endnotes", "header", "footer"].into_iter().flat_map(|kind| related.parts(kind)) {
        let text = body::read(&mut package, part, &mut styles)?.text;
        // A bare page number says nothing, and odd and even pages often share a header.
        if text.contains(char::is_alphabetic) && !sections.contains(&text) {
            sections.push(text);
        }
        bounds::check("its text", sections.iter().map(String::len).sum(), bounds::MAX_TEXT_BYTES)?;
    }
    sections.retain(|section| !section.is_empty());

    let declared = declared_title(&mut package, contents.parts("core-properties").next())?;
    Ok(Document::unpaged(declared.or(body.headline), sections.join("\n\n")))
}

fn declared_title(package: &mut Package, part: Option<&str>) -> Result<Option<String>, Error> {
    let (mut title, mut inside) = (String::new(), false);
    package.scan(part.unwrap_or("docProps/core.xml"), |item| {
        match item {
            Item::Start(element) => inside = element.name() == "title",
            Item::Text(text) if inside => title.push_str(text),
            _ => inside = false,
        }
        Ok(())
    })?;
    Ok(bounds::title(&title))
}
