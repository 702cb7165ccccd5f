//! One instance, from its creation to its end. Every guest format runs through this.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use toolcrib_model::{Cause, Failure};
use wasmtime::Store;
use wasmtime::component::InstancePre;

use crate::spent::Spent;
use crate::state::new_store;
use crate::ticker::{Ticker, Ticking};
use crate::{Call, State, trap};

/// Compiled, linked code.
pub struct Launcher {
    pub linked: InstancePre<State>,
    pub ticker: Arc<Ticker>,
    pub spent: Arc<Spent>,
}

impl Launcher {
    /// A store for one call, which is interrupted on time for as long as the [`Ticking`] is held.
    pub fn start(&self, call: &Arc<Call>) -> (Store<State>, Ticking) {
        (new_store(self.linked.engine(), call), self.ticker.keep_ticking())
    }

    /// Ends the instance, given its trap or what the guest returned.
    pub fn finish<T>(&self, store: Store<State>, outcome: wasmtime::Result<Result<T, Failure>>) -> Result<T, Failure> {
        let state = store.data();
        let outcome = match outcome {
            Ok(Ok(value)) => Ok(value),
            Err(error) => {
                state.call.trapped.store(true, Ordering::Relaxed);
                Err(trap::explain(state, &error))
            }
            // A guest that handles being stopped or refused memory reports the symptom, so the cause is added.
            Ok(Err(_)) if state.call.is_over() => Err(state.call.interruption()),
            Ok(Err(Failure { cause: Cause::ToolError, message })) if trap::blames_memory(state, &message) => {
                let Failure { cause, message: reason } = trap::out_of_memory(state);
                Err(cause.saying(format!("{reason}\n\n{message}")))
            }
            Ok(failed) => failed,
        };
        self.spent.retire(store);
        outcome
    }
}
