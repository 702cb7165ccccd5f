//! A response's body, decompressed as it arrives and measured after that.

use std::io::{self, Cursor, Read};
use std::time::Instant;

use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use toolcrib_sdk::http;

use crate::{Error, Head};

/// The `Accept-Encoding` header.
pub const ENCODINGS: &str = "gzip, deflate, br";
/// A proxy may compress what a server already has. Each layer takes memory of its own.
const MAX_LAYERS: usize = 3;
/// Each read is a call into the host.
const CHUNK_BYTES: usize = 64 << 10;

/// A body that is still arriving.
pub struct Body {
    source: Box<dyn Read>,
    bytes: Vec<u8>,
    /// `Content-Length`, when the body is not compressed.
    announced: Option<u64>,
    deadline: Instant,
}

impl Body {
    pub(crate) fn new(head: &Head, raw: impl Read + 'static, deadline: Instant) -> Result<Self, Error> {
        let codings = head.all("content-encoding").flat_map(|value| value.split(','));
        let codings: Vec<_> = codings.map(|coding| coding.trim().to_ascii_lowercase()).collect();
        if codings.len() > MAX_LAYERS {
            return Err(Error::Failed(format!("the response is compressed more than {MAX_LAYERS} times over")));
        }
        let mut source: Box<dyn Read> = Box::new(raw);
        for coding in codings.iter().rev() {
            source = decompress(source, coding)?;
        }
        let announced = head.header("content-length").and_then(|length| length.parse().ok());
        Ok(Self { source, bytes: Vec::new(), announced: announced.filter(|_| codings.is_empty()), deadline })
    }

    /// The first `size` bytes, or the whole body if it is shorter.
    pub fn start(&mut self, size: usize) -> Result<&[u8], Error> {
        let mut chunk = vec![0; CHUNK_BYTES];
        while self.bytes.len() < size {
            if Instant::now() > self.deadline {
                return Err(Error::TimedOut);
            }
            match self.source.read(&mut chunk).map_err(explain)? {
                0 => break,
                count => self.bytes.extend_from_slice(&chunk[..count]),
            }
        }
        Ok(&self.bytes[..self.bytes.len().min(size)])
    }

    /// The whole body. One that is over `limit` bytes is an error, and is not read to its end.
    pub fn whole(mut self, limit: usize) -> Result<Vec<u8>, Error> {
        if self.announced.is_some_and(|size| size > limit as u64) || self.start(limit + 1)?.len() > limit {
            return Err(Error::TooLarge(limit));
        }
        Ok(self.bytes)
    }
}

fn decompress(mut source: Box<dyn Read>, coding: &str) -> Result<Box<dyn Read>, Error> {
    let mut magic = Vec::new();
    source.by_ref().take(2).read_to_end(&mut magic).map_err(explain)?;
    let source = Cursor::new(magic.clone()).chain(source);
    Ok(match (coding, &magic[..]) {
        (_, []) => Box::new(source),
        ("gzip" | "x-gzip", [0x1F, 0x8B]) => Box::new(MultiGzDecoder::new(source)),
        // The standard means zlib, but some servers send the bare stream.
        ("deflate", &[method, flags]) if method & 0x0F == 8 && u16::from_be_bytes([method, flags]) % 31 == 0 => {
            Box::new(ZlibDecoder::new(source))
        }
        ("deflate", _) => Box::new(DeflateDecoder::new(source)),
        // This first byte asks for a window of up to a gigabyte, which HTTP's Brotli does not have.
        ("br", [0x11, ..]) => return Err(explain(io::ErrorKind::InvalidData.into())),
        ("br", _) => Box::new(brotli_decompressor::Decompressor::new(source, CHUNK_BYTES)),
        ("zstd" | "compress", _) => {
            return Err(Error::Failed(format!("the response is compressed with {coding}, which was not asked for")));
        }
        // Servers put charsets in this header, and proxies leave it on bodies that they have unpacked.
        _ => Box::new(source),
    })
}

fn explain(error: io::Error) -> Error {
    match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(http::Error::TimedOut) => Error::TimedOut,
        Some(cause) => Error::Failed(format!("the response broke off: {cause}")),
        None => Error::Failed("the response's compressed data is corrupt or cut short".into()),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use flate2::Compression;
    use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::tests::head;

    fn read(coding: &str, raw: impl Read + 'static, limit: usize) -> Result<Vec<u8>, Error> {
        let head = head("https://a.test", 200, &[("content-encoding", coding)]);
        Body::new(&head, raw, Instant::now() + Duration::from_secs(3600))?.whole(limit)
    }

    fn gzip(source: impl Read) -> impl Read {
        GzEncoder::new(source, Compression::fast())
    }

    #[test]
    fn every_coding_gives_the_same_bytes() {
        let (text, fast) = (&b"some text"[..], Compression::fast());
        assert_eq!(read("GZIP", gzip(&text[..4]).chain(gzip(&text[4..])), 9).unwrap(), text);
        assert_eq!(read("deflate", ZlibEncoder::new(text, fast), 9).unwrap(), text);
        assert_eq!(read("deflate", DeflateEncoder::new(text, fast), 9).unwrap(), text);
        assert_eq!(read("deflate, gzip", gzip(ZlibEncoder::new(text, fast)), 9).unwrap(), text);
        assert_eq!(read("br", &b"\x0b\x04\x80some text\x03"[..], 9).unwrap(), text);
        for mislabelled in ["gzip", "identity", "utf-8"] {
            assert_eq!(read(mislabelled, text, 9).unwrap(), text);
        }
    }

    #[test]
    fn an_endless_body_stops_at_the_limit() {
        assert_eq!(read("gzip", gzip(io::repeat(0)), 1000), Err(Error::TooLarge(1000)));
        assert_eq!(read("identity", &b"four"[..], 3), Err(Error::TooLarge(3)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn a_compressed_body_cut_anywhere_is_an_error(text in "[a-e]{1,300}", zlib: bool, at: prop::sample::Index) {
            let (coding, mut encoder): (_, Box<dyn Read>) = match zlib {
                true => ("deflate", Box::new(ZlibEncoder::new(text.as_bytes(), Compression::fast()))),
                false => ("gzip", Box::new(gzip(text.as_bytes()))),
            };
            let mut packed = Vec::new();
            encoder.read_to_end(&mut packed).unwrap();
            packed.truncate(2 + at.index(packed.len() - 2));
            prop_assert!(read(coding, Cursor::new(packed), 1000).is_err());
        }

        #[test]
        fn no_body_in_any_coding_passes_the_limit(coding in "((gzip|deflate|br|x), ?){0,4}", raw: Vec<u8>) {
            prop_assert!(read(&coding, Cursor::new(raw), 50).unwrap_or_default().len() <= 50);
        }
    }
}
