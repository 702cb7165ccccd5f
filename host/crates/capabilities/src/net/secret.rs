//! Headers that the host adds for a component, and scrubbing their values from what comes back.
//!
//! Scrubbing catches a plain echo. An endpoint that returns the value transformed is beyond it.

use bytes::{Bytes, BytesMut};
use http::{HeaderName, HeaderValue};
use toolcrib_model::{Entry, Origin, SecretConfig, Secrets};

use super::SECRETS;
use crate::capability::GrantError;

/// Shorter values would blank ordinary text.
const SHORTEST_SCRUBBED: usize = 4;

pub struct Secret {
    pub origin: Origin,
    pub header: HeaderName,
    pub value: HeaderValue,
    pub hidden: Vec<String>,
}

impl Secret {
    /// `None` for a stand-in, and for an optional secret that is not set.
    pub fn resolve(entry: &Entry, secrets: &Secrets) -> Result<Option<Self>, GrantError> {
        let Entry::Header(config @ SecretConfig { header: Some(name), .. }) = entry else { return Ok(None) };
        let invalid = GrantError::at(SECRETS);
        let header = name.parse().map_err(|_| invalid(format!("`{name}` is not a header's name")))?;
        let expanded = match secrets.expand(&config.value) {
            Err(_) if config.optional => return Ok(None),
            expanded => expanded.map_err(GrantError::MissingSecret)?,
        };
        let mut value = HeaderValue::from_str(expanded.text.trim()).map_err(|_| {
            invalid(format!("the value for the header `{header}` has a line break or control character"))
        })?;
        value.set_sensitive(true);
        let hidden = if expanded.values.is_empty() { vec![expanded.text] } else { expanded.values };
        let hidden = hidden.iter().map(|value| value.trim().to_owned());
        Ok(Some(Self { origin: config.origin.clone(), header, value, hidden: hidden.collect() }))
    }
}

/// Overwrites secrets with as many asterisks, so that lengths stay true, even across chunks.
pub struct Scrubber {
    hidden: Vec<String>,
    held: BytesMut,
}

impl Scrubber {
    pub fn new(mut hidden: Vec<String>) -> Self {
        hidden.retain(|value| value.len() >= SHORTEST_SCRUBBED);
        Self { hidden, held: BytesMut::new() }
    }

    pub fn scrub(&self, bytes: &mut [u8]) {
        for value in &self.hidden {
            let found: Vec<_> = memchr::memmem::find_iter(bytes, value).collect();
            found.into_iter().for_each(|start| bytes[start..start + value.len()].fill(b'*'));
        }
    }

    /// The bytes that are safe to pass on. The end is held back while it could be a secret's start.
    pub fn push(&mut self, chunk: Bytes) -> Bytes {
        let Some(longest) = self.hidden.iter().map(String::len).max() else { return chunk };
        let mut bytes = std::mem::take(&mut self.held);
        bytes.extend_from_slice(&chunk);
        self.scrub(&mut bytes);
        self.held = bytes.split_off(bytes.len().saturating_sub(longest - 1));
        bytes.freeze()
    }

    pub fn finish(self) -> Bytes {
        self.held.freeze()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_scrubbed_wherever_the_chunks_divide_it() {
        let text = b"key=hunter22; again hunter22";
        for size in 1..text.len() {
            let mut scrubber = Scrubber { hidden: vec!["hunter22".into()], held: BytesMut::new() };
            let mut seen: Vec<u8> =
                text.chunks(size).flat_map(|chunk| scrubber.push(Bytes::copy_from_slice(chunk))).collect();
            seen.extend(scrubber.finish());
            assert_eq!(seen, b"key=********; again ********");
        }
    }
}
