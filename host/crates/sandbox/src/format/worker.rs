//! The export `toolcrib:background/worker`.

use std::sync::Arc;

use toolcrib_model::{Cause, Failure};
use wasmtime::component::{ComponentType, Lift, Lower};

use super::native::invoke;
use crate::Call;
use crate::instance::Launcher;

/// A kind of background work.
#[derive(Clone, Copy, PartialEq, Eq, Hash, ComponentType, Lower)]
#[component(enum)]
#[repr(u8)]
pub enum Job {
    /// Runs in every server, and again whenever a folder that it watches changes.
    #[component(name = "folders")]
    Folders,
    /// Runs in one server at a time.
    #[component(name = "shared")]
    Shared,
}

/// What a round of background work asks for next.
#[derive(ComponentType, Lift)]
#[component(record)]
pub struct Plan {
    /// How many items of work are left.
    pub remaining: u64,
    /// The folders to watch.
    pub watch: Vec<String>,
    /// Why some work failed.
    pub problem: Option<String>,
}

pub async fn work(code: &Launcher, call: &Arc<Call>, job: Job) -> Result<Plan, Failure> {
    let component = code.linked.component();
    let interface = component.get_export_index(None, "toolcrib:background/worker@1.0.0");
    let function = interface.and_then(|interface| component.get_export_index(Some(&interface), "work"));
    let returned = |(plan,): (Result<Plan, String>,)| plan.map_err(|message| Cause::ToolError.saying(message));
    invoke(code, call, function, (job,), returned).await
}
