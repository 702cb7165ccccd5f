//! Components that export plain WIT functions and know nothing of toolcrib. Each function is a tool.
//!
//! `docs/plain-components.md` gives the names and the JSON form of each type, which are a contract.

mod decode;
mod docs;
mod encode;
mod exports;
mod schema;
mod shape;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde_json::{Value, json};
use toolcrib_model::{Cause, Content, Failure, Side, Skipped, ToolOutput};
use wasmtime::component::{Component, ComponentExportIndex, Val};

use self::docs::Docs;
use self::schema::Schemas;
use self::shape::{Fields, Shape};
use crate::Call;
use crate::instance::Launcher;

/// Leaves room, within the 1 MiB that a description may have, for the list of what was skipped.
const MAX_DESCRIBED: usize = 768 << 10;

/// Enough for any real component, and it keeps that list within its room.
const MAX_SKIPPED_LISTED: usize = 100;

/// Holds the place of a result. It has no shape, so no function returns it.
const UNFILLED: Val = Val::Map(Vec::new());

/// What a plain component offers.
pub struct Exports {
    component: Component,
    functions: Vec<Function>,
    skipped: Vec<Skipped>,
}

/// An export that can be a tool.
struct Function {
    index: ComponentExportIndex,
    tool: String,
    /// The interface that holds it, as exported, and its name there.
    interface: Option<String>,
    name: String,
    parameters: Fields,
    returns: Option<Shape>,
}

impl Exports {
    pub async fn call(
        &self,
        code: &Launcher,
        call: &Arc<Call>,
        tool: &str,
        arguments: &str,
    ) -> Result<ToolOutput, Failure> {
        let function = self.functions.iter().find(|function| function.tool == tool);
        let function = function.ok_or_else(|| Cause::Unavailable.saying("The component has no such function."))?;
        let (parameters, mut results) = function.prepare(arguments)?;
        let mut running = code.start(call);
        let run = async {
            let (instance, store) = running.instance().await?;
            let function = instance.get_func(&mut *store, function.index).expect("the index is this component's");
            function.call_async(store, &parameters, &mut results).await
        };
        match run.await {
            // Once there is a result, only the guest's tidying up can have failed, in memory that is about to go.
            // componentize-js 0.19 often does there, after `fetch`, by freeing a buffer twice.
            Err(error) if results.iter().all(|place| *place == UNFILLED) => running.finish(Err(error)),
            Err(_) => running.never_again().finish(Ok(outcome(results.pop()))),
            Ok(()) => running.finish(Ok(outcome(results.pop()))),
        }
    }

    /// The description that the component would have written, or why it is of no use. `bytes` is its file.
    pub fn describe(&self, bytes: &[u8]) -> Result<String, String> {
        let docs = Docs::read(&self.component, bytes);
        let (mut tools, mut skipped, mut size) = (Vec::new(), self.skipped.clone(), 0);
        for function in &self.functions {
            let tool = function.describe(&docs);
            match size + tool.to_string().len() {
                total @ ..=MAX_DESCRIBED => {
                    size = total;
                    tools.push(tool);
                }
                _ => skipped.push(Skipped {
                    name: function.tool.clone(),
                    reason: "with it, the component's schemas would be too large to show to a model".into(),
                }),
            }
        }
        skipped.truncate(MAX_SKIPPED_LISTED);
        if tools.is_empty() {
            let reasons: String = skipped.iter().map(|it| format!("; `{}`: {}", it.name, it.reason)).collect();
            return Err(format!("it exports no function that can be a tool{reasons}"));
        }
        Ok(json!({"format": 1, "description": docs.component(), "tools": tools, "skipped": skipped}).to_string())
    }
}

impl Function {
    fn describe(&self, docs: &Docs) -> Value {
        let written = docs.function(self.interface.as_deref(), &self.name);
        let success = match &self.returns {
            Some(Shape::Result { ok, .. }) => ok.as_deref(),
            other => other.as_ref(),
        };
        json!({
            "name": self.tool,
            "description": written.unwrap_or_else(|| format!("Calls the function `{}`.", self.name)),
            "inputSchema": Schemas::new(docs, Side::Input).parameters(&self.parameters),
            "outputSchema": Schemas::new(docs, Side::Output).result(success),
        })
    }

    /// The values to pass for a call's arguments, and the places for its results.
    fn prepare(&self, arguments: &str) -> Result<(Vec<Val>, Vec<Val>), Failure> {
        let invalid = |reason: String| Cause::BadArguments.saying(format!("Invalid arguments:\n- {reason}."));
        let arguments = serde_json::from_str(arguments).map_err(|error| invalid(error.to_string()))?;
        let fields = decode::fields(&self.parameters, arguments).map_err(|error| invalid(error.to_string()))?;
        let places = self.returns.iter().map(|_| UNFILLED);
        Ok((fields.into_iter().map(|(_, value)| value).collect(), places.collect()))
    }
}

/// What a function returned, as a tool's result. An outermost `result` decides between success and failure.
fn outcome(returned: Option<Val>) -> Result<ToolOutput, Failure> {
    let value = match returned {
        Some(Val::Result(Err(error))) => {
            return Err(Cause::ToolError.saying(match encode::payload(error) {
                Value::String(message) if !message.is_empty() => message,
                Value::String(_) | Value::Null => "The tool failed, and gave no reason.".into(),
                other => other.to_string(),
            }));
        }
        Some(Val::Result(Ok(value))) => value.map(|value| encode::value(*value)),
        other => other.map(encode::value),
    };
    // Text reads better to a model as itself than escaped inside JSON. The host supplies the text of the rest.
    let text = match &value {
        Some(Value::String(text)) if !text.is_empty() => Some(text.clone()),
        Some(_) => None,
        None => Some("Done.".into()),
    };
    let structured = format!(r#"{{"result":{}}}"#, value.unwrap_or_default());
    Ok(ToolOutput { content: text.map(Content::Text).into_iter().collect(), structured: Some(structured) })
}
