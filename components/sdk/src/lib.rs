//! Write toolcrib tools as typed Rust functions.
//!
//! ```ignore
//! use toolcrib_sdk::{component, tool};
//!
//! /// Greets someone by name.
//! #[tool(read_only)]
//! fn greet(
//!     /// Who to greet.
//!     name: String,
//! ) -> String {
//!     format!("Hello, {name}!")
//! }
//!
//! component! { tools: [greet] }
//! ```
//!
//! Files and settings work through `std::fs` and `std::env`. Tools stay plain functions, so
//! `cargo test` runs them natively; only [`http`], [`database`], [`calls`] and the writing
//! half of [`files`] need the host.
//!
//! Beyond tools, a component can offer a [`mod@resource`] or a [`mod@prompt`], suggest their arguments
//! ([`completion`]), and ask the user or the model a question ([`client`]).

pub mod calls;
pub mod client;
pub mod completion;
pub mod context;
pub mod database;
#[doc(hidden)]
pub mod definition;
mod error;
#[doc(hidden)]
pub mod export;
pub mod files;
pub mod http;
mod offer;
mod output;
pub mod page;
pub mod prompt;
pub mod resource;
mod schema;

pub use error::{Error, Result};
pub use output::{Output, Reply, WithText};
pub use schema::Record;
pub use serde_json::{Value, json};
pub use toolcrib_sdk_macros::{data, prompt, resource, tool};
pub use {schemars, serde, serde_json};

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "provider",
        pub_export_macro: true,
        default_bindings_module: "toolcrib_sdk::bindings",
        additional_derives: [PartialEq],
    });
}
