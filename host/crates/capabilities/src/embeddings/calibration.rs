//! Measures a model once, when it is chosen. Cosines mean different things to different models: unrelated texts
//! score about 0.0 with MiniLM and 0.7 with E5.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Embedder, Priority, Purpose, Selection};

/// A model that tells answers from other texts by less than this knows little English, and gets the cosines below.
const MIN_GAP: f32 = 0.07;
const USUAL_COSINES: (f32, f32) = (0.1, 0.6);

/// Model-written questions on different subjects, each with an answer in other words.
const PAIRS: [(&str, &str); 10] = [
    ("when does the heating get checked", "The boiler is serviced every March by an engineer from the gas company."),
    ("how long do I bake the bread", "Put the loaf in a hot oven for forty minutes, until the crust is dark."),
    ("can I get my money back", "Refunds are paid within ten days once the returned goods reach our warehouse."),
    ("I forgot how to log in", "To reset a password, choose the link under the sign-in form and check your e-mail."),
    ("how much holiday do we get", "Employees are entitled to twenty-five days of paid annual leave."),
    ("why are the tomato leaves yellow", "Plants that are watered too often lose their colour as the roots rot."),
    ("what time is the flight", "The plane to Lisbon departs at 7:40 from the second terminal."),
    (
        "is this medicine safe for children",
        "Do not give these tablets to anyone under twelve without a doctor's advice.",
    ),
    ("the program crashes on start", "A missing library makes the application exit with an error at launch."),
    ("who won the match", "The home team took the final by two goals to one after extra time."),
];

/// The first questions of [`PAIRS`] again, in other scripts.
const TRANSLATIONS: [&str; 3] = ["暖气锅炉什么时候检修", "сколько времени печь хлеб", "返金してもらえますか"];

/// `wit/embeddings` explains the fields.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Calibration {
    /// None until it is measured.
    pub dimensions: Option<usize>,
    pub unrelated: f32,
    pub related: f32,
    pub centre: Vec<f32>,
    pub multilingual: bool,
}

pub async fn calibrate(embedder: &Embedder, selection: &Selection) -> Result<Calibration> {
    let questions: Vec<_> = PAIRS.iter().map(|pair| pair.0).chain(TRANSLATIONS).map(String::from).collect();
    let answers = PAIRS.map(|pair| pair.1.to_owned());
    // Passages come first, since their timeout leaves a server time to load its model.
    let answers = embedder.embed(selection, &answers, Purpose::Passage, Priority::Foreground).await?;
    let questions = embedder.embed(selection, &questions, Purpose::Query, Priority::Foreground).await?;
    let (english, translated) = questions.split_at(PAIRS.len());

    let (related, unrelated) = mean_cosines(english, &answers);
    let (related_abroad, unrelated_abroad) = mean_cosines(translated, &answers);
    let dimensions = answers[0].len();
    if related - unrelated < MIN_GAP {
        let (unrelated, related) = USUAL_COSINES;
        let centre = vec![0.0; dimensions];
        return Ok(Calibration { dimensions: Some(dimensions), unrelated, related, centre, multilingual: true });
    }
    let mean = |axis| answers.iter().map(|answer: &Vec<f32>| answer[axis]).sum::<f32>() / answers.len() as f32;
    Ok(Calibration {
        dimensions: Some(dimensions),
        unrelated,
        related,
        centre: (0..dimensions).map(mean).collect(),
        multilingual: related_abroad - unrelated_abroad > (related - unrelated) / 2.0,
    })
}

/// The mean cosine of each question with its own answer, and with the other answers.
fn mean_cosines(questions: &[Vec<f32>], answers: &[Vec<f32>]) -> (f32, f32) {
    let cosine = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let own: f32 = questions.iter().zip(answers).map(|(question, answer)| cosine(question, answer)).sum();
    let all: f32 = questions.iter().flat_map(|question| answers.iter().map(|answer| cosine(question, answer))).sum();
    (own / questions.len() as f32, (all - own) / (questions.len() * (answers.len() - 1)) as f32)
}
