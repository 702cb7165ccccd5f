//! What the model APIs refuse, as their documents and their users' bug reports describe it.

use axum::http::HeaderMap;
use serde_json::{Value, json};

use super::api::{Api, KEY};

/// An earlier request that succeeded.
pub struct Exchange {
    pub request: Value,
    pub response: Value,
}

type Verdict = Result<(), (u16, String)>;

macro_rules! require {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err((400, format!($($message)+)));
        }
    };
}

pub fn check(api: Api, headers: &HeaderMap, request: &Value, earlier: &[Exchange]) -> Verdict {
    let header = |name| headers.get(name).map(|value| value.to_str().unwrap());
    let bearer = header("authorization").and_then(|value| value.strip_prefix("Bearer "));
    let key = match api {
        Api::Anthropic => header("x-api-key").xor(bearer),
        Api::Chat | Api::Responses => bearer,
        Api::Local => Some(KEY),
    };
    if key != Some(KEY) {
        return Err((401, format!("Incorrect API key provided: {}", key.unwrap_or_default())));
    }
    require!(header("content-type") == Some("application/json"), "the body must be JSON");
    require!(request["model"].is_string(), "model: field required");
    require!(request.get("tools").is_none_or(|tools| tools[0].is_object()), "tools: empty array");
    require!(request.get("tool_choice").is_none() || request.get("tools").is_some(), "tool_choice needs tools");
    match api {
        Api::Anthropic => {
            require!(header("anthropic-version") == Some("2023-06-01"), "anthropic-version: header is required");
            anthropic(request, earlier)
        }
        Api::Chat | Api::Local => chat(api, request),
        Api::Responses => responses(request, earlier),
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn only(object: &Value, allowed: &str) -> Verdict {
    for key in object.as_object().unwrap().keys() {
        require!(allowed.split(' ').any(|known| known == key), "{key}: extra inputs are not permitted");
    }
    Ok(())
}

fn tools<'a>(tools: impl Iterator<Item = (&'a Value, &'a Value)>) -> Verdict {
    let mut names = Vec::new();
    for (name, schema) in tools {
        let name = name.as_str().unwrap_or_default();
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        require!(is_plain && (1..=64).contains(&name.len()) && !names.contains(&name), "invalid tool name {name:?}");
        require!(
            schema["type"] == "object" && schema["properties"].is_object(),
            "{name}: the schema must be an object"
        );
        let combines = ["oneOf", "anyOf", "allOf"].iter().any(|key| schema.get(key).is_some());
        require!(!combines, "{name}: oneOf, allOf and anyOf are not supported at the top level");
        names.push(name);
    }
    Ok(())
}

/// The messages as a signature covers them: a string is one text block, and cache marks may move.
fn as_signed(request: &Value) -> Vec<Value> {
    let mut messages = items(&request["messages"]).to_vec();
    for content in messages.iter_mut().map(|message| &mut message["content"]) {
        if content.is_string() {
            *content = json!([{"type": "text", "text": content}]);
        }
        content
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|block| _ = block.as_object_mut().unwrap().remove("cache_control"));
    }
    messages
}

fn anthropic(request: &Value, earlier: &[Exchange]) -> Verdict {
    only(request, "model max_tokens system messages tools tool_choice")?;
    require!(request["max_tokens"].is_u64(), "max_tokens: field required");
    let choice = request["tool_choice"]["type"].as_str();
    require!(
        request.get("tool_choice").is_none() || matches!(choice, Some("auto" | "none")),
        "unsupported tool_choice"
    );
    tools(items(&request["tools"]).iter().map(|tool| (&tool["name"], &tool["input_schema"])))?;

    require!(request.to_string().matches("\"cache_control\"").count() <= 4, "a maximum of 4 blocks with cache_control");

    let messages = &as_signed(request);
    require!(messages.len() % 2 == 1, "the conversation must end with a user message");
    for (at, message) in messages.iter().enumerate() {
        require!(message["role"] == ["user", "assistant"][at % 2], "messages.{at}: roles must alternate");
        let uses = items(&message["content"]).iter().filter(|block| block["type"] == "tool_use");
        for (index, asked) in uses.enumerate() {
            let result = &messages[at + 1]["content"][index];
            require!(
                result["tool_use_id"] == asked["id"],
                "tool_use ids were found without tool_result blocks right after"
            );
            only(result, "type tool_use_id content is_error")?;
            require!(
                items(&result["content"]).iter().all(|block| block["text"] != ""),
                "text blocks must be non-empty"
            );
        }
    }
    if let Some(Exchange { request: before, response }) = earlier.last() {
        let replayed = [as_signed(before), vec![json!({"role": "assistant", "content": response["content"]})]].concat();
        let is_same = before["system"] == request["system"] && before["tools"] == request["tools"];
        require!(is_same && messages.starts_with(&replayed), "the thinking block is bound to a different conversation");
    }
    Ok(())
}

