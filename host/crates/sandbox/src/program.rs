//! What can be asked of a component, whatever its format.

use std::sync::Arc;

use toolcrib_model::{Failure, ToolOutput};
use wasmtime::component::ComponentExportIndex;

use crate::Call;
use crate::format::Format;
use crate::format::native::{self, invoke, returned};
use crate::format::package::Archive;
use crate::instance::Launcher;

pub struct Program {
    code: Launcher,
    format: Format,
}

impl Program {
    pub(crate) fn new(code: Launcher) -> Self {
        Self { format: Format::of(code.linked.component()), code }
    }

    /// This program, which must be the JavaScript engine, set to run a package.
    pub fn running(&self, archive: Archive) -> Self {
        Self::new(Launcher { archive: Some(Arc::new(archive)), ..self.code.clone() })
    }

    /// The description, as JSON text, of a component that is not run to get it. `bytes` is its file.
    pub fn describe_from_types(&self, bytes: &[u8]) -> Option<Result<String, String>> {
        match &self.format {
            Format::Native(_) => None,
            Format::Plain(exports) => Some(exports.describe(bytes)),
        }
    }

    pub async fn describe(&self, call: &Arc<Call>) -> Result<String, Failure> {
        invoke(&self.code, call, self.export("tools", "describe"), (), |(description,)| Ok(description)).await
    }

    pub async fn call(&self, call: &Arc<Call>, tool: &str, arguments: &str) -> Result<ToolOutput, Failure> {
        match &self.format {
            Format::Native(exports) => exports.call(&self.code, call, tool, arguments).await,
            Format::Plain(exports) => exports.call(&self.code, call, tool, arguments).await,
        }
    }

    pub async fn list_resources(&self, call: &Arc<Call>) -> Result<String, Failure> {
        invoke(&self.code, call, self.export("resources", "list-resources"), (), returned).await
    }

    pub async fn read_resource(&self, call: &Arc<Call>, uri: &str) -> Result<Option<String>, Failure> {
        invoke(&self.code, call, self.export("resources", "read-resource"), (uri,), returned).await
    }

    pub async fn get_prompt(&self, call: &Arc<Call>, name: &str, arguments: &str) -> Result<String, Failure> {
        invoke(&self.code, call, self.export("prompts", "get-prompt"), (name, arguments), returned).await
    }

    /// No description promises this export, so its absence means no suggestions.
    pub async fn complete(&self, call: &Arc<Call>, request: &str) -> Result<Vec<String>, Failure> {
        match self.export("completions", "complete") {
            None => Ok(Vec::new()),
            function => invoke(&self.code, call, function, (request,), returned).await,
        }
    }

    /// Runs one round of background work.
    pub async fn work(&self, call: &Arc<Call>, job: crate::Job) -> Result<crate::Plan, Failure> {
        crate::format::worker::work(&self.code, call, job).await
    }

    /// Frees the last instance, once the reply to its call has gone.
    pub fn wipe_soon(&self) {
        Arc::clone(&self.code.spent).wipe_soon();
    }

    fn export(&self, interface: &str, function: &str) -> Option<ComponentExportIndex> {
        native::export(self.code.linked.component(), interface, function)
    }
}
