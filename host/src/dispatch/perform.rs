//! Running work in a component: loading its code, admitting the call, and holding it to its limits.

use std::collections::HashSet;
use std::sync::Arc;

use super::observe::Observation;
use super::{Dispatcher, Request, schedule};
use crate::catalog::Component;
use crate::failure::{Cause, Failure};
use crate::sandbox::{Call, Program};

/// What is being asked of a component, as the audit trail names it.
pub struct Task<'a> {
    pub component: &'a Component,
    pub name: &'a str,
    /// Recorded only if the operator has asked for arguments.
    pub arguments: Option<String>,
    pub request: Request,
}

impl Dispatcher {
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
}
