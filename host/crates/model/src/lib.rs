//! The plain values that every other crate shares, and the files of a home that store them.

pub mod address;
mod config;
mod connected;
mod content;
mod denial;
mod description;
mod digest;
pub mod disk;
mod failure;
mod gauge;
mod grant;
mod home;
mod input;
pub mod json;
mod limits;
mod lock;
mod origin;
pub mod package;
mod permission;
mod principal;
mod schema;
mod scope;
pub mod secrets;
pub mod stand_in;
pub mod text;
pub mod versioned;
pub mod windows_path;

pub use self::config::{
    ComponentConfig, Config, HttpConfig, JournalConfig, NetworkConfig, OauthConfig, SecureUrl, Size, Timeout,
};
pub use self::connected::{Connected, Registration};
pub use self::content::{Content, Level, Media, ToolOutput};
pub use self::denial::{Access, Denial, Denials};
pub use self::description::*;
pub use self::digest::Digest;
pub use self::disk::normalize;
pub use self::failure::{Cause, Failure};
pub use self::gauge::{Gauge, Share};
pub use self::grant::{Entry, Form, GrantKey, Placement, SecretConfig};
pub use self::home::{Home, Trial, expand_tilde};
pub use self::input::{ClientFeature, ClientState, Needs};
pub use self::limits::Limits;
pub use self::lock::{Liveness, Lock};
pub use self::origin::{Origin, Rule};
pub use self::permission::Permission;
pub use self::principal::Principal;
pub use self::schema::{Object, Schema, Side};
pub use self::scope::Scope;
pub use self::secrets::Secrets;
