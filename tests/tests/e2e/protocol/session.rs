//! A real client with a user, a model and roots behind it, spoken to in JSON.

#![expect(deprecated, reason = "MCP has deprecated sampling, roots and `resources/subscribe`, but they are served")]

use std::sync::{Arc, Mutex};

use rmcp::model::{
    ClientConfig, CreateMessageRequestParams, CreateMessageResult, ElicitRequestParams, ElicitResult, ListRootsResult,
    ProgressNotificationParam, ResourceUpdatedNotificationParam,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ClientHandler, ErrorData, RoleClient, ServiceError};
use serde_json::{Value, from_value, json};
use toolcrib_tests::{Client, Era, Home, PATIENCE, eventually};

#[derive(Clone)]
pub struct Person {
    pub capabilities: Value,
    /// The reply to every form.
    pub reply: Value,
    /// Each request and notification from the server, as its kind and its parameters.
    pub heard: Arc<Mutex<Vec<(&'static str, Value)>>>,
}

impl Default for Person {
    fn default() -> Self {
        Self {
            capabilities: json!({"elicitation": {}, "sampling": {}, "roots": {}}),
            reply: json!({"action": "accept", "content": {"name": "Ada"}}),
            heard: Arc::default(),
        }
    }
}

impl Person {
    fn hear(&self, kind: &'static str, parameters: Value) {
        self.heard.lock().unwrap().push((kind, parameters));
    }
}

impl ClientHandler for Person {
    fn get_info(&self) -> ClientConfig {
        let mut info = ClientConfig::default();
        info.capabilities = from_value(self.capabilities.clone()).unwrap();
        info
    }

    async fn create_elicitation(
        &self,
        form: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        self.hear("input", json!(form));
        from_value(self.reply.clone()).map_err(|_| ErrorData::internal_error("the dialog broke", None))
    }

    async fn create_message(
        &self,
        prompt: CreateMessageRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<CreateMessageResult, ErrorData> {
        self.hear("sampling", json!(prompt));
        Ok(from_value(json!({"role": "assistant", "model": "mock", "content": {"type": "text", "text": "Ode"}}))
            .unwrap())
    }

    async fn list_roots(&self, _: RequestContext<RoleClient>) -> Result<ListRootsResult, ErrorData> {
        self.hear("roots", Value::Null);
        Ok(from_value(json!({"roots": [{"uri": "file:///poems"}]})).unwrap())
    }

    async fn on_progress(&self, progress: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        self.hear("progress", json!(progress.progress));
    }

    async fn on_resource_updated(&self, updated: ResourceUpdatedNotificationParam, _: NotificationContext<RoleClient>) {
        self.hear("updated", json!(updated.uri));
    }

    async fn on_resource_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.hear("resources", Value::Null);
    }

    async fn on_prompt_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.hear("prompts", Value::Null);
    }
}

pub struct Session {
    pub client: Client<Person>,
    era: Era,
}

impl Session {
    pub async fn open(home: &Home, era: Era) -> Self {
        Self::with(Person::default(), home, era).await
    }

    /// Returns once every drop-in has been compiled.
    pub async fn with(person: Person, home: &Home, era: Era) -> Self {
        let session = Self { client: Client::start_with(home.command(&["serve"]), era, person).await, era };
        let is_loaded = async || session.ok("tools/list", json!({})).await["_meta"]["toolcrib/pending"].is_null();
        eventually("the drop-ins were loaded", is_loaded).await;
        session
    }

    /// One round trip, with no questions answered.
    pub async fn send(&self, method: &str, parameters: Value) -> Result<Value, ErrorData> {
        let request = from_value(json!({"method": method, "params": parameters})).unwrap();
        match tokio::time::timeout(PATIENCE, self.client.mcp.send_request(request)).await.expect("the server replies") {
            Ok(result) => Ok(json!(result)),
            Err(ServiceError::McpError(error)) => Err(error),
            Err(error) => panic!("{method}: {error}"),
        }
    }

    pub async fn ok(&self, method: &str, parameters: Value) -> Value {
        self.send(method, parameters).await.unwrap_or_else(|error| panic!("{method}: {error}"))
    }

    pub async fn refused(&self, method: &str, parameters: Value) -> ErrorData {
        self.send(method, parameters).await.expect_err("it is refused")
    }

    /// The first contents of a resource.
    pub async fn read(&self, uri: &str) -> Value {
        let result = self.client.mcp.read_resource(from_value(json!({"uri": uri})).unwrap()).await;
        json!(result.unwrap_or_else(|error| panic!("{uri}: {error}")).contents[0])
    }

    pub async fn uris(&self) -> Vec<String> {
        self.client.mcp.list_all_resources().await.unwrap().into_iter().map(|resource| resource.uri).collect()
    }

    /// Follows the lists and these resources, as this era does it.
    pub async fn follow(&self, uris: &[&str]) {
        if self.era == Era::Old {
            self.uris().await;
            for uri in uris {
                self.ok("resources/subscribe", json!({"uri": uri})).await;
            }
            return;
        }
        let filter = json!({"resourcesListChanged": true, "promptsListChanged": true, "resourceSubscriptions": uris});
        let mut subscription = self.client.mcp.listen(from_value(filter).unwrap()).await.unwrap();
        let person = self.client.mcp.service().clone();
        tokio::spawn(async move {
            while let Ok(Some(notice)) = subscription.next().await {
                let notice = json!(notice);
                match notice["method"].as_str().unwrap() {
                    "notifications/resources/updated" => person.hear("updated", notice["params"]["uri"].clone()),
                    "notifications/resources/list_changed" => person.hear("resources", Value::Null),
                    "notifications/prompts/list_changed" => person.hear("prompts", Value::Null),
                    other => panic!("{other} was not subscribed to"),
                }
            }
        });
    }

    pub fn heard(&self, wanted: &str) -> Vec<Value> {
        let heard = self.client.mcp.service().heard.lock().unwrap();
        heard.iter().filter(|(kind, _)| *kind == wanted).map(|(_, parameters)| parameters.clone()).collect()
    }

    pub async fn hears(&self, kind: &str, times: usize) {
        eventually(&format!("the client heard `{kind}` {times} times"), async || self.heard(kind).len() >= times).await;
    }
}
