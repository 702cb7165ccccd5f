//! A vector in two sizes: a bit for each dimension to scan, and a byte for each to rank by.
//!
//! Stored vectors depend on this file, so a change to what it produces needs a new version of the index.

#[derive(Clone)]
pub struct Encoded {
    /// Whether each value is above that of the model's centre. Some models put every text on the same side of zero.
    pub signs: Vec<u8>,
    /// Signed bytes, of any length as a vector.
    pub vector: Vec<u8>,
}

fn centred(vector: &[f32], centre: &[f32]) -> Vec<f32> {
    vector.iter().zip(centre).map(|(value, centre)| value - centre).collect()
}

fn to_bytes(vector: &[f32]) -> impl Iterator<Item = i8> {
    let largest = vector.iter().fold(f32::MIN_POSITIVE, |largest, value| value.abs().max(largest));
    vector.iter().map(move |value| (value / largest * 127.0).round() as i8)
}

impl Encoded {
    pub fn of(vector: &[f32], centre: &[f32]) -> Self {
        let bits = |values: &[f32]| values.iter().rev().fold(0, |bits, value| bits << 1 | u8::from(*value > 0.0));
        let signs = centred(vector, centre).chunks(8).map(bits).collect();
        Self { signs, vector: to_bytes(vector).map(i8::cast_unsigned).collect() }
    }
}

/// A query's vector, ready to be compared with many.
pub struct Probe {
    vector: Vec<f32>,
    /// For each byte of signs and each value of it, the sum of the query's values where its bits are set.
    sums: Vec<[i16; 256]>,
}

impl Probe {
    /// `vector` has length 1.
    pub fn new(vector: Vec<f32>, centre: &[f32]) -> Self {
        let table = |values: &[i8]| {
            let mut sums = [0; 256];
            for bits in 1..sums.len() {
                let lowest = values.get(bits.trailing_zeros() as usize).copied().unwrap_or(0);
                sums[bits] = sums[bits & (bits - 1)] + i16::from(lowest);
            }
            sums
        };
        let values: Vec<_> = to_bytes(&centred(&vector, centre)).collect();
        Self { sums: values.chunks(8).map(table).collect(), vector }
    }

    pub fn sign_bytes(&self) -> usize {
        self.sums.len()
    }

    /// Orders passages roughly as their cosines would. It uses the query's values, where a Hamming distance would
    /// use only its signs.
    pub fn estimate(&self, signs: &[u8]) -> i32 {
        let (tables, bytes) = (self.sums.as_chunks::<8>(), signs.as_chunks::<8>());
        let sum = |tables: &[[i16; 256]], bytes: &[u8]| -> i32 {
            tables.iter().zip(bytes).map(|(sums, bits)| i32::from(sums[usize::from(*bits)])).sum()
        };
        // Fixed lengths let the compiler unroll the loop that a search spends most of its time in.
        tables.0.iter().zip(bytes.0).map(|(tables, bytes)| sum(tables, bytes)).sum::<i32>() + sum(tables.1, bytes.1)
    }

    pub fn cosine(&self, stored: &[u8]) -> f32 {
        let (mut product, mut squares) = (0.0, 0);
        for (value, byte) in self.vector.iter().zip(stored.iter().map(|byte| byte.cast_signed())) {
            product += value * f32::from(byte);
            squares += i32::from(byte).pow(2);
        }
        product / (squares.max(1) as f32).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn unit(values: Vec<f32>) -> Vec<f32> {
        let length = values.iter().map(|value| value * value).sum::<f32>().sqrt();
        values.into_iter().map(|value| value / length).collect()
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn bytes_keep_the_cosine_and_no_signs_beat_a_vectors_own(
            pairs in prop::collection::vec((-1.0_f32..1.0, -1.0_f32..1.0), 20..150),
        ) {
            let (a, b): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
            let (a, b, centre) = (unit(a), unit(b), [0.05; 150]);
            let (own, other) = (Encoded::of(&a, &centre), Encoded::of(&b, &centre));
            let (exact, probe) = (a.iter().zip(&b).map(|(a, b)| a * b).sum::<f32>(), Probe::new(a, &centre));
            prop_assert!((probe.cosine(&other.vector) - exact).abs() < 0.01);
            prop_assert!(probe.estimate(&own.signs) > probe.estimate(&other.signs));
        }
    }
}
