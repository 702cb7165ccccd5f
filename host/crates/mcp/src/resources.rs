//! Resources, in MCP's terms.

use rmcp::model::{
    self, ListResourceTemplatesResult, ListResourcesResult, MetaObject, ReadResourceRequestParams,
    ReadResourceResponse, ReadResourceResult, ResourceTemplate,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::json;
use toolcrib_model::{Resource, text};
use toolcrib_runtime::{ResourceList, Snapshot, catch_panics};

use super::input::{self, Asked};
use super::{Server, caller};

pub async fn list(server: &Server, context: &RequestContext<RoleServer>) -> Result<ListResourcesResult, ErrorData> {
    server.interests.note_resources_listed();
    let listing = catch_panics(async { Ok(server.runtime.list_resources(&caller::request(context)).await) });
    let ResourceList { resources, incomplete } = listing.await.map_err(input::protocol_error)?;
    let listed = resources.into_iter().map(|Resource { uri, name, title, description, mime_type, size, extras }| {
        let mut listed = model::Resource::new(uri, name);
        (listed.title, listed.description, listed.mime_type, listed.size) = (title, description, mime_type, size);
        (listed.icons, listed.meta) = (extras.icons(), extras.meta().map(MetaObject));
        listed
    });
    let mut list = ListResourcesResult::with_all_items(listed.collect());
    if !incomplete.is_empty() {
        list.meta = Some(MetaObject([("toolcrib/incomplete".to_owned(), json!(incomplete))].into_iter().collect()));
    }
    Ok(list)
}

pub fn templates(served: &Snapshot) -> ListResourceTemplatesResult {
    let listed =
        served.resource_templates().map(|Resource { uri, name, title, description, mime_type, extras, .. }| {
            let mut listed = ResourceTemplate::new(uri, name);
            (listed.title, listed.description, listed.mime_type) = (title, description, mime_type);
            (listed.icons, listed.meta) = (extras.icons(), extras.meta().map(MetaObject));
            listed
        });
    ListResourceTemplatesResult::with_all_items(listed.collect())
}

pub async fn read(
    server: &Server,
    ReadResourceRequestParams { uri, input_responses: responses, request_state: state, .. }: ReadResourceRequestParams,
    context: RequestContext<RoleServer>,
) -> Result<ReadResourceResponse, ErrorData> {
    let asked = Asked { method: "resources/read", subject: &uri, arguments: "null".into(), responses, state };
    match input::converse(server, &context, asked, |_, request| server.runtime.read_resource(&uri, request)).await {
        Ok(Some(contents)) => Ok(ReadResourceResult::new(contents).into()),
        Ok(None) => Err(not_found(server, &uri)),
        Err(unfinished) => unfinished.reply(),
    }
}

pub fn not_found(server: &Server, uri: &str) -> ErrorData {
    let (served, uri) = (server.served(), text::shorten(uri, 2000));
    let scheme = uri.split([':', '+']).next();
    let advice = match served.problems.iter().find(|problem| problem.component.as_deref() == scheme) {
        Some(problem) if served.owner_of(&uri).is_none() => format!("There is a problem with its {problem}"),
        _ => "`resources/list` and `resources/templates/list` say what there is.".into(),
    };
    ErrorData::resource_not_found(
        format!("Resource not found: `{}`. {advice}", text::one_line(&uri)),
        Some(json!({"uri": uri})),
    )
}
