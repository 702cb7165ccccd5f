//! Which files can be imported, and the text of those that are one document each.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use toolcrib_extract::{self as extract, Document, Options, decode, looks_binary};

use super::entry::title_from_name;
use super::{Stop, markdown};
use crate::document;

/// A text file is held whole while it is decoded. The readers of documents have their own limits.
const MAX_TEXT_FILE_BYTES: u64 = 64 << 20;

const NOT_TEXT: &str = "the file holds binary data, not text";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Records,
    Whole(Markup),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Markup {
    Plain,
    Markdown,
    /// What the shared readers read. The file's bytes may show it to be of another such format.
    Document(extract::Format),
}

#[derive(Debug, PartialEq)]
pub struct Text {
    pub title: String,
    pub tags: Vec<String>,
    pub content: String,
}

impl Format {
    pub fn by_name(path: &Path) -> Option<Self> {
        Some(Self::Whole(match path.extension().or(path.file_name())?.to_str()?.to_ascii_lowercase().as_str() {
            "json" | "jsonl" | "ndjson" => return Some(Self::Records),
            "txt" | "text" | "rst" | "adoc" | "org" | "readme" => Markup::Plain,
            "md" | "markdown" | "mdx" => Markup::Markdown,
            _ => Markup::Document(extract::Format::by_name(path.to_str()?)?),
        }))
    }

    /// For a file that the caller named, which is worth trying whatever it is called.
    pub fn of_named_file(path: &Path) -> Self {
        const HEAD_BYTES: u64 = 64;
        let mut head = Vec::new();
        // If it cannot be read, reading it in earnest says why.
        let _ = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
        match Self::by_name(path) {
            None | Some(Self::Whole(Markup::Plain)) if decode(&head, None).starts_with("{\"format\":") => Self::Records,
            None | Some(Self::Whole(Markup::Plain)) if let Some(format) = extract::Format::detect(&head, "") => {
                Self::Whole(Markup::Document(format))
            }
            // Its kind is found when it is read.
            None if extract::Format::is_container(&head) => Self::Whole(Markup::Document(extract::Format::Docx)),
            format => format.unwrap_or(Self::Whole(Markup::Plain)),
        }
    }
}

impl Markup {
    /// Whether a parser runs on it, which an odd file could crash or keep busy.
    pub fn is_parsed(self) -> bool {
        matches!(self, Self::Document(_))
    }

    pub fn text(self, path: &Path, bytes: &[u8]) -> Result<Text, String> {
        let (title, tags, content) = match self {
            _ if bytes.is_empty() => return Err("the file is empty".into()),
            // Delimited text under the name of a workbook has no format, and is read as text below.
            Self::Document(named)
                if let Some(format) = extract::Format::detect(bytes, &path.to_string_lossy())
                    .or_else(|| looks_binary(bytes).then_some(named)) =>
            {
                if format.is_text() && format != extract::Format::Rtf && looks_binary(bytes) {
                    return Err(NOT_TEXT.into());
                }
                let document = extract::read(bytes, format, &Options::default()).and_then(Document::require_text);
                let document = document.map_err(|error| error.to_string())?;
                (document.title.clone(), Vec::new(), document.text())
            }
            _ if looks_binary(bytes) => return Err(NOT_TEXT.into()),
            Self::Plain | Self::Document(_) => (None, Vec::new(), plain_text(bytes)),
            Self::Markdown => {
                let content = plain_text(bytes);
                let heading = markdown::heading(&content);
                (heading.title, heading.tags, content)
            }
        };
        document::check_content(&content).map_err(|problem| format!("the file {problem}"))?;
        let title = title.as_deref().and_then(document::clean_title).or_else(|| title_from_name(path));
        Ok(Text { title: title.unwrap_or_else(|| document::derive_title(&content)), tags, content })
    }
}

pub(super) fn read(path: &Path, markup: Markup) -> Result<Vec<u8>, Stop> {
    let limit = if let Markup::Document(format) = markup { format.max_bytes() as u64 } else { MAX_TEXT_FILE_BYTES };
    let file = File::open(path).map_err(Stop::Unreadable)?;
    let size = file.metadata().map_err(Stop::Unreadable)?.len();
    if size > limit {
        return Err(Stop::File(format!("the file is larger than {} MiB", limit >> 20)));
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(limit).read_to_end(&mut bytes).map_err(Stop::Unreadable)?;
    Ok(bytes)
}

fn plain_text(bytes: &[u8]) -> String {
    let text = decode(bytes, None);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_are_known_by_extension_in_any_case() {
        let format = |name| Format::by_name(Path::new(name));
        assert_eq!(format("a.b.MD"), Some(Format::Whole(Markup::Markdown)));
        assert_eq!(format("README"), Some(Format::Whole(Markup::Plain)));
        assert_eq!((format("a.ndjson"), format("id_rsa"), format("a.png")), (Some(Format::Records), None, None));
    }

    #[test]
    fn a_windows_file_reads_as_the_clean_one() {
        let utf16: Vec<u8> = "\u{feff}# Café\r\n\r\nText\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let expected = Text { title: "Café".into(), tags: Vec::new(), content: "# Café\n\nText\n".into() };
        assert_eq!(Markup::Markdown.text(Path::new("a.md"), &utf16), Ok(expected));
    }

    #[test]
    fn a_file_without_a_title_takes_its_name() {
        assert_eq!(Markup::Plain.text(Path::new("/w/To do.txt"), b"milk").unwrap().title, "To do");
    }
}
