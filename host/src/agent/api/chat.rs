//! OpenAI's Chat Completions API, which Ollama and llama.cpp also speak.

use serde_json::{Value, json};

use super::{Call, Conversation, Dialect, Ending, Offer, Outcome, Said, Tokens, from_user};

pub struct Chat;

impl Dialect for Chat {
    fn path(&self) -> &'static str {
        "chat/completions"
    }

    /// No token limit is sent: its name differs from model to model.
    fn request(&self, conversation: &Conversation, must_answer: bool) -> Value {
        let Conversation { model, system, offers, temperature, history, .. } = conversation;
        let messages = [json!({"role": "system", "content": system})].into_iter().chain(history.iter().cloned());
        let mut request = json!({"model": model, "messages": messages.collect::<Value>()});
        // Ollama ignores `tool_choice`, so the way to forbid calls is to offer no tools.
        if !offers.is_empty() && !must_answer {
            let tool = |Offer { name, description, schema }: &Offer| json!({"type": "function", "function": {"name": name, "description": description, "parameters": schema}});
            request["tools"] = offers.iter().map(tool).collect();
        }
        if let Some(temperature) = temperature {
            request["temperature"] = (*temperature).into();
        }
        request
    }

    fn read(&self, body: &Value) -> Option<(Said, Vec<Value>)> {
        let choice = &body["choices"][0];
        // Fields unknown here are kept, since some servers want their reasoning back.
        let mut message = choice["message"].as_object()?.clone();
        message.retain(|key, value| !value.is_null() || key == "content");
        let mut message = Value::Object(message);
        let asked = message.get_mut("tool_calls").and_then(Value::as_array_mut).into_iter().flatten();
        let calls = asked.map(read_call).collect::<Option<_>>()?;

        let parts = message["content"].as_array().into_iter().flatten().filter_map(|part| part["text"].as_str());
        let refusal = message["refusal"].as_str().filter(|refusal| !refusal.is_empty());
        let said = Said {
            text: refusal.or(message["content"].as_str()).map_or_else(|| parts.collect(), str::to_owned),
            calls,
            ending: match (choice["finish_reason"].as_str(), refusal) {
                (Some("content_filter"), _) | (_, Some(_)) => Ending::Refused,
                (Some("length"), _) => Ending::CutOff,
                _ => Ending::Complete,
            },
            tokens: Tokens::read(&body["usage"], &["prompt_tokens"], "completion_tokens"),
        };
        Some((said, vec![message]))
    }

    fn report(&self, results: &[(&Call, &Outcome)], remark: Option<&str>) -> Vec<Value> {
        let result = |(call, outcome): &(&Call, &Outcome)| json!({"role": "tool", "tool_call_id": call.id, "content": outcome.as_text()});
        // A tool's message holds only text here, so its images follow as the user's.
        let images = results.iter().flat_map(|(call, outcome)| outcome.images().map(move |url| (call, url))).map(
            |(call, url)| {
                let label = self.text_part(&format!("This image is from the call {} to {}.", call.id, call.name));
                json!({"role": "user", "content": [label, {"type": self.image_type(), "image_url": {"url": url}}]})
            },
        );
        results.iter().map(result).chain(images).chain(remark.map(from_user)).collect()
    }

    fn image_type(&self) -> &'static str {
        "image_url"
    }
}

/// Also mends the call for the history. Local servers leave ids out, and refuse their own malformed arguments.
fn read_call(asked: &mut Value) -> Option<Call> {
    asked["function"].as_object()?;
    if asked["id"].as_str().is_none_or(str::is_empty) {
        asked["id"] = format!("call_{}", uuid::Uuid::new_v4().simple()).into();
    }
    let call = Call::new(&asked["id"], &asked["function"]["name"], &asked["function"]["arguments"]);
    asked["type"] = "function".into();
    asked["function"]["arguments"] = Value::Object(call.arguments.clone().unwrap_or_default()).to_string().into();
    Some(call)
}
