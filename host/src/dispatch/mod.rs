//! The one way into a component, for clients and for other components: find the tool, check the
//! arguments, admit the call, hold it to its deadline, check the result, and audit it.

mod admission;
mod clock;
mod correlation;
mod observe;
mod output;
mod prompts;
mod provided;
mod request;
mod resources;
mod schedule;
mod updates;

use std::collections::HashSet;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::Value;

pub use self::admission::{Gate, MOST_INSTANCES};
pub use self::correlation::{Correlation, REQUEST_ID};
use self::observe::Observation;
pub use self::output::Output;
pub use self::prompts::{Messages, Subject, Suggestions};
pub use self::request::{Event, Request, new_id};
pub use self::resources::Listing;
pub use self::schedule::{run, surviving_panics};
pub use self::updates::{Activity, Stirrings, Watch};
use crate::audit::{self, Audit, Outcome, Record};
use crate::catalog::{Catalog, Component, Snapshot, Tool};
use crate::config::Size;
use crate::failure::{Cause, Failure};
use crate::home::Home;
use crate::logging::about_request;
use crate::sandbox::wit::types;
use crate::sandbox::{Call, Program};
use crate::text;

/// A tool's own error can be as large as its memory. This fits any client.
const LONGEST_ERROR: usize = 80_000;

/// The denials shown to a model. The audit trail has more.
const MOST_DENIALS_SHOWN: usize = 3;

/// As much as a client may send. Parsed, they can take many times this of the host's memory.
const LARGEST_NESTED_ARGUMENTS: Size = Size(16 << 20);

const LONGEST_AUDITED_ARGUMENTS: usize = 2000;

pub struct Dispatcher {
    catalog: Catalog,
    audit: Audit,
    activity: Activity,
    home: Home,
}

/// What is being asked of a component, as the audit trail names it.
pub struct Task<'a> {
    pub component: &'a Component,
    pub name: &'a str,
    /// Recorded only if the operator has asked for arguments.
    pub arguments: Option<String>,
    pub request: Request,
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

    /// Runs `work` on a component under its limits, and audits it.
    pub async fn perform<T, F>(
        self: &Arc<Self>,
        mut task: Task<'_>,
        work: impl FnOnce(Arc<Program>, Arc<Call>) -> F,
    ) -> Result<T, Failure>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Failure>> + Send + 'static,
    {
        let observation = Observation::start(&mut task);
        let Task { component, request, .. } = &task;
        let mut made = None;
        let attempt = async {
            let ticket = (request.depth == 0).then(|| component.gate.join()).transpose()?;
            let program = request.uncharged(self.catalog.loader.program(&component.code)).await?;
            let unloadable = |error| {
                Cause::Unavailable.saying(format!("The component `{}` could not be loaded: {error:#}", component.name))
            };
            let program = program.map_err(unloadable)?;

            let call = Call::new(
                Arc::clone(&component.name),
                Arc::clone(&component.grants),
                request.clone(),
                Some(Arc::clone(self)),
            );
            let call = made.insert(call);
            let admission = match ticket {
                Some(ticket) => Some(component.gate.admit(ticket, call).await?),
                // Callers that wait for each other's places would deadlock, so these use their parent's.
                None if request.parent.as_ref().is_some_and(|parent| self.may_lead(component, parent)) => None,
                None => Some(component.gate.admit_nested(call).await?),
            };
            // The admission lasts as long as the instance does, even after the reply has gone.
            let work = work(program, Arc::clone(call));
            let admitted = async move {
                let _admission = admission;
                work.await
            };
            schedule::run(call, admitted).await
        };
        let outcome = attempt.await;
        self.conclude(&task, made.as_deref(), observation, outcome)
    }

    /// Whether a call to `from` may come, directly or through others, to call the component `to`.
    fn may_lead(&self, from: &Component, to: &str) -> bool {
        let served = self.catalog.current();
        let (mut seen, mut pending) = (HashSet::new(), vec![from]);
        while let Some(component) = pending.pop() {
            if *component.name == *to {
                return true;
            }
            let callees = component.grants.calls.iter().filter_map(|tool| Some(&*served.tools.get(tool)?.component));
            pending.extend(callees.filter(|callee| seen.insert(&callee.name)));
        }
        false
    }

    /// Adds the denials to a failure, and records the call.
    fn conclude<T>(
        &self,
        task: &Task,
        call: Option<&Call>,
        observation: Observation,
        outcome: Result<T, Failure>,
    ) -> Result<T, Failure> {
        let Task { component, name, arguments, request } = task;
        let (denied, more_denied) = call.map(|call| call.denials.take()).unwrap_or_default();
        let outcome = outcome.map_err(|mut failure| {
            if failure.cause == Cause::NeedsInput {
                return failure;
            }
            failure.message = text::shorten(&failure.message, LONGEST_ERROR).into_owned();
            // The last denials are the likeliest to have caused the failure.
            let telling: Vec<_> = denied.iter().filter(|denial| !denial.is_incidental()).collect();
            for denial in &telling[telling.len().saturating_sub(MOST_DENIALS_SHOWN)..] {
                let explanation = denial.explain(&component.name);
                if !failure.message.contains(&explanation) {
                    failure.message = format!("{}\n\n{explanation}", failure.message);
                }
                if failure.cause == Cause::ToolError {
                    failure.cause = Cause::Denied;
                }
            }
            failure
        });

        let stderr = call.map(|call| call.stderr.text()).unwrap_or_default();
        if !stderr.is_empty() {
            about_request!(INFO, request, component = &*component.name, "stderr: {}", text::one_line(&stderr));
        }
        let record = Record {
            version: audit::VERSION,
            time: audit::now(),
            request_id: (*request.id).into(),
            trace_id: request.trace.as_ref().map(|span| span.trace_id().to_string()),
            component: (*component.name).into(),
            digest: component.code.digest.as_str().into(),
            tool: (*name).into(),
            duration_ms: observation.elapsed_ms(),
            outcome: outcome.as_ref().map_or_else(|failure| Outcome::Failed(failure.cause), |_| Outcome::Ok),
            denied: denied.into_iter().map(|denial| denial.without(&component.grants.env_secrets)).collect(),
            more_denied: (more_denied > 0).then_some(more_denied),
            parent: request.parent.as_deref().map(Into::into),
            token: request.token.as_deref().map(Into::into),
            arguments: arguments.as_deref().map(Into::into),
        };
        self.audit.record(&record);
        observation.end(request, &record);
        outcome
    }
}

/// Arguments as the audit trail keeps them, if the operator has asked it to.
fn audited(served: &Snapshot, arguments: impl FnOnce() -> String) -> Option<String> {
    served.config.audit.arguments.then(|| text::shorten(&arguments(), LONGEST_AUDITED_ARGUMENTS).into_owned())
}
