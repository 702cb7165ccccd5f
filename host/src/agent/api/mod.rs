//! One conversation with a model, in whichever of three APIs it speaks.

mod anthropic;
mod chat;
mod endpoint;
mod responses;

use std::ops::Add;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::{Value, json};
use toolcrib_model::{Object, text};

use self::endpoint::{ApiError, Endpoint};
use super::{Operator, Provider, Settings, Step};

const LAST_CALL: &str = "No more tool calls are possible. Answer now with what you have, and say what is missing.";

/// The APIs refuse the whole request for an image of another type, or a larger one.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const LARGEST_IMAGE: usize = 5_000_000;

/// English averages about four, and JSON's punctuation, which is not counted, adds tokens.
const MOST_CHARACTERS_IN_A_TOKEN: usize = 5;

/// A tool, as it is offered to a model.
pub struct Offer {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

pub struct Call {
    id: String,
    pub name: String,
    /// Or what to tell the model about them.
    pub arguments: Result<Object, String>,
}

/// What came of a call.
pub struct Outcome {
    pub text: String,
    /// MIME types and base64.
    pub media: Vec<(String, String)>,
    pub is_error: bool,
}

/// One turn of the model's.
pub struct Said {
    pub text: String,
    pub calls: Vec<Call>,
    pub ending: Ending,
    pub tokens: Tokens,
}

#[derive(PartialEq)]
pub enum Ending {
    Complete,
    CutOff,
    Refused,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Tokens {
    pub input_tokens: u64,
    pub output_tokens: u64,
}

/// What every request holds, in no API's spelling.
struct Conversation {
    model: String,
    system: String,
    offers: Vec<Offer>,
    temperature: Option<f64>,
    /// Only ever added to: a provider may have signed what came before.
    history: Vec<Value>,
    /// Until the model refuses one. They are then replaced in the history.
    takes_images: bool,
}

/// How one API spells a conversation.
trait Dialect {
    /// What follows the base URL.
    fn path(&self) -> &'static str;

    fn request(&self, conversation: &Conversation, must_answer: bool) -> Value;

    /// The turn, and what it adds to the history. `None` if the body is not this API's.
    fn read(&self, body: &Value) -> Option<(Said, Vec<Value>)>;

    /// What the outcomes add to the history, followed by a `remark` of the user's.
    fn report(&self, results: &[(&Call, &Outcome)], remark: Option<&str>) -> Vec<Value>;

    /// A part of a message that holds text, and the `type` of one that holds an image.
    fn text_part(&self, text: &str) -> Value {
        json!({"type": "text", "text": text})
    }
    fn image_type(&self) -> &'static str;
}

pub struct Model<'a> {
    dialect: &'static dyn Dialect,
    /// OpenAI's other API, while it is still possible to change to it.
    fallback: Option<&'static dyn Dialect>,
    conversation: Conversation,
    endpoint: Endpoint<'a>,
    operator: &'a dyn Operator,
    /// Whether to look out for a request that the server has cut. Hosted APIs refuse one instead.
    may_be_cut: bool,
}

impl<'a> Model<'a> {
    pub fn new(
        settings: &'a Settings,
        system: String,
        offers: Vec<Offer>,
        question: &str,
        operator: &'a dyn Operator,
    ) -> Result<Self> {
        let (dialect, fallback): (&dyn Dialect, Option<&dyn Dialect>) = match settings.provider {
            Provider::Anthropic => (&anthropic::Messages, None),
            Provider::OpenaiResponses => (&responses::Responses, None),
            Provider::Openai if responses::is_needed_by(&settings.model) => (&responses::Responses, Some(&chat::Chat)),
            Provider::Openai => (&chat::Chat, Some(&responses::Responses)),
        };
        let (model, history) = (settings.model.clone(), vec![from_user(question)]);
        let conversation =
            Conversation { model, system, offers, temperature: settings.temperature, history, takes_images: true };
        Ok(Self {
            dialect,
            fallback,
            conversation,
            endpoint: Endpoint::new(settings, operator)?,
            operator,
            may_be_cut: settings.is_self_hosted(),
        })
    }

    pub async fn next(&mut self, must_answer: bool) -> Result<Said> {
        let (request, body) = loop {
            let request = self.dialect.request(&self.conversation, must_answer);
            match self.endpoint.post(self.dialect.path(), &request).await {
                Ok(body) => break (request, body),
                Err(refusal) if self.adapt_to(&refusal) => {}
                Err(refusal) => return Err(self.endpoint.explain(&refusal)),
            }
        };
        self.fallback = None;
        let (mut said, history) = self.dialect.read(&body).with_context(|| {
            format!("the answer is not one that the API gives: {}", text::shorten(&body.to_string(), 300))
        })?;
        self.conversation.history.extend(history);
        self.warn_if_cut(&request, said.tokens.input_tokens);
        // What is left of the arguments may still parse, as half of a file would.
        if let (Ending::CutOff, Some(call)) = (&said.ending, said.calls.last_mut()) {
            call.arguments =
                Err("The call was cut off by your token limit, and was not run. Send less at once.".into());
        }
        Ok(said)
    }

    pub fn report(&mut self, calls: &[Call], outcomes: &[Outcome], next_is_last: bool) {
        let results: Vec<_> = calls.iter().zip(outcomes).collect();
        self.conversation.history.extend(self.dialect.report(&results, next_is_last.then_some(LAST_CALL)));
        if !self.conversation.takes_images {
            self.hide_images();
        }
    }

