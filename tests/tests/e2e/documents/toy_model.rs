//! An embedding model that knows a few subjects, each an axis: behind an endpoint, or as a BERT in a folder.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use tokio::sync::RwLock;
use toolcrib_tests::Mock;

use super::*;

/// The first five are among those that `model use` tries a model on.
const SUBJECTS: [&str; 7] = [
    "heating boiler furnace",
    "bake loaf oven",
    "money refunds",
    "holiday leave vacation",
    "flight plane",
    "dog puppy",
    "car automobile",
];
const WIDTH: usize = 64;

fn vector(text: &str) -> Vec<f32> {
    let mut vector = vec![0.0; WIDTH];
    for word in text.to_lowercase().split(|sign: char| !sign.is_alphabetic()) {
        let axis = SUBJECTS.iter().position(|subject| subject.split(' ').any(|known| known == word));
        axis.into_iter().for_each(|axis| vector[axis] += 1.0);
    }
    vector
}

pub struct Endpoint {
    pub mock: Mock,
    /// Every text that it has embedded.
    texts: Arc<Mutex<Vec<String>>>,
    /// Requests with the word "slow" wait while this is locked for writing.
    pub gate: Arc<RwLock<()>>,
}

impl Endpoint {
    /// It refuses a request with the word "poison".
    pub async fn start() -> Self {
        let (texts, gate) = (Arc::<Mutex<Vec<String>>>::default(), Arc::<RwLock<()>>::default());
        let shared = (Arc::clone(&texts), Arc::clone(&gate));
        let embed = move |Json(request): Json<Value>| async move {
            let input: Vec<String> = serde_json::from_value(request["input"].clone()).unwrap();
            if input.concat().contains("poison") {
                return Err(StatusCode::BAD_REQUEST);
            } else if input.concat().contains("slow") {
                drop(shared.1.read().await);
            }
            let item = |(index, text): (usize, &String)| json!({"index": index, "embedding": vector(text)});
            let data: Vec<_> = input.iter().enumerate().rev().map(item).collect();
            shared.0.lock().unwrap().extend(input);
            Ok(Json(json!({"data": data})))
        };
        let models = get(async || Json(json!({"data": [{"id": "llama"}, {"id": "toy-embed"}]})));
        let routes = Router::new().route("/v1/embeddings", post(embed)).route("/v1/models", models);
        Self { mock: Mock::start(routes).await, texts, gate }
    }

    pub async fn chosen_in(home: &Home) -> Self {
        let endpoint = Self::start().await;
        home.run(&["model", "use", &endpoint.mock.url]).ok();
        endpoint
    }

    /// How many of the texts that it has embedded contain this.
    pub fn count(&self, piece: &str) -> usize {
        self.texts.lock().unwrap().iter().filter(|text| text.contains(piece)).count()
    }
}

/// Its one layer has no weights, and so passes each word's vector on.
pub fn write_bert(home: &Home) -> PathBuf {
    let words: Vec<_> = ["[UNK]"].into_iter().chain(SUBJECTS.iter().flat_map(|subject| subject.split(' '))).collect();
    let mut tensors = vec![(
        "embeddings.word_embeddings.weight".to_owned(),
        vec![words.len(), WIDTH],
        words.iter().flat_map(|it| vector(it)).collect(),
    )];
    let mut fill = |name: String, shape: Vec<usize>, value: f32| {
        tensors.push((name, shape.clone(), vec![value; shape.iter().product()]));
    };
    for table in ["position", "token_type"] {
        fill(format!("embeddings.{table}_embeddings.weight"), vec![WIDTH, WIDTH], 0.0);
    }
    for norm in ["embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"] {
        fill(format!("{norm}.LayerNorm.weight"), vec![WIDTH], 1.0);
        fill(format!("{norm}.LayerNorm.bias"), vec![WIDTH], 0.0);
    }
    let attention = ["self.query", "self.key", "self.value", "output.dense"].map(|part| format!("attention.{part}"));
    for linear in attention.iter().map(String::as_str).chain(["intermediate.dense", "output.dense"]) {
        fill(format!("encoder.layer.0.{linear}.weight"), vec![WIDTH, WIDTH], 0.0);
        fill(format!("encoder.layer.0.{linear}.bias"), vec![WIDTH], 0.0);
    }
    let (mut header, mut data) = (json!({}), Vec::new());
    for (name, shape, values) in tensors {
        header[name] =
            json!({"dtype": "F32", "shape": shape, "data_offsets": [data.len(), data.len() + 4 * values.len()]});
        data.extend(values.into_iter().flat_map(f32::to_le_bytes));
    }
    let (header, folder) = (header.to_string(), home.user().join("toy-bert"));
    home.write(folder.join("model.safetensors"), [&header.len().to_le_bytes(), header.as_bytes(), &data].concat());

    let config = json!({
        "model_type": "bert", "hidden_act": "gelu", "hidden_size": WIDTH, "intermediate_size": WIDTH,
        "num_attention_heads": 2, "num_hidden_layers": 1, "layer_norm_eps": 1e-12, "max_position_embeddings": WIDTH,
    });
    home.write(folder.join("config.json"), config.to_string());
    let vocabulary: Value = words.into_iter().zip(0..).collect();
    let tokenizer = json!({
        "version": "1.0", "added_tokens": [], "normalizer": {"type": "Lowercase"}, "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    });
    home.write(folder.join("tokenizer.json"), tokenizer.to_string());
    folder
}
