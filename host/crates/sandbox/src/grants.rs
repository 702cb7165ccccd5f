//! What one component may reach, checked and ready for its calls.

use std::any::Any;

use tokio_util::sync::CancellationToken;
use toolcrib_model::Limits;
use wasmtime_wasi::WasiCtxBuilder;

/// One capability's part of [`Grants`].
pub trait Grant: Any + Send + Sync {
    /// What can be reached, one short phrase each.
    fn summary(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether using it can block a thread in the operating system.
    fn may_block(&self) -> bool {
        false
    }

    /// Whether using it can change anything outside the sandbox.
    fn may_change(&self) -> bool {
        false
    }

    /// Adjusts the WASI context of each new instance.
    fn set_up(&self, _wasi: &mut WasiCtxBuilder) {}

    /// Readies a kept instance for another call, by resetting whatever the capability counts or holds for one.
    /// False if the instance cannot be kept.
    fn end_call(&self, _state: &mut crate::State) -> bool {
        true
    }

    /// Values that the component is given and that must not be recorded.
    fn secret_values(&self) -> &[String] {
        &[]
    }
}

#[derive(Default)]
pub struct Grants {
    pub all: Vec<Box<dyn Grant>>,
    pub limits: Limits,
    /// Fires when the operator has taken any of this away, and stops the calls that hold it.
    pub revoked: CancellationToken,
}

impl Grants {
    pub fn get<G: Grant>(&self) -> &G {
        let found = self.all.iter().find_map(|grant| (&**grant as &dyn Any).downcast_ref());
        found.expect("each linked capability has a grant, if only an empty one")
    }

    /// Replaces the grant of this type.
    pub fn set<G: Grant>(&mut self, grant: G) {
        self.all.retain(|held| !(&**held as &dyn Any).is::<G>());
        self.all.push(Box::new(grant));
    }

    pub fn may_change(&self) -> bool {
        self.all.iter().any(|grant| grant.may_change())
    }

    pub fn summary(&self) -> Vec<String> {
        self.all.iter().flat_map(|grant| grant.summary()).collect()
    }
}
