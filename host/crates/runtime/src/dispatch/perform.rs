//! Running work in a component: loading its code, admitting the call, and holding it to its limits.

use std::collections::HashSet;
use std::sync::Arc;

use toolcrib_capabilities::calls::Calls;
use toolcrib_capabilities::client;
use toolcrib_model::{Cause, Failure};
use toolcrib_sandbox::{Call, Program, Request};

use super::Runtime;
use crate::catalog::Component;
use crate::schedule;

/// What is being asked of a component, as the audit trail names it.
pub struct Task<'a> {
    pub component: &'a Component,
    pub name: &'a str,
    /// Recorded only if the operator has asked for arguments.
    pub arguments: Option<String>,
    pub request: Request,
}

impl Runtime {
    /// Runs `work` on a component under its limits, and audits it.
    pub(super) async fn perform<T, F>(
        self: &Arc<Self>,
        mut task: Task<'_>,
        work: impl FnOnce(Arc<Program>, Arc<Call>) -> F,
    ) -> Result<T, Failure>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Failure>> + Send + 'static,
    {
        let observation = self.observe(&mut task);
        let Task { component, request, .. } = &task;
        let mut made = None;
        let attempt = async {
            let slot = (request.depth == 0).then(|| component.queue.join()).transpose()?;
            let program = request.wait_for_compile(self.catalog.loader.program(&component.code)).await?;
            let unloadable = |error| {
                Cause::Unavailable.saying(format!("The component `{}` could not be loaded: {error:#}", component.name))
            };
            let program = program.map_err(unloadable)?;

            let (name, grants) = (Arc::clone(&component.name), Arc::clone(&component.grants));
            let call = made.insert(Call::new(name, grants, request.clone(), Some(Arc::downgrade(self) as _)));
            let admission = match slot {
                Some(slot) => Some(component.queue.admit(&self.running, slot, call).await?),
                // Callers that wait for each other's places would deadlock, so these use their parent's.
                None if request.parent.as_ref().is_some_and(|parent| self.may_lead(component, parent)) => None,
                None => Some(component.queue.admit_nested(call).await?),
            };
            // The admission lasts as long as the instance does, even after the reply has gone.
            let work = work(Arc::clone(&program), Arc::clone(call));
            let admitted = async move {
                let _admission = admission;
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
        self.finish_call(&task, made.as_deref(), observation, outcome)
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
