//! Who a request is made for.

use std::sync::Arc;

/// It travels with each request, nested ones included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Principal {
    /// The user who started the server: its stdio client, or a loopback client where no token is required.
    #[default]
    Local,
    /// The holder of the bearer token with this name, or `oauth:SUBJECT` for one who signed in.
    Token(Arc<str>),
}

impl Principal {
    pub fn token(&self) -> Option<&str> {
        if let Self::Token(name) = self { Some(name) } else { None }
    }
}
