//! The ways in which a component can offer tools. Each has a module.

pub mod native;
pub mod package;
pub mod plain;
pub mod worker;

use wasmtime::component::Component;

pub enum Format {
    /// It exports `toolcrib:tool/tools`, and describes itself.
    Native(native::Exports),
    /// It exports WIT functions of its own, and is described by their types.
    Plain(plain::Exports),
}

impl Format {
    pub fn of(component: &Component) -> Self {
        native::Exports::of(component).map_or_else(|| Self::Plain(plain::Exports::of(component)), Self::Native)
    }
}
