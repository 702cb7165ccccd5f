//! What the end-to-end tests stand on: the real binary in a scratch home, a real MCP client,
//! and mocks of outside services on loopback.

mod built;
mod client;
mod compile;
mod home;
mod mock;
mod python;
mod raw;
mod service;
#[cfg(unix)]
mod terminal;

use std::time::{Duration, Instant};

pub use self::built::{binary, built_in_python, component, repository};
pub use self::client::{Client, Era, Notice, Reply};
pub use self::compile::SlowCompile;
pub use self::home::{Home, Run};
pub use self::mock::{DeadEnd, Mock, Received};
pub use self::python::{python, python_output};
pub use self::raw::Raw;
pub use self::service::Service;
#[cfg(unix)]
pub use self::terminal::Terminal;

/// Far more than anything takes, even a first compile on a busy machine. It only ends a hung test.
pub const PATIENCE: Duration = Duration::from_secs(300);

/// Gives Python a deadline that a slow machine cannot reach. It opens a table, so it goes last in a config.
pub const PATIENT_PYTHON: &str = "[components.python]\ntimeout = '280s'\n";

/// Waits until `condition` holds.
pub async fn eventually(what: &str, mut condition: impl AsyncFnMut() -> bool) {
    let started = Instant::now();
    while !condition().await {
        assert!(started.elapsed() < PATIENCE, "it never happened that {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// Asserts that a text contains each of the pieces, and shows it if not.
#[macro_export]
macro_rules! assert_has {
    ($text:expr, $($piece:expr),+ $(,)?) => {{
        let text = &$text;
        $(assert!(text.contains($piece), "expected {:?} in:\n{text}", $piece);)+
    }};
}
