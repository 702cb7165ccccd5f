//! What the operator trusts each component with: where it came from, what it asks for, what it was
//! granted, and whose data it has. Commands change these; the server only reads the result.

pub mod data;
pub mod difference;
mod edit;
mod installed;
pub mod offer;
mod permission;
mod profile;
pub mod source;
mod standing;
pub mod verdict;
pub mod wassette;

pub use self::edit::Edit;
pub use self::installed::Installed;
pub use self::permission::Permission;
pub use self::profile::Profile;
pub use self::standing::{Standing, secret_uses};
