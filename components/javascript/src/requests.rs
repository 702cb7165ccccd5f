//! The component's exports.

use rquickjs::prelude::List;
use rquickjs::{CatchResultExt, Ctx, FromJs, Function, Object, Promise};

use crate::exports::toolcrib::tool::{completions, prompts, resources, tools};
use crate::internal::runtime_services::with_component_context;
use crate::internal::{async_exported_function, format_caught_error, get_js_state};
use crate::toolcrib::tool::types::{Content, Failure, Output};

struct Engine;
crate::export!(Engine with_types_in crate);

/// Whether it is plain text, and that text or the block's JSON.
type Block = List<(bool, String)>;

/// Runs the event loop until the bridge has answered.
fn ask<T: for<'js> FromJs<'js> + 'static>(operation: &str, first: String, second: String) -> Result<T, Failure> {
    async_exported_function(with_component_context(&get_js_state().ctx, async |ctx| {
        let reply = reply(&ctx, (operation, first, second)).await;
        reply.catch(&ctx).unwrap_or_else(|error| panic!("the engine failed: {}", format_caught_error(error)))
    }))
}

async fn reply<'js, T: FromJs<'js>>(
    ctx: &Ctx<'js>,
    request: (&str, String, String),
) -> rquickjs::Result<Result<T, Failure>> {
    let answer: Function = crate::host::bridge(ctx)?.get("answer")?;
    let reply: Object = answer.call::<_, Promise>(request)?.into_future().await?;
    Ok(match (reply.get("error")?, reply.get("needs")?) {
        (Some(message), _) => Err(Failure::Message(message)),
        (None, Some(needs)) => Err(Failure::NeedsInput(needs)),
        (None, None) => Ok(reply.get("value")?),
    })
}

impl tools::Guest for Engine {
    fn describe() -> String {
        ask("describe", String::new(), String::new()).expect("the bridge exits if it cannot describe the package")
    }

    fn call(name: String, arguments: String) -> Result<Output, Failure> {
        let List((blocks, structured)): List<(Vec<Block>, _)> = ask("call", name, arguments)?;
        let block = |List((is_text, text))| if is_text { Content::Text(text) } else { Content::Other(text) };
        Ok(Output { content: blocks.into_iter().map(block).collect(), structured })
    }
}

impl resources::Guest for Engine {
    fn list_resources() -> Result<String, Failure> {
        ask("listResources", String::new(), String::new())
    }

    fn read_resource(uri: String) -> Result<Option<String>, Failure> {
        ask("readResource", uri, String::new())
    }
}

impl prompts::Guest for Engine {
    fn get_prompt(name: String, arguments: String) -> Result<String, Failure> {
        ask("getPrompt", name, arguments)
    }
}

impl completions::Guest for Engine {
    fn complete(request: String) -> Result<Vec<String>, Failure> {
        ask("complete", request, String::new())
    }
}
