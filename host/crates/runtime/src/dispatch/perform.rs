//! Running work in a component: loading its code, admitting the call, and holding it to its limits.

use std::collections::HashSet;
use std::sync::Arc;

use futures::FutureExt;
use toolcrib_capabilities::calls::Calls;
use toolcrib_capabilities::client;
use toolcrib_model::{Cause, Config, Failure};
use toolcrib_sandbox::{Call, Program, Request, ServerMemory};

use super::finish::Ending;
use super::{Runtime, changes};
use crate::admission::in_the_queue;
use crate::audit::Outcome;
use crate::catalog::{Component, Snapshot};
use crate::schedule;

/// What is being asked of a component, as the audit trail names it.
pub struct Task<'a> {
    pub component: &'a Component,
    pub name: &'a str,
    /// Recorded only if the operator has asked for arguments.
    pub arguments: Option<String>,
    /// Of the arguments, which are held while the call waits.
    pub size: usize,
    /// Whether its component says that it changes nothing.
    pub read_only: bool,
    pub config: &'a Config,
    pub request: Request,
}

impl<'a> Task<'a> {
    /// One that should only read, such as that of a resource.
    pub fn new(
        served: &'a Snapshot,
        component: &'a Component,
        name: &'a str,
        arguments: Option<String>,
        request: Request,
    ) -> Self {
        Self { component, name, arguments, size: 0, read_only: true, config: &served.config, request }
    }

    /// Only a standard component is taken at its word.
    pub fn may_change(&self) -> bool {
        !(self.read_only && self.component.standard) && self.component.grants.may_change()
    }
}

impl Runtime {
    /// Runs `work` on a component under its limits, and audits it.
    pub(super) async fn perform<T, F>(
        self: &Arc<Self>,
        task: Task<'_>,
        work: impl FnOnce(Arc<Program>, Arc<Call>) -> F,
    ) -> Result<T, Failure>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Failure>> + Send + 'static,
    {
        self.perform_with_note(task, work).await.map(|(done, _)| done)
    }

    /// The same, with what the caller should know about its changes.
    pub(super) async fn perform_with_note<T, F>(
        self: &Arc<Self>,
        mut task: Task<'_>,
        work: impl FnOnce(Arc<Program>, Arc<Call>) -> F,
    ) -> Result<(T, Option<String>), Failure>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Failure>> + Send + 'static,
    {
        let (observation, recording) = (self.observe(&mut task), self.record_changes(&mut task));
        let memory = ServerMemory {
            used: self.memory.used.clone(),
            budget: task.config.memory_budget.unwrap_or(self.memory.budget),
        };
        let arguments_held = memory.take(task.size);
        task.request.memory = Some(memory);
        let Task { component, request, .. } = &task;
        let (mut made, mut announced, mut turn) = (None, None, None);
        let attempt = async {
            let _held = arguments_held?;
            let slot =
                (request.depth == 0).then(|| component.queue.join(task.size, &component.grants.limits)).transpose()?;
            let program = request.wait_for_compile(self.catalog.loader.program(&component.code)).await?;
            let unloadable = |error| {
                Cause::Unavailable.saying(format!("The component `{}` could not be loaded: {error:#}", component.name))
            };
            let program = program.map_err(unloadable)?;

            let (name, grants) = (Arc::clone(&component.name), Arc::clone(&component.grants));
            let call = made.insert(Call::new(name, grants, request.clone(), Some(Arc::downgrade(self) as _)));
            let calls_back = request.parent.as_ref().is_some_and(|parent| self.may_lead(component, parent));
            if let Some(terms) = &component.kept_terms {
                let wait = async { Ok(self.catalog.loader.kept.take_turn(call, terms).await) };
                // The instance may be the very one that is waiting for this call.
                let taken =
                    if calls_back { wait.now_or_never().unwrap_or_else(busy) } else { call.bounded(wait).await };
                turn = Some(Arc::new(taken.map_err(in_the_queue)?));
            }
            let lanes = match slot {
                Some(_) => [component.queue.lanes.enter(call).await?, self.lanes.enter(call).await?],
                None => [None, None],
            };
            let admission = match slot {
                Some(slot) => Some(component.queue.admit(&self.running, slot, call).await?),
                // Callers that wait for each other's places would deadlock, so these use their parent's.
                None if calls_back => None,
                None => Some(component.queue.admit_nested(call).await?),
            };
            if call.grants.revoked.is_cancelled() {
                return Err(call.interruption());
            }
            announced = self
                .announced
                .as_ref()
                .filter(|_| task.may_change())
                .and_then(|it| it.begin(&task.record(Outcome::Running)));
            // The admission lasts as long as the instance does, even after the reply has gone.
            let work = work(Arc::clone(&program), Arc::clone(call));
            let held = (admission, lanes, turn.clone());
            let admitted = async move {
                let _held = held;
                work.await
            };
            let outcome = schedule::run(call, admitted).await;
            program.wipe_soon();
            if let Err(Failure { cause: Cause::NeedsInput, message }) = &outcome {
                client::permit(call, message)?;
            }
            outcome
        };
        let outcome = attempt.await;
        let report = match recording.zip(made.as_deref()) {
            Some((recording, call)) => recording.end(call, outcome.as_ref().err()).await,
            None => None,
        };
        // The turn has been held through any rollback, so that the next call does not see the files before it.
        let lost = turn.and_then(|turn| turn.note(outcome.is_err()));
        let notes: Vec<_> = report.as_ref().and_then(changes::note).into_iter().chain(lost).collect();
        let ending = Ending { call: made.as_deref(), report, notes };
        let outcome = self.finish_call(&task, ending, observation, outcome);
        // Only now that the trail has the call.
        drop(announced);
        outcome
    }

    /// Whether a call to `from` may come, directly or through others, to call the component `to`.
    fn may_lead(&self, from: &Component, to: &str) -> bool {
        let served = self.catalog.current();
        let (mut seen, mut pending) = (HashSet::new(), vec![from]);
        while let Some(component) = pending.pop() {
            if *component.name == *to {
                return true;
            }
            let callees = component
                .grants
                .get::<Calls>()
                .tools
                .iter()
                .filter_map(|tool| Some(&*served.tools.get(tool)?.component));
            pending.extend(callees.filter(|callee| seen.insert(&callee.name)));
        }
        false
    }
}

fn busy<T>() -> Result<T, Failure> {
    Err(Cause::Busy
        .saying("The tool's one instance is in a call, and a call that it may have made cannot wait for it."))
}
