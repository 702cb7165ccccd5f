//! Components that export the `toolcrib:tool` interfaces.

use std::sync::Arc;

use toolcrib_model::{Cause, Failure, ToolOutput};
use wasmtime::component::{Component, ComponentExportIndex, ComponentNamedList, Lift, Lower};

use crate::Call;
use crate::instance::Launcher;
use crate::wit::types;

/// The WIT package's version. Wasmtime matches it with any other 1.x.
const VERSION: &str = "1.0.0";

pub struct Exports {
    /// Looked up once, since every call needs it.
    call: ComponentExportIndex,
}

impl Exports {
    pub fn of(component: &Component) -> Option<Self> {
        export(component, "tools", "call").map(|call| Self { call })
    }

    pub async fn call(
        &self,
        code: &Launcher,
        call: &Arc<Call>,
        tool: &str,
        arguments: &str,
    ) -> Result<ToolOutput, Failure> {
        invoke(code, call, Some(self.call), (tool, arguments), returned::<types::Output>).await.map(Into::into)
    }
}

pub fn export(component: &Component, interface: &str, function: &str) -> Option<ComponentExportIndex> {
    let interface = component.get_export_index(None, format!("toolcrib:tool/{interface}@{VERSION}").as_str())?;
    component.get_export_index(Some(&interface), function)
}

/// Runs one export, in a new instance unless the call has a kept one.
pub async fn invoke<P, R, T>(
    code: &Launcher,
    call: &Arc<Call>,
    function: Option<ComponentExportIndex>,
    parameters: P,
    convert: fn(R) -> Result<T, Failure>,
) -> Result<T, Failure>
where
    P: ComponentNamedList + Lower + Send + Sync,
    R: ComponentNamedList + Lift + Send + Sync + 'static,
{
    let function = function.ok_or_else(|| Cause::Unavailable.saying("The component does not export that function."))?;
    let mut running = code.start(call);
    let run = async {
        let (instance, store) = running.instance().await?;
        instance.get_typed_func::<P, R>(&mut *store, function)?.call_async(store, parameters).await
    };
    let outcome = run.await.map(convert);
    running.finish(outcome)
}

pub fn returned<T>((result,): (Result<T, types::Failure>,)) -> Result<T, Failure> {
    result.map_err(|failure| match failure {
        types::Failure::Message(message) => Cause::ToolError.saying(message),
        types::Failure::NeedsInput(needs) => Cause::NeedsInput.saying(needs),
    })
}
