//! Runs WebAssembly components as tools, each call in a fresh sandbox that reaches only what its home grants.
//!
//! [`Runtime::builder`] makes a runtime from a [`Host`]. It speaks no protocol, runs on the caller's Tokio
//! runtime, and keeps no global state: its tasks and threads end when it is dropped. See `examples/embed.rs`.
//!
#![doc = concat!("```no_run\n", include_str!("../examples/embed.rs"), "```")]
#![deny(missing_docs)]

mod admission;
pub mod audit;
mod background;
mod catalog;
mod dispatch;
mod host;
mod kept;
mod lanes;
mod machine;
mod observer;
mod schedule;
mod servers;

pub use toolcrib_model::{Cause, Content, Failure, Home, Principal, Scope};
pub use toolcrib_sandbox::{Backlog, Event, Job, Plan, Protocol, Request, about_request, new_id};

pub use self::catalog::{
    Catalog, Code, Component, DescribeOutcome, Loader, Policy, Problem, Prompt, Snapshot, Tool, cache, code, compiler,
};
pub use self::dispatch::{
    Builder, ChangeListener, Messages, Output, ResourceList, Runtime, Subject, Subscription, Suggestions,
};
pub use self::host::{Host, Standard, check_name};
pub use self::observer::{CallObserver, Observer};
pub use self::schedule::catch_panics;
pub use self::servers::{await_servers, running_servers};
