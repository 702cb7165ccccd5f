//! OpenAI's Responses API, used so that nothing is stored with OpenAI.

use serde_json::{Value, json};

use super::{Call, Conversation, Dialect, Ending, Offer, Outcome, Said, Tokens, from_user};

/// From this version on, Chat Completions refuses tools unless reasoning is off.
const FIRST_TO_NEED_IT: (u32, u32) = (5, 6);

pub struct Responses;

/// A guess from the name. If it is wrong, the first request's refusal says so.
pub fn is_needed_by(model: &str) -> bool {
    let version = model.strip_prefix("gpt-").and_then(|rest| {
        let version = rest.split('-').next()?;
        let (major, minor) = version.split_once('.').unwrap_or((version, "0"));
        // Azure spells 3.5 as 35.
        Some((major.parse().ok().filter(|major| *major != 35)?, minor.parse().ok()?))
    });
    version.is_some_and(|version| version >= FIRST_TO_NEED_IT || model.contains("-codex") || model.contains("-pro"))
}

/// Other models refuse to be asked for their reasoning.
fn reasons(model: &str) -> bool {
    !(model.starts_with("gpt-3") || model.starts_with("gpt-4") || model.contains("-chat"))
}

impl Dialect for Responses {
    fn path(&self) -> &'static str {
        "responses"
    }

    fn request(&self, conversation: &Conversation, must_answer: bool) -> Value {
        let Conversation { model, system, offers, temperature, history, .. } = conversation;
        let mut request = json!({"model": model, "instructions": system, "input": history, "store": false});
        if reasons(model) {
            // With nothing stored, reasoning can only be replayed in full.
            request["include"] = json!(["reasoning.encrypted_content"]);
        }
        if !offers.is_empty() {
            // Strict is the default here, and it would make every optional argument required.
            let tool = |Offer { name, description, schema }: &Offer| json!({"type": "function", "name": name, "description": description, "parameters": schema, "strict": false});
            request["tools"] = offers.iter().map(tool).collect();
            request["tool_choice"] = (if must_answer { "none" } else { "auto" }).into();
        }
        if let Some(temperature) = temperature {
            request["temperature"] = (*temperature).into();
        }
        request
    }

    fn read(&self, body: &Value) -> Option<(Said, Vec<Value>)> {
        let items = body["output"].as_array()?;
        let of_type = |kind| items.iter().filter(move |item| item["type"] == kind);
        let parts = || of_type("message").filter_map(|item| item["content"].as_array()).flatten();
        let texts: Vec<_> = parts().filter_map(|part| part["text"].as_str().or(part["refusal"].as_str())).collect();
        let call = |item: &Value| Call::new(&item["call_id"], &item["name"], &item["arguments"]);
        let said = Said {
            text: texts.join("\n\n"),
            calls: of_type("function_call").map(call).collect(),
            ending: match body["incomplete_details"]["reason"].as_str() {
                Some("content_filter") => Ending::Refused,
                _ if parts().any(|part| part["type"] == "refusal") => Ending::Refused,
                Some(_) => Ending::CutOff,
                None => Ending::Complete,
            },
            tokens: Tokens::read(&body["usage"], &["input_tokens"], "output_tokens"),
        };
        Some((said, items.clone()))
    }

    fn report(&self, results: &[(&Call, &Outcome)], remark: Option<&str>) -> Vec<Value> {
        let result = |(call, outcome): &(&Call, &Outcome)| {
            let mut parts = vec![self.text_part(&outcome.as_text())];
            parts.extend(outcome.images().map(|url| json!({"type": self.image_type(), "image_url": url})));
            let output = if parts.len() > 1 { Value::from(parts) } else { outcome.as_text().into() };
            json!({"type": "function_call_output", "call_id": call.id, "output": output})
        };
        results.iter().map(result).chain(remark.map(from_user)).collect()
    }

    fn text_part(&self, text: &str) -> Value {
        json!({"type": "input_text", "text": text})
    }

    fn image_type(&self) -> &'static str {
        "input_image"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_newer_models_start_on_this_api() {
        for model in ["gpt-5.6", "gpt-5.10-mini", "gpt-6-astra", "gpt-6.1-sol", "gpt-5-codex", "gpt-5-pro"] {
            assert!(is_needed_by(model), "{model}");
        }
        for model in ["gpt-5.4-mini", "gpt-4o", "gpt-35-turbo", "gpt-oss:20b", "llama3.2", "gemini-2.5-pro"] {
            assert!(!is_needed_by(model), "{model}");
        }
    }
}
