//! What a server sends unasked: progress, warnings and questions.

use std::sync::Arc;

use rmcp::model::{
    ClientCapabilities, ClientConfig, ElicitRequestParams, ElicitResult, ElicitationAction, Implementation,
    LoggingLevel, LoggingMessageNotificationParam, ProgressNotificationParam,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ClientHandler, ErrorData, RoleClient};
use serde_json::Value;

use crate::schema::Object;

/// Whoever the client works for.
pub trait Audience: Send + Sync {
    fn hear(&self, notice: Notice);

    /// Whether [`Self::answer`] has someone to ask. Servers are told, and ask nothing otherwise.
    fn can_answer(&self) -> bool;

    /// Fills in a form, given as a JSON Schema. It may block.
    fn answer(&self, message: &str, form: &Value) -> Answer;
}

pub enum Notice<'a> {
    Progress {
        done: f64,
        total: Option<f64>,
        message: Option<&'a str>,
    },
    Warning {
        source: Option<&'a str>,
        message: &'a str,
    },
    /// A component began or finished its first compile.
    Compiling {
        component: &'a str,
        finished: bool,
    },
    /// What a component wrote to its own stderr during a call.
    GuestStderr(&'a str),
    /// Any other line of the server's stderr.
    Chatter(&'a str),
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
        self.0.hear(Notice::Progress {
            done: report.progress,
            total: report.total,
            message: report.message.as_deref(),
        });
    }

    async fn on_logging_message(&self, log: LoggingMessageNotificationParam, _: NotificationContext<RoleClient>) {
        if log.level as u8 >= LoggingLevel::Warning as u8 {
            let message = log.data.as_str().map_or_else(|| log.data.to_string(), str::to_owned);
            self.0.hear(Notice::Warning { source: log.logger.as_deref(), message: &message });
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
