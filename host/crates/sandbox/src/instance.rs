//! One instance, from its creation to its end. Every guest format runs through this.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use toolcrib_model::{Cause, Failure};
use wasmtime::Store;
use wasmtime::component::{Instance, InstancePre};

use crate::format::package::Archive;

use crate::spent::Spent;
use crate::state::{new_store, resume};
use crate::ticker::{Ticker, Ticking};
use crate::{Call, State, trap};

/// Compiled, linked code.
#[derive(Clone)]
pub struct Launcher {
    pub linked: InstancePre<State>,
    /// Present if the code is the engine, with a package to run.
    pub archive: Option<Arc<Archive>>,
    pub ticker: Arc<Ticker>,
    pub spent: Arc<Spent>,
}

/// An instance between two calls. It runs no code, and dropping it closes all that it has open.
pub struct KeptInstance {
    store: Store<State>,
    instance: Instance,
}

/// An instance during one call, which is interrupted on time.
pub struct Running<'a> {
    code: &'a Launcher,
    store: Store<State>,
    instance: Option<Instance>,
    _ticking: Ticking,
}

impl KeptInstance {
    /// In bytes.
    pub fn memory(&self) -> usize {
        self.store.data().memory.used()
    }
}

impl Launcher {
    pub fn start(&self, call: &Arc<Call>) -> Running<'_> {
        let (store, instance) = match call.kept.get().and_then(|kept| kept.lock().take()) {
            Some(KeptInstance { store, instance }) => (resume(store, call), Some(instance)),
            None => (new_store(self.linked.engine(), call, self.archive.clone()), None),
        };
        Running { code: self, store, instance, _ticking: self.ticker.keep_ticking() }
    }
}

impl Running<'_> {
    pub async fn instance(&mut self) -> wasmtime::Result<(Instance, &mut Store<State>)> {
        let instance = match self.instance {
            Some(kept) => kept,
            None => *self.instance.insert(self.code.linked.instantiate_async(&mut self.store).await?),
        };
        Ok((instance, &mut self.store))
    }

    /// Has the instance ended with this call, whatever the outcome.
    pub fn never_again(self) -> Self {
        Self { instance: None, ..self }
    }

    /// Ends the call, given its trap or what the guest returned. The instance ends too, unless it is to be kept and is sound.
    pub fn finish<T>(mut self, outcome: wasmtime::Result<Result<T, Failure>>) -> Result<T, Failure> {
        let state = self.store.data();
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
        let is_sound = outcome.as_ref().err().is_none_or(|it| matches!(it.cause, Cause::ToolError | Cause::NeedsInput));
        let keeper = state.call.kept.get().is_some().then(|| Arc::clone(&state.call));
        match keeper.filter(|call| is_sound && !call.is_over()).zip(self.instance) {
            Some((call, instance)) if self.store.data_mut().suspend() => {
                *call.kept.get().expect("it was checked").lock() = Some(KeptInstance { store: self.store, instance });
            }
            _ => self.code.spent.retire(self.store),
        }
        outcome
    }
}
