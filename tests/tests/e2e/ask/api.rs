//! The three model APIs, played from a script. A request that breaks a rule gets the 400 that it would really get.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use serde_json::{Value, json};
use toolcrib_tests::{Home, Mock};

use super::rules::{self, Exchange};

pub const KEY: &str = "sk-test-0123456789";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    Anthropic,
    Chat,
    Responses,
    /// Chat Completions with no key, as Ollama serves it.
    Local,
}

#[derive(Clone)]
pub enum Turn {
    Say(&'static str),
    /// Names, and arguments as JSON text.
    Call(Vec<(&'static str, String)>),
    /// A call that the token limit interrupts.
    CutOff(&'static str, String),
    /// A status, a `Retry-After`, and a body.
    Raw(u16, Option<&'static str>, Value),
}

pub fn call(name: &'static str, arguments: Value) -> Turn {
    Turn::Call(vec![(name, arguments.to_string())])
}

#[derive(Default)]
struct State {
    script: VecDeque<Turn>,
    requests: Vec<Value>,
    exchanges: Vec<Exchange>,
}

pub struct Model {
    pub mock: Mock,
    api: Api,
    state: Arc<Mutex<State>>,
}

impl Api {
    pub const HOSTED: [Self; 3] = [Self::Anthropic, Self::Chat, Self::Responses];
}

impl Model {
    pub async fn start(api: Api, script: impl IntoIterator<Item = Turn>) -> Self {
        let state = Arc::new(Mutex::new(State { script: script.into_iter().collect(), ..State::default() }));
        let shared = Arc::clone(&state);
        let handler = post(async move |uri: Uri, headers: HeaderMap, body: String| {
            let spoken = match (uri.path(), api) {
                ("/v1/messages", _) => Api::Anthropic,
                ("/v1/responses", _) => Api::Responses,
                (_, Api::Local) => Api::Local,
                _ => Api::Chat,
            };
            shared.lock().unwrap().respond(spoken, &headers, serde_json::from_str(&body).unwrap())
        });
        let paths: &[_] = match api {
            Api::Anthropic => &["/v1/messages"],
            Api::Local => &["/v1/chat/completions"],
            Api::Chat | Api::Responses => &["/v1/chat/completions", "/v1/responses"],
        };
        let routes = paths.iter().fold(Router::new(), |routes, path| routes.route(path, handler.clone()));
        Self { mock: Mock::start(routes).await, api, state }
    }

    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let openai = [("OPENAI_BASE_URL", format!("{}/v1", self.mock.url)), ("OPENAI_API_KEY", KEY.into())];
        match self.api {
            Api::Anthropic => vec![("ANTHROPIC_BASE_URL", self.mock.url.clone()), ("ANTHROPIC_API_KEY", KEY.into())],
            Api::Chat => openai.into(),
            Api::Responses => [&openai[..], &[("OPENAI_MODEL", "gpt-6-astra".into())]].concat(),
            Api::Local => openai[..1].into(),
        }
    }

    /// `toolcrib ask`, with this model's settings in its environment.
    pub fn ask(&self, home: &Home, flags: &[&str]) -> std::process::Command {
        let mut command = home.command(&[&["ask", "What is it?"], flags].concat());
        command.envs(self.variables());
        command
    }

    pub fn requests(&self) -> Vec<Value> {
        self.state.lock().unwrap().requests.clone()
    }

    /// The tool results in the last request, each as JSON text.
    pub fn results(&self) -> Vec<String> {
        let request = self.requests().pop().unwrap();
        let history = request["messages"].as_array().or(request["input"].as_array()).unwrap();
        let items = history.iter().flat_map(|item| item["content"].as_array().cloned().unwrap_or(vec![item.clone()]));
        let is_result = |item: &Value| {
            item["role"] == "tool" || item["type"] == "tool_result" || item["type"] == "function_call_output"
        };
        items.filter(is_result).map(|item| item.to_string()).collect()
    }
}

impl State {
    fn respond(&mut self, api: Api, headers: &HeaderMap, request: Value) -> Response {
        self.requests.push(request.clone());
        let reply = |status, body: Value| (StatusCode::from_u16(status).unwrap(), body.to_string()).into_response();
        if let Err((status, message)) = rules::check(api, headers, &request, &self.exchanges) {
            return reply(
                status,
                json!({"type": "error", "error": {"type": "invalid_request_error", "message": message}}),
            );
        }
        let (text, calls, cut_off) = match self.script.pop_front().expect("the script has another turn") {
            Turn::Say(text) => (Some(text), Vec::new(), false),
            Turn::Call(calls) => (None, calls, false),
            Turn::CutOff(name, arguments) => (None, vec![(name, arguments)], true),
            Turn::Raw(status, wait, body) => {
                let mut response = reply(status, body);
                response
                    .headers_mut()
                    .extend(wait.map(|wait| (axum::http::header::RETRY_AFTER, wait.parse().unwrap())));
                return response;
            }
        };
        let turn = self.exchanges.len();
        let calls =
            calls.iter().enumerate().map(|(at, (name, arguments))| (format!("call_{turn}_{at}"), *name, &**arguments));
        let response = body(api, text, &calls.collect::<Vec<_>>(), cut_off);
        self.exchanges.push(Exchange { request, response: response.clone() });
        reply(200, response)
    }
}

/// Every turn costs 100 tokens in and 20 out.
fn body(api: Api, text: Option<&str>, calls: &[(String, &str, &str)], cut_off: bool) -> Value {
    let ending = |endings: [&'static str; 3]| endings[if cut_off { 2 } else { usize::from(text.is_none()) }];
    let usage = json!({"input_tokens": 100, "output_tokens": 20});
    match api {
        Api::Anthropic => {
            let mut content = vec![json!({"type": "thinking", "thinking": "", "signature": "c2lnbmVk"})];
            content.extend(text.map(|text| json!({"type": "text", "text": text})));
            content.extend(calls.iter().map(|(id, name, arguments)| {
                json!({"type": "tool_use", "id": id, "name": name, "input": arguments.parse::<Value>().unwrap()})
            }));
            let stop_reason = ending(["end_turn", "tool_use", "max_tokens"]);
            json!({"type": "message", "role": "assistant", "content": content, "stop_reason": stop_reason, "usage": usage})
        }
        Api::Chat | Api::Local => {
            let mut message = json!({"role": "assistant", "content": text, "refusal": null});
            let call = |(id, name, arguments): &(String, &str, &str)| match (api, arguments.parse::<Value>()) {
                // As one llama.cpp build did.
                (Api::Local, Ok(object)) => json!({"function": {"name": name, "arguments": object}}),
                _ => json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}),
            };
            if text.is_none() {
                message["tool_calls"] = calls.iter().map(call).collect();
            }
            let choice = json!({"message": message, "finish_reason": ending(["stop", "tool_calls", "length"])});
            json!({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 20}})
        }
        Api::Responses => {
            let mut output =
                vec![json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VhbGVk"})];
            output.extend(text.map(|text| {
                json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
            }));
            output.extend(calls.iter().map(|(id, name, arguments)| {
                json!({"type": "function_call", "id": "fc_1", "call_id": id, "name": name, "arguments": arguments})
            }));
            let incomplete = cut_off.then(|| json!({"reason": "max_output_tokens"}));
            json!({"output": output, "error": null, "incomplete_details": incomplete, "usage": usage})
        }
    }
}
