//! A linear layer in 8-bit integers, which takes a quarter of the memory and under half the time of floats.

use anyhow::{Result, ensure};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedBMatrix, QuantParams};
use rten_simd::SimdOp;
use rten_tensor::NdTensorView;
use rten_vecmath::{MinMax, Quantize};

use crate::weights::Weights;

type Gemm = GemmExecutor<u8, i8, i32>;

/// Rows of signed bytes, each with the factor that restores it.
pub struct QuantizedRows {
    pub values: Vec<i8>,
    pub scales: Vec<f32>,
}

impl QuantizedRows {
    pub fn new(rows: impl Iterator<Item = Vec<f32>>, largest: i8) -> Self {
        let (mut values, mut scales) = (Vec::new(), Vec::new());
        for row in rows {
            let (min, max) = MinMax::new(&row).dispatch();
            let scale = (max.max(-min) / f32::from(largest)).max(f32::MIN_POSITIVE);
            values.extend(row.iter().map(|value| (value / scale + 0.5_f32.copysign(*value)) as i8));
            scales.push(scale);
        }
        Self { values, scales }
    }
}

/// A layer's input, with one scale and one zero for each token.
pub struct Activations {
    values: Vec<u8>,
    width: usize,
    scales: Vec<f32>,
    zeros: Vec<u8>,
}

impl Activations {
    pub fn new(input: &[f32], width: usize) -> Self {
        let (mut values, mut scales, mut zeros) = (Vec::with_capacity(input.len()), Vec::new(), Vec::new());
        let mut buffer = Box::new_uninit_slice(width);
        for row in input.chunks_exact(width) {
            let (min, max) = MinMax::new(row).dispatch();
            let scale = ((max.max(0.0) - min.min(0.0)) / 255.0).max(f32::MIN_POSITIVE);
            let zero = (-min / scale).round() as u8;
            values.extend_from_slice(Quantize::new(row, &mut buffer, 1.0 / scale, zero).dispatch());
            scales.push(scale);
            zeros.push(zero);
        }
        Self { values, width, scales, zeros }
    }
}

pub struct Linear {
    weights: PackedBMatrix<i8>,
    scales: Vec<f32>,
    bias: Vec<f32>,
}

impl Linear {
    pub fn load(weights: &Weights, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        let gemm = Gemm::new();
        // Without VNNI, x86 adds pairs of products in 16 bits, which weights of 7 bits cannot overflow.
        let largest = if gemm.may_saturate() { i8::MAX / 2 } else { i8::MAX };
        let rows = QuantizedRows::new(weights.rows(&format!("{name}.weight"), inputs)?, largest);
        ensure!(rows.scales.len() == outputs, "the tensor {name}.weight does not fit config.json");
        Ok(Self {
            weights: gemm.prepack_b(NdTensorView::from_data([outputs, inputs], &rows.values[..]).transposed()),
            scales: rows.scales,
            bias: weights.vector(&format!("{name}.bias"), outputs)?,
        })
    }

    pub fn forward(&self, input: &Activations) -> Result<Vec<f32>> {
        let (tokens, outputs) = (input.scales.len(), self.bias.len());
        let matrix = GemmInputA::Unpacked(NdTensorView::from_data([tokens, input.width], &input.values[..]));
        let options =
            GemmUninitOptions { a_quant: Some(QuantParams { zero_point: &input.zeros }), ..Default::default() };
        let mut buffer = Box::new_uninit_slice(tokens * outputs);
        let sums = Gemm::new().gemm_uninit(&mut buffer, matrix, GemmInputB::Packed(&self.weights), options)?;
        let mut output = Vec::with_capacity(sums.len());
        for (sums, token_scale) in sums.chunks_exact(outputs).zip(&input.scales) {
            let columns = sums.iter().zip(&self.scales).zip(&self.bias);
            output.extend(columns.map(|((sum, scale), bias)| *sum as f32 * token_scale * scale + bias));
        }
        Ok(output)
    }
}
