//! Finding files by name and by content.

pub mod content;
mod context;
pub mod glob;
pub mod ignore;
pub mod lines;
pub mod walk;
