//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Call, Conversation, Dialect, Ending, Offer, Outcome, Said, Tokens, unseen};

/// Thinking counts towards this too. Much more would need streaming.
const MAX_TOKENS: u32 = 16_000;

pub struct Messages;

impl Dialect for Messages {
    fn path(&self) -> &'static str {
        "v1/messages"
    }

    fn request(&self, Conversation { model, system, offers, history, .. }: &Conversation, must_answer: bool) -> Value {
        let mut request = json!({"model": model, "max_tokens": MAX_TOKENS, "system": system, "messages": history});
        // Caches up to the last message, so that each turn pays in full only for what it adds.
        if let Some(last) = request["messages"].as_array_mut().and_then(|messages| messages.last_mut()) {
            if let Some(question) = last["content"].as_str() {
                last["content"] = json!([text(question)]);
            }
            mark_for_cache(&mut last["content"]);
        }
        if !offers.is_empty() {
            let tool = |Offer { name, description, schema }: &Offer| json!({"name": name, "description": description, "input_schema": schema});
            // The tools stay on the last turn, because the signatures of earlier thinking cover them.
            request["tools"] = offers.iter().map(tool).collect();
            // The next question starts with the same tools.
            mark_for_cache(&mut request["tools"]);
            if must_answer {
                request["tool_choice"] = json!({"type": "none"});
            }
        }
        request
    }

    fn read(&self, body: &Value) -> Option<(Said, Vec<Value>)> {
        let blocks = body["content"].as_array()?;
        let of_type = |kind| blocks.iter().filter(move |block| block["type"] == kind);
        let input = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        let said = Said {
            text: of_type("text").filter_map(|block| block["text"].as_str()).collect(),
            calls: of_type("tool_use").map(|block| Call::new(&block["id"], &block["name"], &block["input"])).collect(),
            ending: match body["stop_reason"].as_str() {
                Some("max_tokens" | "model_context_window_exceeded") => Ending::CutOff,
                Some("refusal") => Ending::Refused,
                _ => Ending::Complete,
            },
            tokens: Tokens::read(&body["usage"], &input, "output_tokens"),
        };
        Some((said, vec![json!({"role": "assistant", "content": blocks})]))
    }

    fn image_type(&self) -> &'static str {
        "image"
    }

    /// One message, with the results ahead of any text.
    fn report(&self, results: &[(&Call, &Outcome)], remark: Option<&str>) -> Vec<Value> {
        let results = results.iter().map(|(call, outcome)| {
            json!({"type": "tool_result", "tool_use_id": call.id, "content": content(outcome), "is_error": outcome.is_error})
        });
        vec![json!({"role": "user", "content": results.chain(remark.map(text)).collect::<Value>()})]
    }
}

fn mark_for_cache(blocks: &mut Value) {
    if let Some(last) = blocks.as_array_mut().and_then(|blocks| blocks.last_mut()) {
        last["cache_control"] = json!({"type": "ephemeral"});
    }
}

fn content(outcome: &Outcome) -> Value {
    if outcome.media.is_empty() {
        return outcome.text.as_str().into();
    }
    let media = outcome.media.iter().map(|media @ (mime_type, base64)| {
        if outcome.shows(media) {
            json!({"type": "image", "source": {"type": "base64", "media_type": mime_type, "data": base64}})
        } else {
            text(&unseen(mime_type))
        }
    });
    [text(&outcome.text)].into_iter().chain(media).collect()
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}
