//! What the operator trusts each component with: where it came from, what it asks for, what it was
//! granted, and whose data it has. Commands change these; the server only reads the result.

pub mod assess;
pub mod backup;
mod configured;
pub mod data;
pub mod difference;
mod edit;
pub mod embedding_models;
mod installed;
pub mod package;
mod profile;
mod removal;
mod replacement;
pub mod source;
pub mod store;
pub mod verdict;
pub mod wassette;
pub mod workspace;

pub use self::configured::{Configured, secret_uses};
pub use self::edit::Edit;
pub use self::installed::Installed;
pub use self::profile::Profile;
pub use self::removal::{Removal, remove};
pub use self::replacement::{Predecessor, Replacement};
