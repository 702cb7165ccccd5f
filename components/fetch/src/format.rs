//! Decides how to read a body. Servers mislabel files, so the bytes outrank `Content-Type`.

use toolcrib_extract::{self as extract, Document, Options, decode, html, looks_binary, media_type};
use toolcrib_sdk::serde::de::IgnoredAny;
use toolcrib_sdk::serde_json;
use toolcrib_web::{Head, excerpt};

/// Reports full of pictures run to tens of megabytes, and are held twice while they are parsed.
const MAX_DOCUMENT_BYTES: usize = 50 << 20;

/// A parsed `Content-Type` header.
pub struct ContentType {
    /// Such as `text/html`, in lower case; empty if there was none.
    essence: String,
    charset: Option<String>,
    /// What the last part of the URL suggests.
    by_name: Option<extract::Format>,
}

impl ContentType {
    pub fn of(head: &Head) -> Self {
        let declared = Self::parse(head.header("content-type").unwrap_or_default());
        Self { by_name: extract::Format::by_name(head.url.path()), ..declared }
    }

    fn parse(header: &str) -> Self {
        let header = header.to_ascii_lowercase();
        let mut parts = header.split([';', ',']);
        let essence = excerpt(parts.next().unwrap_or_default(), 100);
        let charset = parts.filter_map(|part| part.split_once('=')).find(|(key, _)| key.trim() == "charset");
        Self { essence, charset: charset.map(|(_, label)| label.trim().into()), by_name: None }
    }

    fn is_media(&self) -> bool {
        let (family, kind) = self.essence.split_once('/').unwrap_or_default();
        (matches!(family, "image" | "audio" | "video" | "font")
            && !kind.ends_with("+xml")
            && !kind.ends_with("mpegurl"))
            || matches!(kind, "zip" | "wasm")
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Document(extract::Format),
    /// Text that may declare its own encoding.
    Xml,
    Text,
}

impl Format {
    pub const HTML: Self = Self::Document(extract::Format::Html);
    const PDF: Self = Self::Document(extract::Format::Pdf);

    /// How much to download of a body that starts with `start`. An archive shows what it holds only at its end.
    pub fn max_bytes(declared: &ContentType, start: &[u8]) -> Result<usize, String> {
        Ok(match Self::of(declared, start) {
            _ if extract::Format::is_container(start) => MAX_DOCUMENT_BYTES,
            Ok(Self::Document(format)) => format.max_bytes().min(MAX_DOCUMENT_BYTES),
            other => other.map(|_| extract::Format::Html.max_bytes())?,
        })
    }

    pub fn read(self, bytes: &[u8], declared: &ContentType, url: &str, options: &Options) -> Result<Document, String> {
        let charset = declared.charset.as_deref();
        match self {
            Self::Document(format) => {
                let document = extract::read(bytes, format, &Options { charset, url: Some(url), ..options.clone() });
                document.map_err(|error| match (self, &error) {
                    (Self::PDF, extract::Error::Pages(_)) => error.to_string(),
                    (Self::PDF, _) => format!("it is a PDF (application/pdf), but {error}"),
                    _ => error.to_string(),
                })
            }
            _ if options.pages.is_some() => Err("it is plain text, which has no pages; leave `pages` out".into()),
            Self::Xml => Ok(Document::unpaged(None, decode(bytes, html::charset(bytes, charset)))),
            Self::Text => Ok(Document::unpaged(None, decode(bytes, charset))),
        }
    }

