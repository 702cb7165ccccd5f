//! Config values that are checked as they are read, so that their errors carry a line.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Deserializer};

/// A span such as `"30s"`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Timeout(pub Duration);

/// Far beyond any client's patience, and small enough to add to a clock.
const LONGEST: Duration = Duration::from_secs(7 * 24 * 3600);

impl TryFrom<String> for Timeout {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let span = humantime::parse_duration(&text).ok().filter(|span| !span.is_zero() && *span <= LONGEST);
        span.map(Self)
            .ok_or_else(|| format!("`{text}` is not a timeout; write one such as \"500ms\", \"30s\" or \"5m\""))
    }
}

impl fmt::Display for Timeout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(formatter)
    }
}

/// Leaves room for some data beside a result's notes.
const SMALLEST_PAGE: usize = 2000;

pub fn page_size<'de, D: Deserializer<'de>>(written: D) -> Result<Option<usize>, D::Error> {
    match usize::deserialize(written)? {
        ..SMALLEST_PAGE => {
            Err(serde::de::Error::custom(format!("`page_size` must be at least {SMALLEST_PAGE} characters")))
        }
        size => Ok(Some(size)),
    }
}

/// A number of bytes such as `"256MiB"`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Size(pub u64);

impl Size {
    pub fn bytes(self) -> usize {
        self.0.try_into().unwrap_or(usize::MAX)
    }
}

impl TryFrom<String> for Size {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let size = text.parse::<bytesize::ByteSize>().ok().filter(|size| size.0 > 0);
        size.map(|size| Self(size.0))
            .ok_or_else(|| format!("`{text}` is not a size; write one such as \"64MiB\" or \"2GB\""))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(1 << 30, "GiB"), (1_000_000_000, "GB"), (1 << 20, "MiB"), (1_000_000, "MB"), (1 << 10, "KiB")];
        match units.iter().find(|(unit, _)| self.0.is_multiple_of(*unit)) {
            Some((unit, name)) => write!(formatter, "{} {name}", self.0 / unit),
            None => bytesize::ByteSize(self.0).display().si().fmt(formatter),
        }
    }
}

pub fn span<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let text = String::deserialize(deserializer)?;
    let advice = |_| serde::de::Error::custom(format!("`{text}` is not a span of time; write one such as \"30days\""));
    humantime::parse_duration(&text).map_err(advice)
}

pub fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<PathBuf>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a folder or a list of folders")]
    enum Folders {
        One(PathBuf),
        Many(Vec<PathBuf>),
    }
    Ok(match Folders::deserialize(deserializer)? {
        Folders::One(folder) => vec![folder],
        Folders::Many(folders) => folders,
    })
}
