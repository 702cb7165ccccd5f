//! Telling pictures, sounds and other binary files from text, by their first bytes.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Media {
    Image(&'static str),
    Audio(&'static str),
    /// An xlsx workbook, or any other zip archive.
    Zip,
    /// What it is, and what can read it.
    Other(&'static str),
}

pub fn identify(head: &[u8]) -> Option<Media> {
    use Media::{Audio, Image, Other, Zip};
    let starts = |magic: &[u8]| head.starts_with(magic);
    let riff = |form: &[u8]| starts(b"RIFF") && head.get(8..12) == Some(form);
    // Some signatures are plain letters, with which a text may begin too.
    let binary = head.contains(&0);
    Some(match () {
        () if starts(b"\x89PNG\r\n\x1a\n") => Image("image/png"),
        () if starts(b"\xff\xd8\xff") => Image("image/jpeg"),
        () if binary && (starts(b"GIF87a") || starts(b"GIF89a")) => Image("image/gif"),
        () if riff(b"WEBP") => Image("image/webp"),
        () if riff(b"WAVE") => Audio("audio/wav"),
        () if binary && (starts(b"ID3\x03") || starts(b"ID3\x04") || starts(b"\xff\xfb")) => Audio("audio/mpeg"),
        () if starts(b"OggS\0") => Audio("audio/ogg"),
        () if binary && starts(b"fLaC") => Audio("audio/flac"),
        () if starts(b"PK\x03\x04") => Zip,
        () if starts(b"%PDF-") => Other("a PDF. Use import_documents on it, then get_document"),
        () if starts(b"SQLite format 3\0") => Other("a SQLite database. Use query_sql with its path as the database"),
        () if starts(b"\xd0\xcf\x11\xe0") => {
            Other("an old or password-protected Office file. Save it as xlsx, docx or CSV, with no password")
        }
        () if starts(b"\x1f\x8b") => Other("compressed with gzip. Unpack it first"),
        () if starts(b"\xff\xfe\0\0") || starts(b"\0\0\xfe\xff") => Other("UTF-32 text. Save it as UTF-8"),
        () if starts(b"II*\0") || starts(b"MM\0*") || (starts(b"BM") && head.get(6..10) == Some(&[0; 4])) => {
            Other("a TIFF or BMP image, which models cannot view. Convert it to PNG or JPEG")
        }
        () => return None,
    })
}

impl Media {
    /// Why this cannot be read or changed as text.
    pub fn refusal(self) -> String {
        match self {
            Self::Image(kind) | Self::Audio(kind) => format!("It is {kind}, not text."),
            Self::Zip => "It is a zip archive or an Office file, not text.".into(),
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