    /// The format of a body that starts with `bytes`. Binary data is an error that names its type.
    pub fn of(declared: &ContentType, bytes: &[u8]) -> Result<Self, String> {
        let (essence, sniffed) = (declared.essence.as_str(), media_type(bytes));
        let is_utf16 = declared.charset.as_ref().is_some_and(|label| label.contains("utf-16"));
        let is_binary = sniffed.is_some() || (!is_utf16 && looks_binary(bytes));
        let start = decode(&bytes[..bytes.len().min(1024)], None).trim_start().to_ascii_lowercase();
        let opens_as_html = ["<!doctype html", "<html", "<head", "<body", "<title", "<h1", "<p>", "<div", "<script"]
            .iter()
            .any(|tag| start.starts_with(tag) || (start.starts_with("<!--") && start.contains(tag)));

        // An Office file or an e-book that is old, encrypted or damaged has only its name to go by.
        let by_name = declared.by_name.filter(|format| extract::Format::is_container(bytes) && !format.is_text());
        if let Some(format) = extract::Format::detect(bytes, "").or(by_name) {
            return Ok(Self::Document(format));
        }
        if sniffed.is_none() && start.contains("%pdf-1.") && is_binary {
            return Ok(Self::PDF);
        }
        if is_binary || declared.is_media() {
            let label = if essence.is_empty() { "no type" } else { essence };
            let kind = sniffed.filter(|kind| *kind != essence).map(|kind| format!("{kind}, ")).unwrap_or_default();
            return Err(format!(
                "it is binary data ({kind}served as {label}), and only pages, documents and text can be read; download_file saves any file"
            ));
        }
        Ok(match essence {
            // Many APIs leave their framework's default type on JSON.
            "text/html" if start.starts_with(['{', '[']) && serde_json::from_slice::<IgnoredAny>(bytes).is_ok() => {
                Self::Text
            }
            "text/html" | "application/xhtml+xml" => Self::HTML,
            _ if essence == "message/rfc822" || declared.by_name == Some(extract::Format::Email) => {
                Self::Document(extract::Format::Email)
            }
            // Code hosts serve a page's source as text on purpose.
            _ if opens_as_html && !essence.starts_with("text/") => Self::HTML,
            _ if start.starts_with("<?xml") => Self::Xml,
            _ => Self::Text,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn of(header: &str, bytes: &[u8]) -> Result<Format, String> {
        Format::of(&ContentType::parse(header), bytes)
    }

    #[test]
    fn the_bytes_outrank_the_label() {
        for header in ["text/plain", "text/html", "image/png", "application/octet-stream", ""] {
            assert_eq!(of(header, b"%PDF-1.7\n"), Ok(Format::PDF));
            assert!(of(header, b"\x89PNG\r\n\x1a\n").unwrap_err().contains("image/png"));
            assert!(of(header, &[0, 1, 2, 3, 0, 0, 200]).unwrap_err().contains("binary"));
        }
        assert_eq!(of("application/pdf", b"\n<!DOCTYPE html>Please log in"), Ok(Format::HTML));
        assert_eq!(of("application/octet-stream", b"a,b\n1,2"), Ok(Format::Text));
        assert_eq!(of("text/html", br#"{"a": "<b>"}"#), Ok(Format::Text));
    }

    #[test]
    fn the_label_decides_what_the_bytes_leave_open() {
        assert_eq!(of("TEXT/HTML ; q=1", b"[1] See <a href=x>this</a>"), Ok(Format::HTML));
        assert_eq!(of("text/plain", b"<html>source</html>"), Ok(Format::Text));
        assert_eq!(of("image/svg+xml", b"<?xml version='1.0'?><svg/>"), Ok(Format::Xml));
        assert!(of("video/mp4", b"ftyp").unwrap_err().contains("video/mp4"));
        assert_eq!(ContentType::parse("text/html;Charset = KOI8-R; a=b").charset.unwrap(), "koi8-r");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn no_label_turns_a_known_binary_format_into_text(
            header in "(text/html|text/plain|[a/+]{0,5})([;, =\"]|charset|utf-16){0,5}", rest: Vec<u8>,
        ) {
            prop_assert_eq!(of(&header, &[b"%PDF-1.4", &rest[..]].concat()), Ok(Format::PDF));
            prop_assert!(of(&header, &[b"PK\x03\x04", &rest[..]].concat()).is_err());
        }
    }
}
