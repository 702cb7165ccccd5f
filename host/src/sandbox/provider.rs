//! The optional exports: resources, prompts and completions.

use std::sync::Arc;

use super::program::returned;
use super::{Call, Program};
use crate::failure::Failure;

impl Program {
    pub async fn list_resources(&self, call: &Arc<Call>) -> Result<String, Failure> {
        self.invoke(call, self.export("resources", "list-resources"), (), returned).await
    }

    pub async fn read_resource(&self, call: &Arc<Call>, uri: &str) -> Result<Option<String>, Failure> {
        self.invoke(call, self.export("resources", "read-resource"), (uri,), returned).await
    }

    pub async fn get_prompt(&self, call: &Arc<Call>, name: &str, arguments: &str) -> Result<String, Failure> {
        self.invoke(call, self.export("prompts", "get-prompt"), (name, arguments), returned).await
    }

    /// No description promises this export, so its absence means no suggestions.
    pub async fn complete(&self, call: &Arc<Call>, request: &str) -> Result<Vec<String>, Failure> {
        match self.export("completions", "complete") {
            None => Ok(Vec::new()),
            function => self.invoke(call, function, (request,), returned).await,
        }
    }
}
