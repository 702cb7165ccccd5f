//! BERT's encoder (Devlin et al., 2018). A sequence's states are one row of `width` floats for each token.

use anyhow::{Context, Result, ensure};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::NdTensorView;
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};
use serde::Deserialize;

use crate::linear::{Activations, Linear, QuantizedRows};
use crate::weights::Weights;

/// Keeps the wide states in the processor's cache, and small enough for the allocator to reuse their memory.
const TOKENS_AT_ONCE: usize = 48;

/// The keys of `config.json` that matter.
#[derive(Deserialize)]
pub struct Config {
    model_type: String,
    hidden_act: String,
    position_embedding_type: Option<String>,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    layer_norm_eps: f32,
    pub max_position_embeddings: usize,
}

pub struct Bert {
    pub width: usize,
    heads: usize,
    words: QuantizedRows,
    positions: Vec<Vec<f32>>,
    first_segment: Vec<f32>,
    norm: LayerNorm,
    layers: Vec<Layer>,
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    attention_output: Linear,
    attention_norm: LayerNorm,
    intermediate: Linear,
    output: Linear,
    output_norm: LayerNorm,
}

struct LayerNorm {
    weight: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Bert {
    pub fn load(config: &Config, weights: &Weights) -> Result<Self> {
        let Config { model_type, hidden_size: width, intermediate_size: wide, num_attention_heads: heads, .. } = config;
        let (width, wide, heads) = (*width, *wide, *heads);
        let has_absolute_positions = config.position_embedding_type.as_deref().is_none_or(|kind| kind == "absolute");
        ensure!(
            model_type == "bert" && config.hidden_act == "gelu" && has_absolute_positions,
            "only standard BERT models run locally, and this `{model_type}` is not one; serve it from an endpoint, and give the URL"
        );
        ensure!(width.is_multiple_of(heads), "in config.json, the attention heads do not divide the hidden size");

        let norm = |name: &str| {
            let vector = |part| weights.vector(&format!("{name}.LayerNorm.{part}"), width);
            anyhow::Ok(LayerNorm { weight: vector("weight")?, bias: vector("bias")?, epsilon: config.layer_norm_eps })
        };
        let layer = |number| {
            let name = |part: &str| format!("encoder.layer.{number}.{part}");
            let linear = |part, inputs, outputs| Linear::load(weights, &name(part), inputs, outputs);
            Ok(Layer {
                query: linear("attention.self.query", width, width)?,
                key: linear("attention.self.key", width, width)?,
                value: linear("attention.self.value", width, width)?,
                attention_output: linear("attention.output.dense", width, width)?,
                attention_norm: norm(&name("attention.output"))?,
                intermediate: linear("intermediate.dense", width, wide)?,
                output: linear("output.dense", wide, width)?,
                output_norm: norm(&name("output"))?,
            })
        };
        let table = |name| weights.rows(&format!("embeddings.{name}_embeddings.weight"), width);
        Ok(Self {
            width,
            heads,
            words: QuantizedRows::new(table("word")?, i8::MAX),
            positions: table("position")?.collect(),
            first_segment: table("token_type")?.next().context("the model has no token types")?,
            norm: norm("embeddings")?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
        })
    }

    pub fn forward(&self, tokens: &[u32]) -> Result<Vec<f32>> {
        if tokens.is_empty() {
            return Ok(Vec::new());
        }
        let mut states = self.look_up(tokens)?;
        for layer in &self.layers {
            let input = Activations::new(&states, self.width);
            let [query, key, value] = [&layer.query, &layer.key, &layer.value].map(|linear| linear.forward(&input));
            let attended = self.attend(&query?, &key?, &value?)?;
            let chunk = TOKENS_AT_ONCE * self.width;
            for (states, attended) in states.chunks_mut(chunk).zip(attended.chunks(chunk)) {
                layer.finish(states, attended, self.width)?;
            }
        }
        Ok(states)
    }

    fn look_up(&self, tokens: &[u32]) -> Result<Vec<f32>> {
        ensure!(tokens.len() <= self.positions.len(), "the model has fewer positions than config.json says");
        let mut states = Vec::with_capacity(tokens.len() * self.width);
        for (token, position) in tokens.iter().map(|token| *token as usize).zip(&self.positions) {
            let scale = self.words.scales.get(token).context("tokenizer.json has more words than the model")?;
            let parts = self.words.values[token * self.width..].iter().zip(position).zip(&self.first_segment);
            states.extend(parts.map(|((word, position), segment)| f32::from(*word) * scale + position + segment));
        }
        self.norm.apply(&mut states);
        Ok(states)
    }

    fn attend(&self, query: &[f32], key: &[f32], value: &[f32]) -> Result<Vec<f32>> {
        let (gemm, tokens, size) = (GemmExecutor::<f32>::new(), query.len() / self.width, self.width / self.heads);
        let [query, key, value] = [query, key, value]
            .map(|states| NdTensorView::from_data([tokens, self.heads, size], states).permuted([1, 0, 2]));
        let (mut scores, mut mixed) = (Box::new_uninit_slice(tokens * tokens), Box::new_uninit_slice(tokens * size));
        let mut output = vec![0.0; tokens * self.width];
        for head in 0..self.heads {
            let scaled = GemmUninitOptions { alpha: 1.0 / (size as f32).sqrt(), ..Default::default() };
            let (query, key) =
                (GemmInputA::Unpacked(query.slice(head)), GemmInputB::Unpacked(key.slice(head).transposed()));
            let scores = gemm.gemm_uninit(&mut scores, query, key, scaled)?;
            for row in scores.chunks_exact_mut(tokens) {
                Softmax::new_mut(row).dispatch();
            }
            let shares = GemmInputA::Unpacked(NdTensorView::from_data([tokens, tokens], &*scores));
            let mixed =
                gemm.gemm_uninit(&mut mixed, shares, GemmInputB::Unpacked(value.slice(head)), Default::default())?;
            for (row, part) in output.chunks_exact_mut(self.width).zip(mixed.chunks_exact(size)) {
                row[head * size..][..size].copy_from_slice(part);
            }
        }
        Ok(output)
    }
}

impl Layer {
    /// All that follows attention, in which each token stands alone.
    fn finish(&self, states: &mut [f32], attended: &[f32], width: usize) -> Result<()> {
        add(states, &self.attention_output.forward(&Activations::new(attended, width))?);
        self.attention_norm.apply(states);
        let mut inner = self.intermediate.forward(&Activations::new(states, width))?;
        Gelu {}.map_mut(&mut inner);
        let inner = Activations::new(&inner, inner.len() / (states.len() / width));
        add(states, &self.output.forward(&inner)?);
        self.output_norm.apply(states);
        Ok(())
    }
}

impl LayerNorm {
    fn apply(&self, states: &mut [f32]) {
        let width = self.weight.len();
        for row in states.chunks_exact_mut(width) {
            let mean = Sum::new(row).dispatch() / width as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: 1.0 / (variance + self.epsilon).sqrt(),
                element_scale: Some(&self.weight),
                element_bias: Some(&self.bias),
                bias: 0.0,
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }
}

fn add(states: &mut [f32], change: &[f32]) {
    states.iter_mut().zip(change).for_each(|(state, change)| *state += change);
}
