//! A component's bytes: where they are, and the program that they become when first needed.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use tokio::sync::OnceCell;
use toolcrib_model::{Digest, package};
use toolcrib_sandbox::Program;

use super::foreign;
use crate::Standard;

/// Compiling is outside every sandbox limit. Python and JavaScript components are 10 to 50 MB.
pub const LARGEST_FILE: u64 = 128 << 20;

#[derive(PartialEq)]
pub(crate) enum Location {
    Embedded(&'static str, &'static [u8]),
    File(PathBuf),
}

/// One version of a component.
pub struct Code {
    pub(crate) location: Location,
    /// The SHA-256 of its bytes.
    pub digest: Digest,
    pub(super) program: OnceCell<Arc<Program>>,
}

impl Code {
    pub(crate) fn new(location: Location, digest: Digest) -> Arc<Self> {
        Arc::new(Self { location, digest, program: OnceCell::new() })
    }

    /// What to call it in the log.
    pub(crate) fn name(&self) -> &str {
        match &self.location {
            Location::Embedded(name, _) => name,
            Location::File(path) => path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default(),
        }
    }

    /// A built-in component, unless the program was built without it.
    pub fn of_standard(Standard { name, code, file, .. }: &Standard) -> Option<Arc<Self>> {
        if let Some((path, digest)) = file.clone() {
            return Some(Self::new(Location::File(path), digest));
        }
        code.clone().map(|(bytes, digest)| Self::new(Location::Embedded(name, bytes), digest))
    }

    /// The component in a file, as it is now.
    pub fn from_file(path: &Path) -> Result<Arc<Self>> {
        Ok(Self::new(Location::File(path.to_owned()), Digest::of(&read(path)?)))
    }

    /// Whether its file now looks like a package's. Only [`Self::bytes`] are checked against the digest.
    pub(super) fn is_package(&self) -> bool {
        let (Location::File(path), mut head) = (&self.location, [0; package::HEAD]) else { return false };
        File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok() && package::is_package(&head)
    }

    /// The bytes that have this digest. Whatever is made from them is stored under it, and grants are pinned to it.
    pub fn bytes(&self) -> Result<Cow<'static, [u8]>> {
        match &self.location {
            Location::Embedded(_, bytes) => Ok((*bytes).into()),
            Location::File(path) => {
                let bytes = read(path)?;
                ensure!(Digest::of(&bytes) == self.digest, "the file changed while it was being loaded; try again");
                Ok(bytes.into())
            }
        }
    }
}

/// Reads a file that should hold a component, and says what it is if it plainly does not.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let metadata = std::fs::metadata(path).context("it cannot be read")?;
    ensure!(metadata.is_file(), "it is not a regular file");
    ensure!(
        metadata.len() <= LARGEST_FILE,
        "it is too large: the limit is {} MiB; build it in release mode, without debug information",
        LARGEST_FILE >> 20
    );
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    File::open(path).and_then(|file| file.take(LARGEST_FILE).read_to_end(&mut bytes)).context("it cannot be read")?;
    foreign::refuse(&bytes)?;
    ensure!(!bytes.is_empty(), "it is empty; if it is still being copied, it will load when that is done");
    ensure!(
        wasmparser::Parser::is_component(&bytes),
        "it is not a WebAssembly component; check that the right file was copied"
    );
    Ok(bytes)
}

/// The interfaces that a component imports. Reading them needs no compiling, and works where linking fails.
pub fn imports(bytes: &[u8]) -> Vec<String> {
    foreign::Names::of(bytes).imports
}