fn chat(api: Api, request: &Value) -> Verdict {
    only(request, "model messages tools tool_choice temperature max_completion_tokens reasoning_effort")?;
    let model = request["model"].as_str().unwrap();
    let needs_responses = api == Api::Chat && (model.starts_with("gpt-6") || model == "future");
    require!(
        !needs_responses || request.get("tools").is_none(),
        "Function tools with reasoning_effort are not supported for {model} in /v1/chat/completions. Use /v1/responses."
    );
    temperature(request)?;
    require!(items(&request["tools"]).iter().all(|tool| tool["type"] == "function"), "tools: type is required");
    tools(items(&request["tools"]).iter().map(|tool| (&tool["function"]["name"], &tool["function"]["parameters"])))?;

    let mut open = Vec::new();
    for message in items(&request["messages"]) {
        if message["role"] == "tool" {
            only(message, "role tool_call_id content")?;
            require!(message["content"].is_string(), "a tool message holds text");
            require!(open.contains(&&message["tool_call_id"]), "a tool message must answer a preceding tool call");
            open.retain(|id| **id != message["tool_call_id"]);
            continue;
        }
        require!(open.is_empty(), "tool calls must be followed by tool messages");
        let has_image = items(&message["content"]).iter().any(|part| part["type"] == "image_url");
        require!(!has_image || model != "blind", "image_url is only supported by certain models.");
        for call in items(&message["tool_calls"]) {
            let arguments = call["function"]["arguments"].as_str();
            require!(call["id"].is_string() && call["type"] == "function" && arguments.is_some(), "invalid tool call");
            require!(api == Api::Chat || arguments.unwrap().parse::<Value>().is_ok(), "invalid tool call arguments");
            open.push(&call["id"]);
        }
    }
    require!(open.is_empty(), "tool calls must be followed by tool messages");
    Ok(())
}

fn responses(request: &Value, earlier: &[Exchange]) -> Verdict {
    only(request, "model instructions input tools tool_choice temperature store include max_output_tokens")?;
    temperature(request)?;
    tools(items(&request["tools"]).iter().map(|tool| (&tool["name"], &tool["parameters"])))?;
    require!(
        items(&request["tools"]).iter().all(|tool| tool["strict"] == false),
        "strict: every property must be required"
    );

    let input = items(&request["input"]);
    let ids = |kind| input.iter().filter(|item| item["type"] == kind).map(|item| &item["call_id"]).collect::<Vec<_>>();
    require!(ids("function_call") == ids("function_call_output"), "no tool output found for a function call");
    if let Some(Exchange { request: before, response }) = earlier.last() {
        let replayed = [items(&before["input"]), items(&response["output"])].concat();
        require!(input.starts_with(&replayed), "a function_call was provided without its required reasoning item");
        let is_self_contained = before["include"] == json!(["reasoning.encrypted_content"]);
        require!(before["store"] != false || is_self_contained, "item rs_1 not found: items are not persisted");
    }
    Ok(())
}

fn temperature(request: &Value) -> Verdict {
    let reasons = request["model"].as_str().unwrap().starts_with("gpt-6");
    require!(!reasons || request.get("temperature").is_none(), "Unsupported value: 'temperature' with this model.");
    Ok(())
}
