//! A component's bytes: where they are, and the program that they become when first needed.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use tokio::sync::OnceCell;

use super::Digest;
use super::standard::{self, STANDARD, Standard};
use crate::sandbox::Program;

/// Compiling is outside every sandbox limit. Python and JavaScript components are 10 to 50 MB.
pub const LARGEST_FILE: u64 = 128 << 20;

#[derive(Clone)]
pub enum Source {
    Standard(&'static str),
    File(PathBuf),
}

pub struct Code {
    pub source: Source,
    pub digest: Digest,
    pub(super) program: OnceCell<Arc<Program>>,
}

impl Code {
    pub fn new(source: Source, digest: Digest) -> Arc<Self> {
        Arc::new(Self { source, digest, program: OnceCell::new() })
    }

    /// What to call it in the log.
    pub fn name(&self) -> &str {
        let is_it = |standard: &&Standard| standard.code.as_ref().is_some_and(|(_, digest)| *digest == self.digest);
        match (&self.source, STANDARD.iter().find(is_it)) {
            (_, Some(standard)) => &standard.name,
            (Source::Standard(name), None) => name,
            (Source::File(path), None) => path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default(),
        }
    }

    /// The component in a file, as it is now.
    pub fn from_file(path: &Path) -> Result<Arc<Self>> {
        Ok(Self::new(Source::File(path.to_owned()), Digest::of(&read(path)?)))
    }

    /// The bytes that have this digest. Whatever is made from them is stored under it, and grants are pinned to it.
    pub fn bytes(&self) -> Result<Cow<'static, [u8]>> {
        match &self.source {
            Source::Standard(name) => Ok(standard::bytes(name).context("it is not built into this binary")?.into()),
            Source::File(path) => {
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
    if wasmparser::Parser::is_core_wasm(&bytes) {
        bail!(
            "it is a core WebAssembly module, not a component; build it for wasm32-wasip2, or wrap it with `wasm-tools component new`"
        );
    }
    ensure!(!bytes.is_empty(), "it is empty; if it is still being copied, it will load when that is done");
    ensure!(
        wasmparser::Parser::is_component(&bytes),
        "it is not a WebAssembly component; check that the right file was copied"
    );
    Ok(bytes)
}

/// The interfaces that a component imports. Reading them needs no compiling, and works where linking fails.
pub fn imports(bytes: &[u8]) -> Vec<String> {
    let (mut names, mut depth) = (Vec::new(), 0);
    for payload in wasmparser::Parser::new(0).parse_all(bytes).map_while(Result::ok) {
        match payload {
            wasmparser::Payload::Version { .. } => depth += 1,
            wasmparser::Payload::End(_) => depth -= 1,
            wasmparser::Payload::ComponentImportSection(section) if depth == 1 => {
                let imports = section.into_iter().map_while(Result::ok);
                let needed = imports.filter(|import| !matches!(import.ty, wasmparser::ComponentTypeRef::Type(_)));
                names.extend(needed.map(|import| import.name.name.to_owned()));
            }
            _ => {}
        }
    }
    names
}
