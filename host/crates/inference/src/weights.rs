//! The tensors of a safetensors file, by name.

use anyhow::{Context, Result, bail, ensure};
use rten_simd::f16;
use safetensors::{Dtype, SafeTensors};

pub struct Weights<'a>(SafeTensors<'a>);

type DecodeRow = fn(&[u8]) -> Vec<f32>;

impl<'a> Weights<'a> {
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        Ok(Self(SafeTensors::deserialize(file).context("model.safetensors is not valid")?))
    }

    pub fn vector(&self, name: &str, length: usize) -> Result<Vec<f32>> {
        let mut rows = self.rows(name, length)?;
        rows.next().filter(|_| rows.next().is_none()).with_context(|| format!("the tensor {name} is not a vector"))
    }

    /// One at a time, so that a large vocabulary is never in memory twice.
    pub fn rows(&self, name: &str, width: usize) -> Result<impl Iterator<Item = Vec<f32>> + use<'a>> {
        let tensor = self.0.tensor(name).or_else(|_| self.0.tensor(&format!("bert.{name}")));
        let tensor = tensor.ok().with_context(|| format!("model.safetensors has no tensor {name}"))?;
        ensure!(width > 0 && tensor.shape().last() == Some(&width), "the tensor {name} does not fit config.json");
        let (size, decode): (usize, DecodeRow) = match tensor.dtype() {
            Dtype::F32 => (4, |row| row.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect()),
            Dtype::F16 => (2, |row| {
                row.as_chunks().0.iter().map(|bytes| f16::from_bits(u16::from_le_bytes(*bytes)).to_f32()).collect()
            }),
            other => bail!("the tensor {name} holds {other:?}; only F32 and F16 are read"),
        };
        Ok(tensor.data().chunks_exact(size * width).map(decode))
    }
}
