//! The one way into a component, for clients and for other components: find the tool, check the
//! arguments, admit the call, hold it to its deadline, check the result, and audit it.

mod finish;
mod output;
mod perform;
mod prompts;
mod provided;
mod resources;
mod updates;

use std::path::PathBuf;
use std::sync::Arc;

use futures::future::BoxFuture;
use serde_json::Value;
use tokio::sync::Semaphore;
use toolcrib_model::{Cause, Failure, Home, Size, ToolOutput};
use toolcrib_sandbox::{Call, Program, Request, ToolCaller};

use self::finish::audited;
pub use self::output::Output;
use self::perform::Task;
pub use self::prompts::{Messages, Subject, Suggestions};
pub use self::resources::ResourceList;
use self::updates::ChangeFeed;
pub use self::updates::{ChangeListener, Subscription};
use crate::admission::MAX_RUNNING;
use crate::audit::{Audit, Record};
use crate::catalog::{Catalog, Loader, Snapshot, Tool};
use crate::{Host, Observer};

/// As much as a client may send. Parsed, they can take many times this of the host's memory.
const LARGEST_NESTED_ARGUMENTS: Size = Size(16 << 20);

/// Serves a home's tools, resources and prompts, and follows changes to its config and components.
pub struct Runtime {
    catalog: Catalog,
    audit: Audit,
    change_feed: ChangeFeed,
    /// The places that clients' calls run in.
    running: Arc<Semaphore>,
}

/// The options of a [`Runtime`].
pub struct Builder {
    host: Host,
    workspace: Vec<PathBuf>,
    observers: Vec<Arc<dyn Observer>>,
}

impl Builder {
    /// Absolute folders that replace the config's workspace.
    pub fn workspace(self, workspace: Vec<PathBuf>) -> Self {
        Self { workspace, ..self }
    }

    /// Adds an observer of calls and compiles.
    pub fn observer(mut self, observer: Arc<dyn Observer>) -> Self {
        self.observers.push(observer);
        self
    }

    /// Reads the home, and fails if its config is not valid. It must be called within a Tokio runtime.
    pub fn build(self) -> anyhow::Result<Arc<Runtime>> {
        let (audit, running) = (Audit::new(&self.host.home), Semaphore::new(MAX_RUNNING as usize).into());
        let catalog = Catalog::open(Loader::observed(self.host, self.observers), &self.workspace)?;
        Ok(Arc::new(Runtime { catalog, audit, change_feed: ChangeFeed::default(), running }))
    }
}

impl ToolCaller for Runtime {
    fn serves(&self, tool: &str) -> bool {
        self.catalog.current().tools.contains_key(tool)
    }

    /// The result is bounded by memory alone, since no client has to take it.
    fn call(
        self: Arc<Self>,
        name: String,
        arguments: String,
        request: Request,
    ) -> BoxFuture<'static, Result<ToolOutput, Failure>> {
        Box::pin(async move {
            if arguments.len() > LARGEST_NESTED_ARGUMENTS.bytes() {
                return Err(Cause::BadArguments.saying(format!(
                    "The arguments for `{name}` are over {LARGEST_NESTED_ARGUMENTS}. Pass less, or write the data to a file."
                )));
            }
            let unreadable =
                |error| Cause::BadArguments.saying(format!("The arguments for `{name}` are not JSON: {error}"));
            let arguments = serde_json::from_str(&arguments).map_err(unreadable)?;
            let check = |tool: &Tool, output| output::check(tool, &output).map(|_| output);
            self.call_tool(&name, arguments, request, check).await
        })
    }
}

impl Runtime {
    /// Starts to describe a runtime for a host.
    pub fn builder(host: Host) -> Builder {
        Builder { host, workspace: Vec::new(), observers: Vec::new() }
    }

    /// What is served.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// The home that it serves.
    pub fn home(&self) -> &Home {
        &self.catalog.loader.host.home
    }

    /// Calls a tool by the name that clients use, under its grants and limits, and audits the call.
    pub async fn call(self: &Arc<Self>, name: &str, arguments: Value, request: Request) -> Result<Output, Failure> {
        self.call_tool(name, arguments, request, output::for_client).await
    }

    async fn call_tool<T: Send + 'static>(
        self: &Arc<Self>,
        name: &str,
        mut arguments: Value,
        request: Request,
        finish: fn(&Tool, ToolOutput) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let served = self.snapshot_for(name, &request).await?;
        let Some(tool) = served.tools.get(name) else {
            self.audit.record(&Record::new(name, &request));
            return Err(Cause::UnknownTool.saying(served.explain_unknown(name)));
        };
        let audited = audited(&served, || arguments.to_string());
        let mut task = Task { component: &tool.component, name, arguments: audited, request };

        if let Err(errors) = tool.schemas().and_then(|schemas| schemas.input.accept(&mut arguments)) {
            let refusal = Cause::BadArguments.saying(format!("Invalid arguments for `{name}`:\n{errors}"));
            let observation = self.observe(&mut task);
            return self.finish_call(&task, None, observation, Err(refusal));
        }
        let (called, served, arguments) = (Arc::clone(tool), Arc::clone(&served), arguments.to_string());
        let work = move |program: Arc<Program>, call: Arc<Call>| async move {
            let mut output = program.call(&call, &called.described().name, &arguments).await?;
            provided::verify_content(&served, &called.component, &mut output.content)?;
            finish(&called, output)
        };
        let outcome = self.perform(task, work).await;
        if tool.described().annotations.is_none_or(|hints| hints.read_only_hint != Some(true)) {
            self.change_feed.report(&tool.component);
        }
        outcome
    }

    /// The current snapshot, unless the tool may belong to a drop-in that is still being compiled.
    async fn snapshot_for(&self, name: &str, request: &Request) -> Result<Arc<Snapshot>, Failure> {
        let settled = |served: &Snapshot| {
            let unprefixed = |component: &String| {
                served.config.components.get(component).is_some_and(|table| table.prefix == Some(false))
            };
            let may_own = |component| {
                name.split_once("__").map_or_else(|| unprefixed(component), |(prefix, _)| prefix == component)
            };
            served.tools.contains_key(name) || !served.pending.iter().any(may_own)
        };
        let current = self.catalog.current();
        if settled(&current) {
            return Ok(current);
        }
        request.wait_for_compile(self.catalog.wait_for(settled)).await
    }

    /// The first snapshot that `has` something, or in which no drop-in that could is still being compiled.
    pub async fn snapshot_with(
        &self,
        request: &Request,
        has: impl Fn(&Snapshot) -> bool,
    ) -> Result<Arc<Snapshot>, Failure> {
        request.wait_for_compile(self.catalog.wait_for(|served| has(served) || served.pending.is_empty())).await
    }
}
