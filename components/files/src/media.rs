//! Telling pictures, sounds and other binary files from text, by their first bytes.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Media {
    Image(&'static str),
    Audio(&'static str),
    /// What it is, and what can read it.
    Other(&'static str),
}

pub fn identify(head: &[u8]) -> Option<Media> {
    use Media::{Audio, Image, Other};
    if toolcrib_extract::Format::is_container(head) {
        return Some(Other("a zip archive or an Office file, not text. If it is an archive, unpack it first"));
    }
    Some(match toolcrib_extract::media_type(head)? {
        kind @ ("image/png" | "image/jpeg" | "image/gif" | "image/webp") => Image(kind),
        "audio/mpeg" => Audio("audio/mpeg"),
        "audio/x-wav" => Audio("audio/wav"),
        "audio/x-flac" => Audio("audio/flac"),
        "audio/ogg" | "audio/opus" => Audio("audio/ogg"),
        "application/pdf" => Other("a PDF, not plain text"),
        "application/vnd.sqlite3" => Other("a SQLite database. Use query_sql with its path as the database"),

        "application/gzip" => Other("compressed with gzip. Unpack it first"),
        "image/tiff" | "image/bmp" | "image/heif" | "image/avif" => {
            Other("an image in a format that models cannot view. Convert it to PNG or JPEG")
        }
        _ => return None,
    })
}

/// Extensions of binary formats, which text must not be saved under.
const BINARY_EXTENSIONS: &str = "\
    pdf rtf doc docx docm dotx xls xlsx xlsm xlsb xltx ppt pptx pptm ppsx odt ods odp odg epub mobi pages numbers \
    png jpg jpeg gif webp bmp tif tiff ico heic heif avif psd mp3 wav ogg opus flac m4a aac mp4 m4v mov avi mkv webm \
    zip gz tgz bz2 xz zst 7z rar tar jar whl apk dmg iso db sqlite sqlite3 parquet npy npz \
    exe dll so dylib wasm class pyc ttf otf woff woff2";

/// The extension of `path`, if it promises a format that `text` is not in.
pub fn promised_format(path: &Path, text: &str) -> Option<String> {
    let extension = path.extension()?.to_str()?.to_ascii_lowercase();
    // These two formats can be written out in ASCII.
    let is_genuine = match &*extension {
        "pdf" => text.starts_with("%PDF-") && text.trim_end().ends_with("%%EOF"),
        "rtf" => text.starts_with(r"{\rtf"),
        _ => false,
    };
    (!is_genuine && BINARY_EXTENSIONS.split(' ').any(|known| known == extension)).then_some(extension)
}

impl Media {
    /// Why this cannot be read or changed as text.
    pub fn refusal(self) -> String {
        match self {
            Self::Image(kind) | Self::Audio(kind) => format!("It is {kind}, not text."),
            Self::Other(what) => format!("It is {what}."),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_known_by_their_signature() {
        assert_eq!(identify(b"RIFF\x10\0\0\0WEBPVP8 "), Some(Media::Image("image/webp")));
        assert_eq!(identify(b"GIF89a\x01\0\x01\0"), Some(Media::Image("image/gif")));
        assert_eq!(identify(b"RIFF\x10\0\0\0WAVEfmt "), Some(Media::Audio("audio/wav")));
    }

    #[test]
    fn text_that_starts_like_a_signature_is_text() {
        for text in ["GIF89a is a format", "BMW,2019,blue", "ID3,name", "fLaC", "RIFF", ""] {
            assert_eq!(identify(text.as_bytes()), None, "{text}");
        }
    }
}
