//! What a server sends unasked: progress, warnings and questions.

use std::sync::Arc;

use rmcp::model::{
    ClientCapabilities, ClientConfig, ElicitRequestParams, ElicitResult, ElicitationAction, Implementation,
    LoggingLevel, LoggingMessageNotificationParam, ProgressNotificationParam,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ClientHandler, ErrorData, RoleClient};
use serde_json::Value;
use toolcrib_model::Object;

/// Whoever the client works for.
pub trait Audience: Send + Sync {
    fn hear(&self, notice: Notice);

    /// Whether [`Self::answer`] has someone to ask. Servers are told, and ask nothing otherwise.
    fn can_answer(&self) -> bool;

    /// Fills in a form, given as a JSON Schema. It may block.
    fn answer(&self, message: &str, form: &Value) -> Answer;
}

/// Toolcrib's own server writes these on its stderr, one JSON value a line.
#[derive(serde::Serialize, serde::Deserialize)]
pub enum Notice {
    Progress {
        done: f64,
        total: Option<f64>,
        message: Option<String>,
    },
    Warning {
        source: Option<String>,
        message: String,
    },
    /// A component began or finished its first compile.
    Compiling {
        component: String,
        finished: bool,
    },
    /// What a component wrote to its own stderr during a call.
    GuestStderr(String),
    /// Why the server could not start.
    Failed(String),
    /// Any other line of the server's stderr.
    Log(String),
}

pub enum Answer {
    Accept(Object),
    Decline,
    Cancel,
}

#[derive(Clone)]
pub struct Handler(pub Arc<dyn Audience>);

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let mut capabilities = ClientCapabilities::default();
        if self.0.can_answer() {
            capabilities = ClientCapabilities::builder().enable_elicitation().build();
        }
        ClientConfig::new(capabilities, Implementation::new("toolcrib", env!("CARGO_PKG_VERSION")))
    }

    async fn on_progress(&self, report: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        self.0.hear(Notice::Progress { done: report.progress, total: report.total, message: report.message });
    }

    async fn on_logging_message(&self, log: LoggingMessageNotificationParam, _: NotificationContext<RoleClient>) {
        if log.level as u8 >= LoggingLevel::Warning as u8 {
            let message = log.data.as_str().map_or_else(|| log.data.to_string(), str::to_owned);
            self.0.hear(Notice::Warning { source: log.logger, message });
        }
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let audience = Arc::clone(&self.0);
        let ask = move || match request {
            ElicitRequestParams::FormElicitationParams { message, requested_schema, .. } if audience.can_answer() => {
                audience.answer(&message, &serde_json::to_value(requested_schema).unwrap_or_default())
            }
            _ => Answer::Decline,
        };
        Ok(match tokio::task::spawn_blocking(ask).await {
            Ok(Answer::Accept(fields)) => ElicitResult::new(ElicitationAction::Accept).with_content(fields.into()),
            Ok(Answer::Decline) => ElicitResult::new(ElicitationAction::Decline),
            Ok(Answer::Cancel) | Err(_) => ElicitResult::new(ElicitationAction::Cancel),
        })
    }
}
