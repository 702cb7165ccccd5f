//! Tools and their results, in MCP's terms.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult, MetaObject,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::Value;
use toolcrib_model::{Cause, Content, Failure};
use toolcrib_runtime::{Output, Snapshot, Tool};

use super::Server;
use super::input::{self, Asked, Unfinished};
use super::large::LargeArguments;

pub fn list(served: &Snapshot) -> ListToolsResult {
    let mut list = ListToolsResult::with_all_items(served.tools.values().map(|tool| listed(tool)).collect());
    // Tells a client that can wait longer that more tools are coming.
    if !served.pending.is_empty() {
        let pending = Value::from_iter(served.pending.iter().cloned());
        list.meta = Some(MetaObject([("toolcrib/pending".to_owned(), pending)].into_iter().collect()));
    }
    list
}

pub fn listed(tool: &Tool) -> model::Tool {
    let (described, (input, output)) = (tool.described(), tool.listed_schemas());
    let mut listed = model::Tool::new_with_raw(tool.name.clone(), described.description.clone().map(Into::into), input);
    listed.title = described.title.clone();
    listed.output_schema = output;
    listed.annotations = described.annotations.map(|hints| {
        ToolAnnotations::from_raw(
            None,
            hints.read_only_hint,
            hints.destructive_hint,
            hints.idempotent_hint,
            hints.open_world_hint,
        )
    });
    listed.icons = described.extras.icons();
    let mut meta = tool.meta();
    meta.insert("toolcrib/component".into(), Value::from(&*tool.component.name));
    meta.insert("toolcrib/reach".into(), tool.component.grants.summary().into());
    listed.meta = Some(MetaObject(meta));
    listed
}

pub async fn call(
    server: &Server,
    call: CallToolRequestParams,
    context: RequestContext<RoleServer>,
) -> Result<CallToolResponse, ErrorData> {
    let CallToolRequestParams { name, arguments, input_responses: responses, request_state: state, .. } = call;
    // As text from here on: a call that waits in a queue then holds no more than was sent.
    let parts = context.extensions.get::<http::request::Parts>();
    let arguments = match context.extensions.get().or_else(|| parts?.extensions.get()) {
        Some(LargeArguments(text)) => text.clone(),
        None => input::as_text(arguments),
    };
    let asked = Asked { method: "tools/call", subject: &name, arguments, responses, state };
    let work = |arguments, request| server.runtime.call_with_json(&name, arguments, request);
    match input::converse(server, &context, asked, work).await.and_then(|output| Ok(result(output)?)) {
        Ok(result) => Ok(result.into()),
        // Text only: clients check structured content against the output schema, even in an error.
        Err(Unfinished::Failed(Failure { cause, message })) if cause != Cause::UnknownTool => {
            let mut result = CallToolResult::error(vec![ContentBlock::text(message)]);
            // A component could write the words of a denial, but not this.
            let denied = [("toolcrib/denied".to_owned(), true.into())];
            result.meta = (cause == Cause::Denied).then(|| MetaObject(denied.into_iter().collect()));
            Ok(result.into())
        }
        Err(unfinished) => unfinished.reply(),
    }
}

fn result(Output { content, structured }: Output) -> Result<CallToolResult, Failure> {
    let mut result = CallToolResult::success(content.into_iter().map(block).collect::<Result<_, _>>()?);
    result.structured_content = structured;
    Ok(result)
}

fn block(content: Content) -> Result<ContentBlock, Failure> {
    Ok(match content {
        Content::Text(text) => ContentBlock::text(text),
        Content::Image(media) => ContentBlock::image(BASE64.encode(media.data), media.mime_type),
        Content::Audio(media) => ContentBlock::audio(BASE64.encode(media.data), media.mime_type),
        Content::Other(json) => serde_json::from_str(&json).map_err(|error| {
            Cause::BadResult.saying(format!("The tool returned a content block that MCP does not have: {error}"))
        })?,
    })
}
