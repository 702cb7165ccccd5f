//! The one way into a component, for clients and for other components: find the tool, check the
//! arguments, admit the call, hold it to its deadline, check the result, and audit it.

mod arguments;
mod background;
mod changes;
mod finish;
mod output;
mod page;
mod perform;
mod prompts;
mod provided;
mod resources;
mod updates;

use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use futures::future::BoxFuture;
use serde_json::Value;
use tokio::sync::Semaphore;
use toolcrib_capabilities::journal::Journal;
use toolcrib_model::{Cause, Failure, Gauge, Home, Principal, Size, ToolOutput};
use toolcrib_sandbox::{Call, Program, Request, ServerMemory, ToolCaller};

use self::finish::{Ending, audited, audited_text};
pub use self::output::Output;
use self::perform::Task;
pub use self::prompts::{Messages, Subject, Suggestions};
pub use self::resources::ResourceList;
use self::updates::ChangeFeed;
pub use self::updates::{ChangeListener, Subscription};
use crate::admission::MAX_RUNNING;
use crate::audit::{self, Audit, Record, Running};
use crate::catalog::{Catalog, Loader, Overrides, Snapshot, Tool};
use crate::lanes::Lanes;
use crate::servers::Registration;
use crate::{Host, Observer, machine};

/// As much as a client may send.
const LARGEST_NESTED_ARGUMENTS: Size = Size(16 << 20);

/// Serves a home's tools, resources and prompts, and follows changes to its config and components.
pub struct Runtime {
    catalog: Catalog,
    audit: Audit,
    /// The calls in flight that may change something. Absent where the home cannot be written.
    announced: Option<Arc<Running>>,
    journal: Arc<Journal>,
    /// With the budget that holds unless the config has one.
    memory: ServerMemory,
    change_feed: ChangeFeed,
    /// The places that clients' calls run in.
    running: Arc<Semaphore>,
    /// Each principal's part of those.
    lanes: Lanes,
}

/// The options of a [`Runtime`].
pub struct Builder {
    host: Host,
    overrides: Overrides,
    observers: Vec<Arc<dyn Observer>>,
}

impl Builder {
    /// Absolute folders that replace the config's workspace.
    pub fn workspace(mut self, workspace: Vec<PathBuf>) -> Self {
        self.overrides.workspace = workspace;
        self
    }

    /// With `true`, no component changes a file or a document, whatever the config says.
    pub fn read_only(mut self, read_only: bool) -> Self {
        self.overrides.read_only = read_only;
        self
    }

    /// Adds an observer of calls and compiles.
    pub fn observer(mut self, observer: Arc<dyn Observer>) -> Self {
        self.observers.push(observer);
        self
    }

    /// Reads the home, and fails if its config is not valid. It must be called within a Tokio runtime.
    pub fn build(self) -> anyhow::Result<Arc<Runtime>> {
        let home = self.host.home.clone();
        audit::recover(&home);
        // Before the config is read, so that a command either waits for this server or has finished already.
        let registration = Registration::begin(&home).map(Arc::new);
        Ok(Arc::new(Runtime {
            announced: registration.as_ref().map(|registration| Running::new(&home, &registration.liveness.name)),
            catalog: Catalog::open(Loader::observed(self.host, self.observers), self.overrides, registration)?,
            audit: Audit::new(&home),
            journal: Journal::new(&home),
            memory: ServerMemory { used: Gauge::default(), budget: machine::default_memory_budget() },
            change_feed: ChangeFeed::default(),
            running: Semaphore::new(MAX_RUNNING as usize).into(),
            lanes: Lanes::new(MAX_RUNNING as usize, Semaphore::MAX_PERMITS),
        }))
    }
}

impl ToolCaller for Runtime {
    fn serves(&self, tool: &str, request: &Request) -> bool {
        self.served_to(request).tools.contains_key(tool)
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
            let check = |tool: &Arc<Tool>, output| output::check(tool, &output).map(|_| output);
            self.call_tool(&name, arguments.into(), request, check).await.map(|(output, _)| output)
        })
    }
}

