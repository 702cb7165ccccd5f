//! How a tool fails.

use std::fmt::Display;

use crate::bindings::toolcrib::tool::types::Failure;

/// A tool's result.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure that the caller sees as an `isError` result.
///
/// Anything that can be displayed converts to it, so `?` works on any error and on strings.
/// That conversion is why it does not implement `Display` itself.
#[derive(Debug, PartialEq)]
pub struct Error(pub(crate) Failure);

impl Error {
    /// The text that the caller sees.
    pub fn message(&self) -> &str {
        match &self.0 {
            Failure::Message(message) => message,
            Failure::NeedsInput(_) => "the call needs input from the client",
        }
    }
}

impl<E: Display> From<E> for Error {
    fn from(error: E) -> Self {
        Self(Failure::Message(error.to_string()))
    }
}

/// Returns early with a formatted [`Error`].
#[macro_export]
macro_rules! fail {
    ($($message:tt)+) => {
        return ::core::result::Result::Err($crate::Error::from(::std::format!($($message)+)))
    };
}
