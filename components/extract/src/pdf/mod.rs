//! The text of a PDF, page by page.
//!
//! hayro parses the file and its fonts. `operators` and `annotations` find what is drawn where, as a `Drawing`, and
//! `layout` puts that in reading order. No renderer is linked, which keeps the guests small and quick to build.

mod annotations;
mod drawing;
mod fonts;
mod layout;
mod operators;
mod paths;
mod scan;
mod streams;

use hayro_syntax::object::Dict;
use hayro_syntax::{LoadPdfError, Pdf};

use crate::pages::describe;
use crate::{Document, Error, Location, Options, Pages, bounds};
use operators::Interpreter;
pub use scan::page_image;

/// A picture that fills the page is a scan unless the page has more letters than a stamp or a page number has.
const MAX_STAMP_GLYPHS: usize = 150;

/// A file that only restricts printing or copying opens without a password.
fn open(bytes: &[u8]) -> Result<Pdf, Error> {
    // Offsets in the file count from its header, which junk may precede.
    let header = bytes.windows(5).take(1024).position(|window| window == b"%PDF-");
    let header = header.ok_or_else(|| Error::Corrupt("it does not start as a PDF does".into()))?;
    Pdf::new(bytes[header..].to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Error::Encrypted,
        LoadPdfError::Invalid => Error::Corrupt("the PDF's pages cannot be found".into()),
    })
}

/// The pages on which something is missing, by cause.
#[derive(Default)]
struct Gaps {
    textless: Vec<usize>,
    stamped: Vec<usize>,
    unmapped: Vec<usize>,
    invisible: Vec<usize>,
    damaged: Vec<usize>,
}

impl Gaps {
    fn notes(&self) -> impl Iterator<Item = String> {
        let causes = [
            (&self.textless, "There is no text on ", ": blank, or scanned."),
            (&self.stamped, "Text in the picture that fills ", " was not read."),
            (&self.unmapped, "On ", ", \u{FFFD} stands for characters that the font does not name."),
            (&self.invisible, "Text that does not show on ", " was left out."),
            (&self.damaged, "Damaged parts of ", " were left out."),
        ];
        let found = causes.into_iter().filter(|(pages, ..)| !pages.is_empty());
        found.map(|(pages, before, after)| format!("{before}{}{after}", describe("page", pages)))
    }
}

pub fn read(bytes: &[u8], options: &Options) -> Result<Document, Error> {
    let pdf = open(bytes)?;
    let pages = pdf.pages();
    let catalog = pdf.xref().get::<Dict>(pdf.xref().root_id()).unwrap_or_default();
    let mut interpreter = Interpreter::new(&catalog);
    let mut document = Document { title: title(&pdf), page_count: Some(pages.len()), ..Document::default() };
    let (mut gaps, mut size, mut glyphs, mut unmapped) = (Gaps::default(), 0, 0, 0);

    for number in Pages::select(options.pages.as_ref(), pages.len())? {
        let mut drawing = interpreter.page(&pages[number - 1])?;
        let is_scan = drawing.is_mostly_picture() && drawing.glyphs.len() <= MAX_STAMP_GLYPHS;
        let has_invisible_text = drawing.drop_invisible_text();
        let text = layout::text(&drawing)?;
        for (applies, list) in [
            (text.is_empty(), &mut gaps.textless),
            (is_scan && !text.is_empty(), &mut gaps.stamped),
            (drawing.unmapped > 0, &mut gaps.unmapped),
            (has_invisible_text, &mut gaps.invisible),
            (drawing.is_damaged, &mut gaps.damaged),
            (is_scan || (text.is_empty() && !drawing.pictures.is_empty()), &mut document.scanned_pages),
        ] {
            list.extend(applies.then_some(number));
        }
        (size, glyphs, unmapped) = (size + text.len(), glyphs + drawing.glyphs.len(), unmapped + drawing.unmapped);
        bounds::check_text(size)?;
        document.add(Some(Location::Page(number)), text);
    }

    let is_complete = bytes[bytes.len().saturating_sub(2048)..].windows(5).any(|window| window == b"%%EOF");
    match document.parts.is_empty() {
        false if unmapped * 10 > glyphs * 9 => return Err(Error::UnreadableFonts),
        true if !gaps.damaged.is_empty() => {
            return Err(Error::Corrupt("the PDF's pages cannot be decompressed".into()));
        }
        true if !is_complete => return Err(Error::Corrupt("the PDF is cut short".into())),
        true if options.pages.is_none() && document.scanned_pages.is_empty() => return Err(Error::NoText),
        _ => {}
    }
    document.notes.extend(gaps.notes());
    let has = |section: &str, key: &str| catalog.get::<Dict>(section).is_some_and(|it| it.contains_key(key));
    for (applies, note) in [
        (has("AcroForm", "XFA"), "The PDF has an XFA form, which was not read."),
        (has("Names", "EmbeddedFiles"), "The PDF has attached files, which were not read."),
        (!is_complete, "The PDF is cut short, so text may be missing."),
    ] {
        document.notes.extend(applies.then(|| note.into()));
    }
    Ok(document)
}

fn title(pdf: &Pdf) -> Option<String> {
    /// What PDF writers put in when the author gave no title.
    const PLACEHOLDERS: [&str; 3] = ["untitled", "(anonymous)", "(unspecified)"];
    let title = bounds::title(&text_string(pdf.metadata().title.as_deref()?))?;
    (!PLACEHOLDERS.iter().any(|known| title.eq_ignore_ascii_case(known))).then_some(title)
}

/// Decodes a string outside page content: Unicode with a byte-order mark, or else PDFDocEncoding.
fn text_string(bytes: &[u8]) -> String {
    /// PDFDocEncoding from 0x80 to 0xA0, where it differs from Latin-1.
    const HIGH: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{FFFD}€";
    if encoding_rs::Encoding::for_bom(bytes).is_some() || str::from_utf8(bytes).is_ok() {
        return crate::decode(bytes, None);
    }
    let high = |byte: u8| HIGH.chars().nth(byte.checked_sub(0x80)?.into());
    bytes.iter().map(|byte| high(*byte).unwrap_or(char::from(*byte))).collect()
}