    /// Ollama drops what does not fit its context, and the only sign is the count of the tokens that it read.
    fn warn_if_cut(&mut self, request: &Value, read: u64) {
        let least = text_length(request) / MOST_CHARACTERS_IN_A_TOKEN;
        if self.may_be_cut && (1..least as u64).contains(&read) {
            self.may_be_cut = false;
            self.operator.follow(Step::Warning(&format!(
                "the model read only {read} tokens of a request that has at least {least}, so its context is too small \
                 and it has not seen everything; for Ollama, set OLLAMA_CONTEXT_LENGTH=32768"
            )));
        }
    }

    /// Puts a note in the place of each image in the history, and says whether there was one.
    fn hide_images(&mut self) -> bool {
        let messages = self.conversation.history.iter_mut().filter_map(Value::as_object_mut);
        let parts = messages.flat_map(|message| message.values_mut()).filter_map(Value::as_array_mut).flatten();
        let images = parts.filter(|part| part["type"] == self.dialect.image_type());
        images.map(|image| *image = self.dialect.text_part(&unseen("image"))).count() > 0
    }

    /// Changes what a refusal shows that this model does not take. Each change is made once at most.
    fn adapt_to(&mut self, refusal: &ApiError) -> bool {
        if refusal.status == Some(400)
            && refusal.message.contains("temperature")
            && self.conversation.temperature.take().is_some()
        {
            self.operator.follow(Step::Warning("this model refuses OPENAI_TEMPERATURE, so it is left out"));
            return true;
        }
        // Servers word this refusal in many ways, and llama.cpp gives it as 500.
        let names_images =
            ["image", "vision", "multimodal"].iter().any(|word| refusal.message.to_lowercase().contains(word));
        if refusal.status.is_some() && names_images && self.hide_images() {
            self.conversation.takes_images = false;
            self.operator.follow(Step::Warning("this model takes no images, so it is only told of them"));
            return true;
        }
        let wrong_api = if self.dialect.path() == responses::Responses.path() {
            matches!(refusal.status, Some(404 | 405)) && !refusal.message.contains("model")
        } else {
            matches!(refusal.status, Some(400 | 404)) && refusal.message.contains("v1/responses")
        };
        self.fallback.take_if(|_| wrong_api).map(|other| self.dialect = other).is_some()
    }
}

/// All three APIs spell this alike.
fn from_user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

impl Call {
    /// `arguments` is an object, or JSON text that should be one.
    fn new(id: &Value, name: &Value, arguments: &Value) -> Self {
        let parsed = match arguments {
            Value::String(json) if json.trim().is_empty() => Ok(Value::Null),
            Value::String(json) => serde_json::from_str(json).map_err(|error| {
                format!(
                    "The arguments are not valid JSON ({error}). Send the call again.\nYou sent: {}",
                    text::shorten(json, 500)
                )
            }),
            other => Ok(other.clone()),
        };
        let arguments = parsed.and_then(|parsed| match parsed {
            Value::Object(arguments) => Ok(arguments),
            Value::Null => Ok(Object::new()),
            _ => Err("The arguments must be a JSON object. Send the call again.".to_owned()),
        });
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        Self { id: text(id), name: text(name), arguments }
    }
}

impl Outcome {
    pub fn error(text: String) -> Self {
        Self { text, media: Vec::new(), is_error: true }
    }

    /// The images that every API takes, as data URLs.
    fn images(&self) -> impl Iterator<Item = String> {
        let shown = self.media.iter().filter(|media| self.shows(media));
        shown.map(|(mime_type, base64)| format!("data:{mime_type};base64,{base64}"))
    }

    fn shows(&self, (mime_type, base64): &(String, String)) -> bool {
        IMAGE_TYPES.contains(&mime_type.as_str()) && base64.len() <= LARGEST_IMAGE && !self.is_error
    }

    /// All but the images, for the APIs that have no error flag.
    fn as_text(&self) -> String {
        let notes = self
            .media
            .iter()
            .filter(|media| !self.shows(media))
            .map(|(mime_type, _)| format!("\n{}", unseen(mime_type)));
        format!("{}{}{}", if self.is_error { "Error: " } else { "" }, self.text, notes.collect::<String>())
    }
}

/// The characters of a request that a model reads as text.
fn text_length(value: &Value) -> usize {
    match value {
        Value::String(text) if !text.starts_with("data:") => {
            text.split_whitespace().map(|word| word.chars().count() + 1).sum()
        }
        Value::Array(items) => items.iter().map(text_length).sum(),
        Value::Object(fields) if !fields.contains_key("media_type") => {
            fields.iter().map(|(key, field)| key.len() + text_length(field)).sum()
        }
        _ => 0,
    }
}

fn unseen(mime_type: &str) -> String {
    format!("[The tool also returned {mime_type} content, which cannot be shown to you.]")
}

impl Tokens {
    fn read(usage: &Value, input: &[&str], output: &str) -> Self {
        let count = |key: &&str| usage[key].as_u64().unwrap_or(0);
        Self { input_tokens: input.iter().map(count).fold(0, u64::saturating_add), output_tokens: count(&output) }
    }
}

impl Add for Tokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
        }
    }
}
