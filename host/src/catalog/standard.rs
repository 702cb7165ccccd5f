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
