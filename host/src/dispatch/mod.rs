//! The one way into a component, for clients and for other components: find the tool, check the
//! arguments, admit the call, hold it to its deadline, check the result, and audit it.

mod admission;
mod backlog;
mod clock;
mod conclude;
mod correlation;
mod observe;
mod output;
mod perform;
mod prompts;
mod provided;
mod request;
mod resources;
mod schedule;
mod updates;

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::Value;

pub use self::admission::{Gate, MOST_INSTANCES};
pub use self::backlog::Backlog;
use self::conclude::audited;
pub use self::correlation::{Correlation, REQUEST_ID};
use self::observe::Observation;
pub use self::output::Output;
pub use self::perform::Task;
pub use self::prompts::{Messages, Subject, Suggestions};
pub use self::request::{Event, Request, new_id};
pub use self::resources::Listing;
pub use self::schedule::{run, surviving_panics};
pub use self::updates::{Activity, Stirrings, Watch};
use crate::audit::{Audit, Record};
use crate::catalog::{Catalog, Snapshot, Tool};
use crate::config::Size;
use crate::failure::{Cause, Failure};
use crate::home::Home;
use crate::sandbox::wit::types;
use crate::sandbox::{Call, Program};

/// As much as a client may send. Parsed, they can take many times this of the host's memory.
const LARGEST_NESTED_ARGUMENTS: Size = Size(16 << 20);

pub struct Dispatcher {
    catalog: Catalog,
    audit: Audit,
    activity: Activity,
    home: Home,
}

impl Dispatcher {
    pub fn new(home: &Home, catalog: Catalog) -> Arc<Self> {
        Arc::new(Self { catalog, audit: Audit::new(home), activity: Activity::default(), home: home.clone() })
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn activity(&self) -> &Activity {
        &self.activity
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    /// A client's call.
    pub async fn call(self: &Arc<Self>, name: &str, arguments: Value, request: Request) -> Result<Output, Failure> {
        self.call_tool(name, arguments, request, output::for_client).await
    }

    /// A component's call. Its result is bounded by memory alone. Boxed, since it is recursive.
    pub fn call_nested<'a>(
        self: &'a Arc<Self>,
        parent: &'a Call,
        name: &'a str,
        arguments: &'a str,
    ) -> BoxFuture<'a, Result<types::Output, Failure>> {
        let call = async move {
            let request = Request::nested(parent)?;
            if arguments.len() > LARGEST_NESTED_ARGUMENTS.bytes() {
                return Err(Cause::BadArguments.saying(format!(
                    "The arguments for `{name}` are over {LARGEST_NESTED_ARGUMENTS}. Pass less, or write the data to a file."
                )));
            }
            let unreadable =
                |error| Cause::BadArguments.saying(format!("The arguments for `{name}` are not JSON: {error}"));
            let arguments = serde_json::from_str(arguments).map_err(unreadable)?;
            let check = |tool: &Tool, output| output::check(tool, &output).map(|_| output);
            self.call_tool(name, arguments, request, check).await
        };
        call.boxed()
    }

    async fn call_tool<T: Send + 'static>(
        self: &Arc<Self>,
        name: &str,
        mut arguments: Value,
        request: Request,
        finish: fn(&Tool, types::Output) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let served = self.snapshot_for(name, &request).await?;
        let Some(tool) = served.tools.get(name) else {
            self.audit.record(&Record::of_unknown_tool(name, &request));
            return Err(Cause::UnknownTool.saying(served.explain_unknown(name)));
        };
        let audited = audited(&served, || arguments.to_string());
        let mut task = Task { component: &tool.component, name, arguments: audited, request };

        if let Err(errors) = tool.schemas().and_then(|schemas| schemas.input.accept(&mut arguments)) {
            let refusal = Cause::BadArguments.saying(format!("Invalid arguments for `{name}`:\n{errors}"));
            let observation = Observation::start(&mut task);
            return self.conclude(&task, None, observation, Err(refusal));
        }
        let (called, served, arguments) = (Arc::clone(tool), Arc::clone(&served), arguments.to_string());
        let work = move |program: Arc<Program>, call: Arc<Call>| async move {
            let mut output = program.call(&call, &called.described().name, &arguments).await?;
            provided::vouch_for_content(&served, &called.component, &mut output.content)?;
            finish(&called, output)
        };
        let outcome = self.perform(task, work).await;
        if tool.described().annotations.is_none_or(|hints| hints.read_only_hint != Some(true)) {
            self.activity.report(&tool.component);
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
        request.uncharged(self.catalog.wait_for(settled)).await
    }

    /// The first snapshot that `has` something, or in which no drop-in that could is still being compiled.
    pub async fn snapshot_with(
        &self,
        request: &Request,
        has: impl Fn(&Snapshot) -> bool,
    ) -> Result<Arc<Snapshot>, Failure> {
        request.uncharged(self.catalog.wait_for(|served| has(served) || served.pending.is_empty())).await
    }
}
