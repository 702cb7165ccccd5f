//! What a capability declares, and what it is given.

use std::marker::PhantomData;
use std::sync::Arc;

use toolcrib_model::{Access, ComponentConfig, GrantKey, Home, Secrets};
use toolcrib_sandbox::{Call, CurrentCall, Grant, State};
use wasmtime::component::{HasData, Linker, ResourceTable};
use wasmtime_wasi::WasiCtx;

use crate::boundaries::Boundaries;
use crate::fence::Fence;
use crate::network::Network;

/// Implemented by the type that holds one component's grant. Its default grants nothing.
pub trait Capability: Grant + Default {
    /// Its keys in a component's table.
    const KEYS: &[&GrantKey];

    /// Kinds of denial beyond the one that each key has.
    const DENIALS: &[Access] = &[];

    /// What it keeps for one instance.
    type State: Default + Send + 'static;

    fn resolve(component: &str, table: &ComponentConfig, context: &GrantContext) -> Result<Self, GrantError>;

    /// Adds its interfaces, which are implemented on its [`View`].
    fn link(linker: &mut Linker<State>) -> wasmtime::Result<()>;
}

/// What every component's grants are resolved against.
pub struct GrantContext {
    pub home: Home,
    pub boundaries: Boundaries,
    pub network: Arc<Network>,
    pub models: Arc<crate::embeddings::ModelCache>,
    pub store: Option<Arc<crate::store::SharedStore>>,
    pub secrets: Secrets,
    pub fence: Arc<Fence>,
    pub read_only: bool,
    /// The names of the built-in components.
    pub standard: Vec<&'static str>,
    /// The program that runs worker processes, if there is one.
    pub helper: Option<std::path::PathBuf>,
}

/// Why a component's table cannot take effect.
pub enum GrantError {
    /// The config is wrong at this key.
    Invalid { key: &'static str, reason: String },
    /// What this key names cannot be used now, through no fault of the config.
    Unavailable { key: &'static str, reason: String },
    /// This secret is not set, which disables the component alone.
    MissingSecret(String),
}

impl crate::PathError {
    pub(crate) fn at(self, key: &'static GrantKey) -> GrantError {
        match self {
            Self::Invalid(reason) => GrantError::Invalid { key: key.name, reason },
            Self::Unavailable(reason) => GrantError::Unavailable { key: key.name, reason },
        }
    }
}

impl GrantError {
    pub(crate) fn at(key: &'static GrantKey) -> impl Fn(String) -> Self {
        move |reason| Self::Invalid { key: key.name, reason }
    }
}

/// All that a capability sees of an instance.
pub struct View<'a, C: Capability> {
    pub call: &'a Arc<Call>,
    pub current: &'a CurrentCall,
    pub grant: &'a C,
    pub state: &'a mut C::State,
    pub table: &'a mut ResourceTable,
    pub wasi: &'a mut WasiCtx,
}

pub fn view<C: Capability>(state: &mut State) -> View<'_, C> {
    let (call, current, wasi, (state, _)) = state.parts::<(C::State, PhantomData<C>)>();
    View { call, current, grant: call.grants.get(), state, table: wasi.table, wasi: wasi.ctx }
}

/// Names a capability's [`View`] to the `add_to_linker` functions that Wasmtime generates.
pub struct Has<C>(PhantomData<C>);

impl<C: Capability> HasData for Has<C> {
    type Data<'a> = View<'a, C>;
}

type Resolve = fn(&str, &ComponentConfig, &GrantContext) -> Result<Box<dyn Grant>, GrantError>;

/// A capability without its type, so that all can be in one list.
pub struct Declaration {
    pub keys: &'static [&'static GrantKey],
    pub denials: &'static [Access],
    pub resolve: Resolve,
    pub nothing: fn() -> Box<dyn Grant>,
    pub link: toolcrib_sandbox::Link,
}

pub const fn declare<C: Capability>() -> Declaration {
    let resolve: Resolve = |component, table, context| Ok(Box::new(C::resolve(component, table, context)?));
    Declaration { keys: C::KEYS, denials: C::DENIALS, resolve, nothing: || Box::new(C::default()), link: C::link }
}
