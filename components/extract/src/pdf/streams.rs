//! Decompresses page content within limits.

use std::io::Read;

use flate2::read::ZlibDecoder;
use hayro_syntax::Filter;
use hayro_syntax::object::Stream;

use crate::{Error, bounds};

/// One page's drawing instructions. A detailed map has a few megabytes.
pub const MAX_PAGE_BYTES: usize = 32 << 20;

/// The most that the format can pack into one byte.
const MAX_FLATE_RATIO: usize = 1032;

/// A stream's content, or none if it is damaged beyond reading.
pub fn decode(stream: &Stream) -> Result<Option<Vec<u8>>, Error> {
    // hayro inflates without a limit, so it gets only what is not plain Flate, or is damaged.
    if matches!(stream.filters()[..], [Filter::FlateDecode, ..]) {
        let mut content = Vec::new();
        let outcome = ZlibDecoder::new(&*stream.raw_data()).take(MAX_PAGE_BYTES as u64 + 1).read_to_end(&mut content);
        bounds::check("the content of one page", content.len(), MAX_PAGE_BYTES)?;
        if outcome.is_ok() && stream.filters().len() == 1 && !stream.dict().contains_key("DecodeParms") {
            return Ok(Some(content));
        }
    }
    Ok(stream.decoded_data().ok().map(|content| content.into_owned()))
}

/// Refuses a stream that would inflate past `limit`, without keeping what it inflates to.
pub fn check_inflated_size(stream: &Stream, what: &str, limit: usize) -> Result<(), Error> {
    if !matches!(stream.filters()[..], [Filter::FlateDecode, ..]) {
        return Ok(());
    }
    let packed = stream.raw_data();
    if packed.len() <= limit / MAX_FLATE_RATIO {
        return Ok(());
    }
    let mut inflated = ZlibDecoder::new(&*packed).take(limit as u64 + 1);
    // hayro may still make sense of a damaged stream.
    let _ = std::io::copy(&mut inflated, &mut std::io::sink());
    bounds::check(what, limit + 1 - inflated.limit() as usize, limit)
}
