//! The ZIP archive around a Word document, and the links between its parts.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Cursor, Read};

use zip::ZipArchive;
use zip::result::ZipError;

use super::xml::{self, Item};
use crate::{Error, bounds, charset};

/// All the XML read from one file, unpacked. A thousand pages come to about 30 MiB.
const MAX_XML_BYTES: usize = 100 << 20;

pub struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    unpacked: usize,
}

/// What one part refers to.
#[derive(Default)]
pub struct Relations {
    /// Each part's kind and path.
    parts: Vec<(String, String)>,
    /// The targets of hyperlinks, by id.
    pub links: HashMap<String, String>,
}

impl Relations {
    pub fn parts(&self, wanted: &str) -> impl Iterator<Item = &str> {
        self.parts.iter().filter(move |(kind, _)| kind == wanted).map(|(_, path)| path.as_str())
    }
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        if charset::binary_kind(bytes) == Some("application/x-ole-storage") {
            // Word wraps an encrypted document in its old container, under this name.
            let name: Vec<u8> = "EncryptedPackage".encode_utf16().flat_map(u16::to_le_bytes).collect();
            let is_encrypted = bytes.windows(name.len()).any(|window| window == name);
            return Err(if is_encrypted { Error::Encrypted } else { Error::LegacyOffice });
        }
        let archive = ZipArchive::new(Cursor::new(bytes));
        let archive = archive.map_err(|_| Error::Corrupt("it is not a complete ZIP archive, as a .docx is".into()))?;
        Ok(Self { archive, unpacked: 0 })
    }

    /// Streams a part's XML through `visit`. A part that is missing reads as empty.
    pub fn scan(&mut self, path: &str, visit: impl FnMut(Item) -> Result<(), Error>) -> Result<(), Error> {
        let found = self.archive.index_for_name(path);
        // Some Windows tools write backslashes.
        let Some(index) = found.or_else(|| self.archive.index_for_name(&path.replace('/', "\\"))) else {
            return Ok(());
        };
        let part = self.archive.by_index(index).map_err(|error| match error {
            ZipError::UnsupportedArchive(ZipError::PASSWORD_REQUIRED) => Error::Encrypted,
            other => Error::Corrupt(other.to_string()),
        })?;
        let size = part.size();
        self.unpacked = self.unpacked.saturating_add(size.try_into().unwrap_or(usize::MAX));
        bounds::check("its unpacked XML", self.unpacked, MAX_XML_BYTES)?;

        // The stated size may be a lie. One byte more lets the archive reach its end and check its sum.
        let mut source = BufReader::new(part.take(size + 1));
        if source.fill_buf().is_ok_and(|start| start.starts_with(b"\xFF\xFE") || start.starts_with(b"\xFE\xFF")) {
            let mut utf16 = Vec::new();
            source.read_to_end(&mut utf16).map_err(|error| Error::Corrupt(error.to_string()))?;
            return xml::scan(charset::decode(&utf16, None).as_bytes(), visit);
        }
        xml::scan(source, visit)
    }

    /// The relations of the part at `path`; those of the package itself for an empty path.
    pub fn relations(&mut self, path: &str) -> Result<Relations, Error> {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let mut relations = Relations::default();
        self.scan(&format!("{folder}_rels/{name}.rels"), |item| {
            if let Item::Start(element) = item
                && let [Some(id), Some(kind), Some(target)] = ["Id", "Type", "Target"].map(|key| element.attribute(key))
            {
                match kind.rsplit('/').next().unwrap_or_default() {
                    "hyperlink" => drop(relations.links.insert(id, target)),
                    kind => {
                        let path = target.strip_prefix('/').map_or_else(|| format!("{folder}{target}"), String::from);
                        relations.parts.push((kind.into(), path));
                    }
                }
            }
            Ok(())
        })?;
        Ok(relations)
    }
}
