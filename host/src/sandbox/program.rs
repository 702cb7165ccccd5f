//! Compiled, linked code, and calling its exports in a fresh instance.

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use wasmtime::component::{Component, ComponentExportIndex, ComponentNamedList, InstancePre, Lift, Lower};

use super::plain::{self, Exports, Function};
use super::state::new_store;
use super::ticker::Ticker;
use super::wit::types;
use super::{Call, State, spent, trap};
use crate::capability::client;
use crate::failure::{Cause, Failure};

/// The WIT package's version. Wasmtime matches it with any other 1.x.
const VERSION: &str = "1.0.0";

pub struct Program {
    linked: InstancePre<State>,
    call: Option<ComponentExportIndex>,
    /// For a component that does not export `tools`.
    plain: Option<Exports>,
    ticker: Arc<Ticker>,
    empty_folder: Arc<File>,
}

impl Program {
    pub(super) fn new(linked: InstancePre<State>, ticker: Arc<Ticker>, empty_folder: Arc<File>) -> Self {
        let call = export(linked.component(), "tools", "call");
        let plain = call.is_none().then(|| Exports::of(linked.component()));
        Self { call, plain, linked, ticker, empty_folder }
    }

    /// The component's description, as JSON text.
    pub async fn describe(&self, call: &Arc<Call>) -> Result<String, Failure> {
        let function = export(self.linked.component(), "tools", "describe");
        self.invoke(call, function, (), |_, (description,)| Ok(description)).await
    }

    /// Its functions, if it is a plain WIT component, which cannot describe itself.
    pub fn plain(&self) -> Option<&Exports> {
        self.plain.as_ref()
    }

    pub async fn call(&self, call: &Arc<Call>, tool: &str, arguments: &str) -> Result<types::Output, Failure> {
        match self.plain.as_ref().and_then(|exports| exports.function(tool)) {
            Some(function) => self.invoke_plain(call, function, arguments).await,
            None => self.invoke(call, self.call, (tool, arguments), returned).await,
        }
    }

    /// Like `invoke`, for a function whose type is known only now.
    async fn invoke_plain(
        &self,
        call: &Arc<Call>,
        function: &Function,
        arguments: &str,
    ) -> Result<types::Output, Failure> {
        let (parameters, mut results) = function.prepare(arguments)?;
        let _ticking = self.ticker.keep_ticking();
        let mut store = new_store(self.linked.engine(), call, &self.empty_folder);
        let run = async {
            let instance = self.linked.instantiate_async(&mut store).await?;
            let function =
                instance.get_func(&mut store, function.index).expect("the index is of this component's function");
            function.call_async(&mut store, &parameters, &mut results).await
        };
        let outcome = match run.await {
            // Once there is a result, only the guest's tidying up can have failed, in memory that is about to go.
            // componentize-js 0.19 often does there, after `fetch`, by freeing a buffer twice.
            Err(error) if !plain::has_returned(&results) => Err(trap::explain(store.data(), &error)),
            _ => returned(store.data(), (plain::outcome(results.pop()),)),
        };
        spent::retire(store);
        outcome
    }

    /// The addresses of its compiled code.
    pub(super) fn image(&self) -> Range<usize> {
        let image = self.linked.component().image_range();
        image.start as usize..image.end as usize
    }

    pub(super) fn export(&self, interface: &str, function: &str) -> Option<ComponentExportIndex> {
        export(self.linked.component(), interface, function)
    }

    /// Runs one export in a new instance, which never runs again.
    pub(super) async fn invoke<P, R, T>(
        &self,
        call: &Arc<Call>,
        function: Option<ComponentExportIndex>,
        parameters: P,
        finish: impl FnOnce(&State, R) -> Result<T, Failure>,
    ) -> Result<T, Failure>
    where
        P: ComponentNamedList + Lower + Send + Sync,
        R: ComponentNamedList + Lift + Send + Sync + 'static,
    {
        let function =
            function.ok_or_else(|| Cause::Unavailable.saying("The component does not export that function."))?;
        let _ticking = self.ticker.keep_ticking();
        let mut store = new_store(self.linked.engine(), call, &self.empty_folder);
        let run = async {
            let instance = self.linked.instantiate_async(&mut store).await?;
            instance.get_typed_func::<P, R>(&mut store, function)?.call_async(&mut store, parameters).await
        };
        let outcome = match run.await {
            Ok(results) => finish(store.data(), results),
            Err(error) => Err(trap::explain(store.data(), &error)),
        };
        spent::retire(store);
        outcome
    }
}

fn export(component: &Component, interface: &str, function: &str) -> Option<ComponentExportIndex> {
    let interface = component.get_export_index(None, format!("toolcrib:tool/{interface}@{VERSION}").as_str())?;
    component.get_export_index(Some(&interface), function)
}

/// A guest that handles being stopped or refused memory reports the symptom, so the cause is added.
pub(super) fn returned<T>(state: &State, (result,): (Result<T, types::Failure>,)) -> Result<T, Failure> {
    result.map_err(|failure| match failure {
        _ if state.call.is_over() => state.call.interruption(),
        types::Failure::Message(message) if state.memory.exceeded => {
            Cause::OutOfMemory.saying(format!("{}\n\n{message}", trap::out_of_memory(state)))
        }
        types::Failure::Message(message) => Cause::ToolError.saying(message),
        types::Failure::NeedsInput(needs) => {
            client::permit(&state.call, &needs).err().unwrap_or(Cause::NeedsInput.saying(needs))
        }
    })
}
