//! What a component can and cannot do, shown by one that misbehaves.

mod folders;
mod limits;

use toolcrib_tests::{Client, Home};

/// A server with the unruly component, and these keys in its table.
pub async fn unruly(home: &Home, table: &str) -> Client {
    home.drop_in("unruly").configure(&format!("[components.unruly]\n{table}")).serve().await
}
