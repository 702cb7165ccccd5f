//! The handler that rmcp calls: one for each connection.

#![expect(deprecated, reason = "MCP has deprecated logging, but clients of both versions still ask for it")]

use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CompleteRequestParams, CompleteResult, GetPromptRequestParams,
    GetPromptResponse, Implementation, ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult,
    ListToolsResult, LoggingLevel, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse,
    ServerCapabilities, ServerConfig, SetLevelRequestParams, SubscribeRequestParams, SubscriptionFilter, Tool,
    UnsubscribeRequestParams,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio_util::sync::{CancellationToken, DropGuard};
use toolcrib_runtime::{Backlog, Runtime, Scope, Snapshot};

use super::changes::{self, Interests};
use super::{instructions, prompts, resources, tools};

pub struct Server {
    pub(super) runtime: Arc<Runtime>,
    /// Present if its client may use less than everything.
    pub(super) scope: Option<Arc<Scope>>,
    /// Set by 2025-11-25 clients for the session. 2026-07-28 ones send it with each request.
    pub(super) log_level: Mutex<Option<LoggingLevel>>,
    pub(super) interests: Interests,
    pub(super) backlog: Option<Backlog>,
    /// Fires when the connection ends, or the server stops taking requests.
    pub(super) closing: CancellationToken,
    _close_on_drop: DropGuard,
}

impl Server {
    /// Subscriptions end when `closing` fires. Calls in flight go on.
    pub fn new(runtime: Arc<Runtime>, closing: &CancellationToken, backlog: Option<Backlog>) -> Self {
        let closing = closing.child_token();
        Self {
            runtime,
            scope: None,
            log_level: Mutex::new(None),
            interests: Interests::default(),
            backlog,
            _close_on_drop: closing.clone().drop_guard(),
            closing,
        }
    }

    pub fn limited_to(mut self, scope: Option<Arc<Scope>>) -> Self {
        self.scope = scope;
        self
    }

    /// What its client may use now.
    pub(super) fn served(&self) -> Arc<Snapshot> {
        self.runtime.catalog().current().seen_by(self.scope.as_ref())
    }

    async fn listable(&self) -> Arc<Snapshot> {
        self.runtime.catalog().listable().await.seen_by(self.scope.as_ref())
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_logging()
            .enable_tools()
            .enable_tool_list_changed()
            .enable_resources()
            .enable_resources_list_changed()
            .enable_resources_subscribe()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_completions()
            .build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("toolcrib", env!("CARGO_PKG_VERSION")))
            .with_instructions(instructions::of(&self.served()))
    }

    /// Complete, sorted and on one page, since some clients read one page once.
    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(tools::list(&*self.listable().await))
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.served().tools.get(name).map(|tool| tools::listed(tool))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        // Boxed, because rmcp moves one future as large as its largest handler for every request.
        Box::pin(tools::call(self, call, context)).await
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        Box::pin(resources::list(self, &context)).await
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(resources::templates(&*self.listable().await))
    }

    async fn read_resource(
        &self,
        read: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        Box::pin(resources::read(self, read, context)).await
    }

    async fn subscribe(
        &self,
        request: SubscribeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        Box::pin(changes::subscribe(self, request.uri, context)).await
    }

    async fn unsubscribe(
        &self,
        request: UnsubscribeRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.interests.unsubscribe(&request.uri);
        Ok(())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(prompts::list(&*self.listable().await))
    }

    async fn get_prompt(
        &self,
        get: GetPromptRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        Box::pin(prompts::get(self, get, context)).await
    }

    async fn complete(
        &self,
        typed: CompleteRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CompleteResult, ErrorData> {
        Box::pin(prompts::complete(self, typed, context)).await
    }

    async fn set_level(&self, request: SetLevelRequestParams, _: RequestContext<RoleServer>) -> Result<(), ErrorData> {
        *self.log_level.lock() = Some(request.level);
        Ok(())
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        changes::tell_peer(self, context.peer);
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(changes::accept(self, requested))
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        Box::pin(changes::tell_subscriber(self, &subscription)).await;
        Ok(())
    }
}
