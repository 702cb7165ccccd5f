//! Getting prompts, and completing their arguments and those of resource templates.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use toolcrib_model::{Cause, Failure, PromptDescription, text};
use toolcrib_sandbox::{Call, Program, Request};

use super::{Runtime, Task, audited, provided};
use crate::catalog::{Component, Prompt, Snapshot};

/// MCP's limit on one reply.
const MAX_SUGGESTIONS: usize = 100;

/// Room for any path. Nobody picks a longer one from a menu.
const LONGEST_SUGGESTION: usize = 4096;

/// A prompt, filled in.
pub struct Messages<T> {
    /// What its component says of it.
    pub description: Option<String>,
    /// In MCP's form.
    pub messages: Vec<T>,
}

/// What an argument being completed belongs to, by the name that clients use.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// A prompt's name.
    Prompt(&'a str),
    /// A resource template's URI.
    Template(&'a str),
}

/// Completions for an argument.
pub struct Suggestions {
    /// At most a hundred.
    pub values: Vec<String>,
    /// How many there are in all.
    pub total: usize,
}

impl Runtime {
    /// Fills in a prompt.
    pub async fn get_prompt<T>(
        self: &Arc<Self>,
        name: &str,
        arguments: Value,
        request: Request,
    ) -> Result<Messages<T>, Failure>
    where
        T: DeserializeOwned + Send + 'static,
    {
        let served = self.snapshot_with(&request, |served| served.prompts.contains_key(name)).await?;
        let prompt = find(&served, name)?;
        let invalid =
            |reason| Cause::BadArguments.saying(format!("Invalid arguments for the prompt `{name}`: {reason}"));
        let arguments = accept(prompt.described(), arguments).map_err(invalid)?;
        let recorded = audited(&served, || json!({"name": name, "arguments": arguments}).to_string());
        let arguments = arguments.to_string();
        let task =
            Task { size: arguments.len(), ..Task::new(&served, &prompt.component, "prompts/get", recorded, request) };

        let (own, own_name, served) =
            (Arc::clone(&prompt.component), prompt.described().name.clone(), Arc::clone(&served));
        let work = move |program: Arc<Program>, call: Arc<Call>| async move {
            let json = program.get_prompt(&call, &own_name, &arguments).await?;
            let mut messages: Vec<Value> = provided::parse(&own, &json)?;
            for block in messages.iter_mut().filter_map(|message| message.get_mut("content")) {
                provided::verify_block(&served, &own, block)?;
            }
            provided::convert(&own, messages)
        };
        Ok(Messages { messages: self.perform(task, work).await?, description: prompt.described().description.clone() })
    }

    /// Completes an argument. `parameters` are those of `completion/complete`, less its `ref`.
    pub async fn complete(
        self: &Arc<Self>,
        subject: Subject<'_>,
        mut parameters: Value,
        request: Request,
    ) -> Result<Suggestions, Failure> {
        let served = self.snapshot_with(&request, |served| subject.resolve(served).is_ok()).await?;
        let (component, reference) = subject.resolve(&served)?;
        parameters["ref"] = reference;
        let parameters = parameters.to_string();
        let recorded = audited(&served, || parameters.clone());
        let task =
            Task { size: parameters.len(), ..Task::new(&served, component, "completion/complete", recorded, request) };
        let work =
            move |program: Arc<Program>, call: Arc<Call>| async move { program.complete(&call, &parameters).await };
        let mut values = self.perform(task, work).await?;
        values.retain(|value| value.len() <= LONGEST_SUGGESTION);
        let total = values.len();
        values.truncate(MAX_SUGGESTIONS);
        Ok(Suggestions { values, total })
    }
}

impl Subject<'_> {
    /// Its component, and MCP's reference to it in that component's own terms.
    fn resolve(self, served: &Snapshot) -> Result<(&Arc<Component>, Value), Failure> {
        match self {
            Self::Prompt(name) => {
                let prompt = find(served, name)?;
                Ok((&prompt.component, json!({"type": "ref/prompt", "name": prompt.described().name})))
            }
            Self::Template(uri) => {
                let found = served.owner_of(uri).and_then(|owner| Some((owner, owner.schemes.inward(uri)?)));
                let unknown = || format!("Unknown resource template `{}`.", text::one_line(&text::shorten(uri, 200)));
                let (owner, uri) = found.ok_or_else(|| Cause::UnknownTool.saying(unknown()))?;
                Ok((owner, json!({"type": "ref/resource", "uri": uri})))
            }
        }
    }
}

fn find<'a>(served: &'a Snapshot, name: &str) -> Result<&'a Prompt, Failure> {
    served.prompts.get(name).ok_or_else(|| {
        let suggestion = text::did_you_mean(name, served.prompts.keys().map(String::as_str));
        Cause::UnknownTool.saying(format!("Unknown prompt `{}`.{suggestion}", text::one_line(&text::shorten(name, 80))))
    })
}

/// The arguments as an object of strings. Clients send a field that was left empty as `""`.
fn accept(prompt: &PromptDescription, arguments: Value) -> Result<Value, String> {
    let mut accepted = Map::new();
    let names = prompt.arguments.iter().map(|argument| argument.name.as_str());
    for (name, value) in arguments.as_object().into_iter().flatten() {
        let Some(declared) = prompt.arguments.iter().find(|argument| argument.name == *name) else {
            return Err(format!("it has no `{}`.{}", text::shorten(name, 80), text::did_you_mean(name, names)));
        };
        if value.is_null() || (value == "" && !declared.required) {
            continue;
        }
        accepted.insert(name.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned).into());
    }
    match prompt.arguments.iter().find(|argument| argument.required && !accepted.contains_key(&argument.name)) {
        Some(missing) => Err(format!("`{}` is required.", missing.name)),
        None => Ok(accepted.into()),
    }
}