impl Runtime {
    /// Starts to describe a runtime for a host.
    pub fn builder(host: Host) -> Builder {
        Builder { host, overrides: Overrides::default(), observers: Vec::new() }
    }

    /// What is served.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// What is served now to the principal of a request.
    pub fn served_to(&self, request: &Request) -> Arc<Snapshot> {
        self.catalog.current().seen_by(request.scope.as_ref())
    }

    /// Ends the kept instances of a principal that has lost its access, so that nobody who takes its name finds them.
    pub fn end_instances_of(&self, principal: &Principal) {
        self.catalog.loader.kept.forget(principal);
    }

    /// The home that it serves.
    pub fn home(&self) -> &Home {
        &self.catalog.loader.host.home
    }

    /// Calls a tool by the name that clients use, under its grants and limits, and audits the call.
    pub async fn call(self: &Arc<Self>, name: &str, arguments: Value, request: Request) -> Result<Output, Failure> {
        self.call_with_json(name, arguments.to_string().into(), request).await
    }

    /// The same, with arguments that are still JSON text. Parsing them counts against the call's limits.
    pub async fn call_with_json(
        self: &Arc<Self>,
        name: &str,
        arguments: Bytes,
        mut request: Request,
    ) -> Result<Output, Failure> {
        request.page_size = request.page_size.into_iter().chain(self.catalog.current().config.page_size).min();
        let (page_size, shape) =
            (request.page_size, |tool: &Arc<Tool>, output| Ok((Arc::clone(tool), output::for_client(tool, output)?)));
        let outcome = self.call_tool(name, arguments, request, shape).await;
        let delivered = outcome.and_then(|((tool, output), note)| page::deliver(&tool, output, note, page_size));
        delivered.map_err(|failure| page::fit_error(failure, page_size))
    }

    async fn call_tool<T: Send + 'static>(
        self: &Arc<Self>,
        name: &str,
        text: Bytes,
        request: Request,
        finish: fn(&Arc<Tool>, ToolOutput) -> Result<T, Failure>,
    ) -> Result<(T, Option<String>), Failure> {
        let served = self.snapshot_for(name, &request).await?;
        let Some(tool) = served.tools.get(name) else {
            self.audit.record(&Record::new(name, &request));
            return Err(Cause::UnknownTool.saying(served.explain_unknown(name)));
        };
        let (size, read_only) = (text.len(), tool.described().is_read_only());
        let mut task = Task {
            size,
            read_only,
            ..Task::new(&served, &tool.component, name, audited_text(&served, &text), request)
        };

        let checked = arguments::are_quick_to_check(tool, &text).then(|| arguments::check(tool, &text, &mut |_| true));
        let checked = match checked.transpose() {
            Ok(checked) => checked,
            Err(refusal) => {
                let observation = self.observe(&mut task);
                return self.finish_call(&task, Ending::default(), observation, Err(refusal));
            }
        };
        let (called, snapshot) = (Arc::clone(tool), Arc::clone(&served));
        let work = move |program: Arc<Program>, call: Arc<Call>| async move {
            let arguments = match checked {
                Some(checked) => checked,
                None => arguments::check_within(&call, &called, &text).await?,
            };
            let mut output = program.call(&call, &called.described().name, &arguments).await?;
            if !output::is_quick_to_check(&called, &output) {
                call.leave_shared_thread().await;
            }
            provided::verify_content(&snapshot, &called.component, &mut output.content)?;
            finish(&called, output)
        };
        let outcome = self.perform_with_note(task, work).await;
        if !read_only {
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
        let served =
            if settled(&current) { current } else { request.wait_for_compile(self.catalog.wait_for(settled)).await? };
        Ok(served.seen_by(request.scope.as_ref()))
    }

    /// The first snapshot that `has` something, or in which no drop-in that could is still being compiled.
    pub async fn snapshot_with(
        &self,
        request: &Request,
        has: impl Fn(&Snapshot) -> bool,
    ) -> Result<Arc<Snapshot>, Failure> {
        let served =
            request.wait_for_compile(self.catalog.wait_for(|served| has(served) || served.pending.is_empty())).await?;
        Ok(served.seen_by(request.scope.as_ref()))
    }
}
