//! The ZIP archive around an Office document or an e-book, unpacked within limits.

use std::io::{Cursor, Read};

use percent_encoding::percent_decode_str;
use zip::ZipArchive;
use zip::result::ZipError;

use crate::xml::Xml;
use crate::{Error, bounds, decode};

/// All that is unpacked from one file, counting a part each time that it is read. A thousand pages are about 30 MiB.
const MAX_UNPACKED_BYTES: usize = 100 << 20;
/// What opening a part counts as, however short it is.
const PART_COST_BYTES: usize = 1024;
/// A presentation has up to ten for each slide.
const MAX_ENTRIES: usize = 50_000;

pub struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    unpacked: usize,
}

impl<'a> Archive<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        if bytes.starts_with(b"\xD0\xCF\x11\xE0") {
            // Office wraps an encrypted document in its old container, under this name.
            let name: Vec<u8> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
            let is_encrypted = bytes.windows(name.len()).any(|window| window == name);
            return Err(if is_encrypted { Error::Encrypted } else { Error::LegacyOffice });
        }
        // Counted before the index is built, which takes several times the entries' size.
        if memchr::memmem::find_iter(bytes, b"PK\x01\x02").nth(MAX_ENTRIES).is_some() {
            return Err(Error::TooLarge(format!("its archive has over {MAX_ENTRIES} entries")));
        }
        let zip = ZipArchive::new(Cursor::new(bytes));
        Ok(Self { zip: zip.map_err(|_| Error::Corrupt("it is not a complete ZIP archive".into()))?, unpacked: 0 })
    }

    fn index(&self, path: &str) -> Option<usize> {
        let find = |name: &str| self.zip.index_for_name(name);
        // Links between parts are URLs, and some Windows tools write backslashes.
        find(path)
            .or_else(|| find(&percent_decode_str(path).decode_utf8_lossy()))
            .or_else(|| find(&path.replace('/', "\\")))
    }

    pub fn contains(&self, path: &str) -> bool {
        self.index(path).is_some()
    }

    /// A part's bytes. A part that is missing reads as empty.
    pub fn bytes(&mut self, path: &str) -> Result<Vec<u8>, Error> {
        let Some(index) = self.index(path) else { return Ok(Vec::new()) };
        let part = self.zip.by_index(index).map_err(|error| match error {
            ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => Error::Encrypted,
            other => Error::Corrupt(other.to_string()),
        })?;
        let size = usize::try_from(part.size()).unwrap_or(usize::MAX);
        self.unpacked = self.unpacked.saturating_add(size).saturating_add(PART_COST_BYTES);
        bounds::check("its unpacked XML", self.unpacked, MAX_UNPACKED_BYTES)?;
        // The stated size may be a lie. One byte more lets the archive reach its end and check its sum.
        let mut bytes = Vec::with_capacity(size + 1);
        part.take(size as u64 + 1).read_to_end(&mut bytes).map_err(|error| Error::Corrupt(error.to_string()))?;
        if bytes.len() > size {
            return Err(Error::Corrupt("a part is larger than the archive says".into()));
        }
        Ok(bytes)
    }

    pub fn xml(&mut self, path: &str) -> Result<Xml, Error> {
        let mut source = String::from_utf8(self.bytes(path)?).unwrap_or_else(|error| decode(error.as_bytes(), None));
        if source.starts_with('\u{FEFF}') {
            source.remove(0);
        }
        Xml::parse(source)
    }
}

/// The path of `target`, as the part at `from` refers to it.
pub fn resolve(from: &str, target: &str) -> String {
    let mut path: Vec<_> = if target.starts_with('/') { Vec::new() } else { from.split('/').collect() };
    path.pop();
    for step in target.split('/') {
        match step {
            "" | "." => {}
            ".." => drop(path.pop()),
            name => path.push(name),
        }
    }
    path.join("/")
}
