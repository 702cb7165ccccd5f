//! The handler that rmcp calls: one for each connection.

#![expect(deprecated, reason = "MCP has deprecated logging, but clients of both eras still ask for it")]

use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult, LoggingLevel, PaginatedRequestParams,
    ServerCapabilities, ServerConfig, SetLevelRequestParams, SubscriptionFilter, Tool,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{changes, tools};
use crate::dispatch::Dispatcher;

pub struct Server {
    pub(super) dispatcher: Arc<Dispatcher>,
    /// Set by old-era clients for the session. New-era ones send it with each request.
    pub(super) log_level: Mutex<Option<LoggingLevel>>,
    /// Fires when the connection ends, or the server stops taking requests.
    pub(super) closing: CancellationToken,
    _close_on_drop: DropGuard,
}

impl Server {
    /// Subscriptions end when `closing` fires. Calls in flight go on.
    pub fn new(dispatcher: Arc<Dispatcher>, closing: &CancellationToken) -> Self {
        let closing = closing.child_token();
        Self { dispatcher, log_level: Mutex::new(None), _close_on_drop: closing.clone().drop_guard(), closing }
    }

    fn instructions(&self) -> String {
        let served = self.dispatcher.catalog().current();
        let folders: Vec<_> = served.workspace.iter().map(|folder| folder.display().to_string()).collect();
        format!(
            "Each tool runs in a fresh sandbox and reaches only what the operator granted it. \
             Only the operator can change that, so report a denial rather than retry it. \
             Workspace, where relative paths start at the first folder: {}",
            folders.join(", ")
        )
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities =
            ServerCapabilities::builder().enable_logging().enable_tools().enable_tool_list_changed().build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("toolcrib", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.instructions())
    }

    /// Complete, sorted and on one page, since some clients read one page once.
    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let served = self.dispatcher.catalog().listable().await;
        Ok(tools::list(&served))
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.dispatcher.catalog().current().tools.get(name).map(|tool| tools::listed(tool))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        // Boxed, because rmcp moves one future as large as its largest handler for every request.
        Box::pin(tools::call(self, call, context)).await
    }

    async fn set_level(&self, request: SetLevelRequestParams, _: RequestContext<RoleServer>) -> Result<(), ErrorData> {
        *self.log_level.lock() = Some(request.level);
        Ok(())
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        changes::tell_peer(self, context.peer);
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        changes::tell_subscriber(self, &subscription).await;
        Ok(())
    }
}
