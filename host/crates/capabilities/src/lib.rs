//! Everything that a component can reach. All of it is linked for every component, and denied unless granted.
//!
//! Each capability is a module with a type that implements `Capability`, and a line in `ALL`.

pub mod background;
mod boundaries;
pub mod calls;
mod capability;
pub mod client;
mod context;
pub mod database;
pub mod embeddings;
mod fence;
pub mod folders;
pub mod journal;
pub mod net;
pub mod network;
pub mod settings;
pub mod store;
mod user_files;

use toolcrib_model::{Access, ComponentConfig, Form, GrantKey, Limits, Permission, Requests};
use toolcrib_sandbox::{Grants, State};
use wasmtime::component::Linker;

pub use self::boundaries::{Boundaries, Folder, PathError, is_url};
use self::capability::{Declaration, declare};
pub use self::capability::{GrantContext, GrantError};
pub use self::fence::Fence;
pub use self::user_files::lease::has_writer;

const ALL: &[Declaration] = &[
    declare::<net::Net>(),
    declare::<folders::Folders>(),
    declare::<database::Databases>(),
    declare::<store::records::SharedRecords>(),
    declare::<embeddings::Embeddings>(),
    declare::<background::Background>(),
    declare::<calls::Calls>(),
    declare::<client::Client>(),
    declare::<settings::Settings>(),
    declare::<context::Context>(),
];

/// Every kind of grant, in the order in which they are shown: secrets last.
pub fn keys() -> Vec<&'static GrantKey> {
    let mut keys: Vec<_> = ALL.iter().flat_map(|capability| capability.keys).copied().collect();
    keys.sort_by_key(|key| key.form == Form::Headers);
    keys
}

/// The kind of denial that the audit log stores under a name.
pub fn access(name: &str) -> Option<Access> {
    let declared = ALL.iter().flat_map(|capability| capability.denials).copied();
    declared.chain(keys().into_iter().map(Access::from)).chain([Access::FORBIDDEN]).find(|access| access.name == name)
}

/// The grants that a component's description asks for.
pub fn asked(requests: &Requests) -> Vec<Permission> {
    let entries = |key| requests.entries(key).into_iter().flatten().map(move |entry| Permission { key, entry });
    keys().into_iter().flat_map(entries).collect()
}

/// What is in effect for a standard component: what it asks for, except where a key was written.
/// The error is about an endpoint setting.
pub fn with_defaults(mut table: ComponentConfig, requests: &Requests) -> Result<ComponentConfig, String> {
    let mut requests = requests.clone();
    let endpoints = net::follow_endpoints(&table, &mut requests)?;
    table.granted.extend(asked(&requests).into_iter().filter(|default| !table.written.contains_key(default.key.name)));
    table.granted.extend(endpoints);
    let order = keys();
    table.granted.sort_by_key(|held| order.iter().position(|key| *key == held.key));
    table.concurrency = table.concurrency.or(requests.concurrency);
    Ok(table)
}

/// Checks a component's table, and makes its grants ready for calls.
pub fn resolve(component: &str, table: &ComponentConfig, context: &GrantContext) -> Result<Grants, GrantError> {
    let all = ALL.iter().map(|capability| (capability.resolve)(component, table, context));
    Ok(Grants { all: all.collect::<Result<_, _>>()?, limits: Limits::from_config(table), ..Grants::default() })
}

/// Grants that reach nothing.
pub fn no_grants(limits: Limits) -> Grants {
    Grants { all: ALL.iter().map(|capability| (capability.nothing)()).collect(), limits, ..Grants::default() }
}

/// Grants that reach nothing but a scratch folder, which is `HOME`. `env` is taken as it is, and draws on no secret.
pub fn scratch_grants(limits: Limits, folder: &std::path::Path, env: Vec<(String, String)>) -> Grants {
    let mut grants = no_grants(limits);
    grants.set(folders::Folders::default().with_private(folder.into()));
    grants.set(settings::Settings::literal(env));
    grants
}

pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    ALL.iter().try_for_each(|capability| (capability.link)(linker))
}
