//! The components that are built into the binary.

use std::sync::{Arc, LazyLock};

use super::code::Source;
use super::{Description, Digest};

struct Embedded {
    name: &'static str,
    /// Absent if the machine that built this binary could not build the component.
    code: Option<&'static [u8]>,
    digest: &'static str,
    description: &'static str,
}

static EMBEDDED: &[Embedded] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

pub struct Standard {
    pub name: String,
    pub code: Option<(Source, Digest)>,
    pub description: Arc<Description>,
}

pub static STANDARD: LazyLock<Vec<Standard>> = LazyLock::new(|| {
    #[cfg(debug_assertions)]
    if let Some(folder) = std::env::var_os("TOOLCRIB_STANDARD_DIR") {
        return from_folder(folder.as_ref());
    }
    let standard = EMBEDDED.iter().map(|embedded| Standard {
        name: embedded.name.to_owned(),
        code: Digest::try_from(embedded.digest.to_owned()).ok().map(|digest| (Source::Standard(embedded.name), digest)),
        description: serde_json::from_str(embedded.description).expect("a test checks every description.json"),
    });
    standard.collect()
});

pub fn find(name: &str) -> Option<&'static Standard> {
    STANDARD.iter().find(|standard| standard.name == name)
}

pub fn bytes(name: &str) -> Option<&'static [u8]> {
    EMBEDDED.iter().find(|embedded| embedded.name == name)?.code
}

#[cfg(debug_assertions)]
fn from_folder(folder: &std::path::Path) -> Vec<Standard> {
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let standard = files.filter(|path| path.extension().is_some_and(|end| end == "json")).filter_map(|path| {
        let file = std::fs::canonicalize(path.with_extension("wasm")).ok()?;
        let digest = Digest::try_from(file.file_stem()?.to_str()?.to_owned()).ok()?;
        Some(Standard {
            name: path.file_stem()?.to_str()?.to_owned(),
            code: Some((Source::File(file), digest)),
            description: serde_json::from_slice(&std::fs::read(&path).ok()?).ok()?,
        })
    });
    standard.collect()
}
