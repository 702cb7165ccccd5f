//! Prompts and completions, in MCP's terms.

use rmcp::model::{
    CompleteRequestParams, CompleteResult, GetPromptRequestParams, GetPromptResponse, GetPromptResult,
    ListPromptsResult, MetaObject, Prompt, PromptArgument, Reference,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::json;
use toolcrib_model::{Cause, Failure};
use toolcrib_runtime::{Messages, Snapshot, Subject, Suggestions};

use super::input::{self, Asked, Unfinished};
use super::{Server, events};

pub fn list(served: &Snapshot) -> ListPromptsResult {
    let listed = served.prompts.iter().map(|(name, prompt)| {
        let described = prompt.described();
        let arguments = described.arguments.iter().map(|argument| {
            let mut listed = PromptArgument::new(&argument.name).with_required(argument.required);
            (listed.title, listed.description) = (argument.title.clone(), argument.description.clone());
            listed
        });
        let mut listed = Prompt::new(name, described.description.as_ref(), Some(arguments.collect()));
        listed.title = described.title.clone();
        (listed.icons, listed.meta) = (described.extras.icons(), described.extras.meta().map(MetaObject));
        listed
    });
    ListPromptsResult::with_all_items(listed.collect())
}

pub async fn get(
    server: &Server,
    GetPromptRequestParams { name, arguments, input_responses: responses, request_state: state, .. }: GetPromptRequestParams,
    context: RequestContext<RoleServer>,
) -> Result<GetPromptResponse, ErrorData> {
    let asked = Asked { method: "prompts/get", subject: &name, arguments: input::as_text(arguments), responses, state };
    let work = |text: bytes::Bytes, request| {
        server.runtime.get_prompt(&name, serde_json::from_slice(&text).unwrap_or_default(), request)
    };
    match input::converse(server, &context, asked, work).await {
        Ok(Messages { description, messages }) => {
            let mut result = GetPromptResult::new(messages);
            result.description = description;
            Ok(result.into())
        }
        // A prompt that fails by itself has, as a rule, been given an argument that it cannot use.
        Err(Unfinished::Failed(Failure { cause: Cause::ToolError, message })) => {
            Err(ErrorData::invalid_params(message, None))
        }
        Err(unfinished) => unfinished.reply(),
    }
}

pub async fn complete(
    server: &Server,
    typed: CompleteRequestParams,
    context: RequestContext<RoleServer>,
) -> Result<CompleteResult, ErrorData> {
    let subject = match &typed.r#ref {
        Reference::Prompt(prompt) => Subject::Prompt(&prompt.name),
        Reference::Resource(template) => Subject::Template(&template.uri),
        _ => return Err(ErrorData::invalid_params("Only prompts and resource templates have completions.", None)),
    };
    let others = typed.context.and_then(|context| context.arguments).unwrap_or_default();
    let parameters = json!({"argument": typed.argument, "context": {"arguments": others}});
    let suggestions =
        events::relaying(server, &context, |request| server.runtime.complete(subject, parameters, request));
    let Suggestions { values, total } = suggestions.await.map_err(input::protocol_error)?;
    let mut result = CompleteResult::default();
    (result.completion.total, result.completion.has_more) = (total.try_into().ok(), Some(total > values.len()));
    result.completion.values = values;
    Ok(result)
}
