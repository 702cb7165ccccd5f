//! One round of a component's background work, dispatched as any call is.

use std::fs::{File, TryLockError};
use std::sync::Arc;

use toolcrib_capabilities::background::{self, BACKGROUND, Background};
use toolcrib_model::{Cause, Denial, Failure, Home, Scope, disk};
use toolcrib_sandbox::{Job, Plan, Program, Request};

use super::{Runtime, Task};

/// A round's name in the audit trail, which has only those that fail, are denied something or make a change.
pub(super) const ROUND: &str = "background/work";

impl Runtime {
    /// Runs one round of a component's background work now. `None` if another process is running its shared job.
    /// `data_name` is the component's name, followed by `@SPACE` for the work of a space.
    pub async fn work(
        self: &Arc<Self>,
        data_name: &str,
        job: Job,
        mut request: Request,
    ) -> Result<Option<Plan>, Failure> {
        let (name, space) = Home::split_data_name(data_name);
        request.scope = space.map(|_| Scope::of_space(space).into());
        let served = self.served_to(&request);
        let component = served.components.get(name);
        let component = component.ok_or_else(|| Cause::Unavailable.saying(format!("`{name}` is not served.")))?;
        let grant = component.grants.get::<Background>();
        if !grant.is_granted() {
            return Err(Cause::Denied.saying(Denial::new(BACKGROUND, "background").explain(name)));
        } else if !grant.may_run() {
            return Err(Cause::Denied.saying("The config has `read_only = true`, so no background work runs."));
        }
        let unlockable = |error| Cause::Unavailable.saying(format!("cannot lock the background work: {error}"));
        let lock = (job == Job::Shared).then(|| self.lock_file(data_name)).transpose().map_err(unlockable)?;
        match lock.as_ref().map_or(Ok(()), File::try_lock) {
            Err(TryLockError::WouldBlock) => return Ok(None),
            locked => locked.map_err(|error| unlockable(error.into()))?,
        }
        let task = Task::new(&served, component, ROUND, None, request);
        let work = move |program: Arc<Program>, call| async move {
            let _held = lock;
            program.work(&call, job).await
        };
        let plan = self.perform(task, work).await;
        if job == Job::Folders {
            self.change_feed.report(component);
        }
        plan.map(Some)
    }

    /// One process locks it at a time, and the system releases it if that one dies.
    fn lock_file(&self, name: &str) -> std::io::Result<File> {
        let folder = background::folder(self.home());
        disk::create_private_folder(&folder)?;
        disk::private_file().write(true).open(folder.join(format!("{name}.lock")))
    }
}
