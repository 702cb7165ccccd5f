//! How alike two short texts are, for "did you mean".

/// Enough to tell lines apart, and it bounds the work on a very long one.
const COMPARED_BYTES: usize = 200;

/// A set of letter pairs, hashed to bits so that comparing with every line of a file stays cheap.
pub struct Pairs([u64; 16]);

impl Pairs {
    pub fn of(text: &[u8]) -> Self {
        let (mut bits, mut previous) = ([0; 16], b' ');
        for &byte in text.iter().take(COMPARED_BYTES).chain(b" ") {
            let bit = (u32::from(u16::from_be_bytes([previous, byte])).wrapping_mul(0x9E37_79B1) >> 22) as usize;
            bits[bit / 64] |= 1 << (bit % 64);
            previous = byte;
        }
        Self(bits)
    }

    /// The Dice coefficient: 0 for nothing in common, 1 for the same.
    pub fn likeness(&self, other: &Self) -> f32 {
        let words = || self.0.iter().zip(&other.0);
        let shared: u32 = words().map(|(a, b)| (a & b).count_ones()).sum();
        let all: u32 = words().map(|(a, b)| a.count_ones() + b.count_ones()).sum();
        2.0 * shared as f32 / all as f32
    }
}

pub fn score(a: &str, b: &str) -> f32 {
    Pairs::of(a.as_bytes()).likeness(&Pairs::of(b.as_bytes()))
}
