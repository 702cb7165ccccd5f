//! The ZIP archive around an Office document or an e-book, unpacked within limits.

use std::io::{BufRead, BufReader, Cursor, Read};

use percent_encoding::percent_decode_str;
use zip::ZipArchive;
use zip::read::ZipFile;
use zip::result::ZipError;

use crate::xml::Xml;
use crate::{Error, bounds, decode};

/// All that is unpacked from one file, counting a part each time that it is read. A thousand pages are about 30 MiB.
const MAX_UNPACKED_BYTES: usize = 100 << 20;
/// A workbook's sheets are streamed, so this bounds time. The most cells allowed unpack to about half of it.
const MAX_STREAMED_BYTES: u64 = 400_000_000;
/// What opening a part counts as, however short it is.
const PART_COST_BYTES: usize = 1024;
/// A presentation has up to ten for each slide.
const MAX_ENTRIES: usize = 50_000;

/// The start of a file in Office's old container.
pub const OLE_SIGNATURE: &[u8] = b"\xD0\xCF\x11\xE0";

pub struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    unpacked: usize,
    streamed: u64,
}

impl<'a> Archive<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        if bytes.starts_with(OLE_SIGNATURE) {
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
        Ok(Self {
            zip: zip.map_err(|_| Error::Corrupt("it is not a complete ZIP archive".into()))?,
            unpacked: 0,
            streamed: 0,
        })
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
        let part = open_part(&mut self.zip, index)?;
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

    /// The stated size of a part; 0 if it is missing.
    pub fn size(&mut self, path: &str) -> usize {
        let size = self.index(path).and_then(|index| Some(self.zip.by_index_raw(index).ok()?.size()));
        usize::try_from(size.unwrap_or(0)).unwrap_or(usize::MAX)
    }

    /// Has `read` read a part, if it is there, without holding it whole. Such parts have a limit of their own.
    pub fn stream(
        &mut self,
        path: &str,
        read: impl FnOnce(&mut dyn BufRead) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some(index) = self.index(path) else { return Ok(()) };
        let part = open_part(&mut self.zip, index)?;
        let size = part.size();
        self.streamed = self.streamed.saturating_add(size);
        if self.streamed > MAX_STREAMED_BYTES {
            return Err(Error::TooLarge(format!("it unpacks to over {} MB", MAX_STREAMED_BYTES / 1_000_000)));
        }
        let mut source = BufReader::with_capacity(64 << 10, part.take(size + 1));
        let result = read(&mut source);
        if source.get_ref().limit() == 0 {
            return Err(Error::Corrupt("a part is larger than the archive says".into()));
        }
        result
    }

    pub fn xml(&mut self, path: &str) -> Result<Xml, Error> {
        let mut source = String::from_utf8(self.bytes(path)?).unwrap_or_else(|error| decode(error.as_bytes(), None));
        if source.starts_with('\u{FEFF}') {
            source.remove(0);
        }
        Xml::parse(source)
    }
}

fn open_part<'z, 'a>(
    zip: &'z mut ZipArchive<Cursor<&'a [u8]>>,
    index: usize,
) -> Result<ZipFile<'z, Cursor<&'a [u8]>>, Error> {
    zip.by_index(index).map_err(|error| match error {
        ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => Error::Encrypted,
        other => Error::Corrupt(other.to_string()),
    })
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
