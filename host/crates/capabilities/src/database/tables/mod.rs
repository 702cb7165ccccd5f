//! `toolcrib:sql/tables`: a guest parses a file once, and SQLite then reads its columns from the cache.
//!
//! The host never parses a user's file. It only tells whether the file has changed.

mod cache;
mod file;
mod index;
mod vtab;

use std::sync::Arc;

use tempfile::TempPath;
use wasmtime::component::Resource;

pub use self::cache::Cache;
use self::cache::Source;
use self::file::{Table, Writer};
pub use self::vtab::attach;
use super::Databases;
use super::sql_wit::toolcrib::sql::tables::{self as wit, Chunk, Column, Summary};
use crate::capability::View;

/// SQLite joins no more.
const MAX_ATTACHED: usize = 64;

/// A guest's table.
pub struct Handle {
    source: Source,
    /// Present from the first rows until the table is whole.
    writer: Option<Writer>,
    /// The file is this call's own name for it, so nothing that happens to the cache can take it away.
    whole: Option<(Arc<TempPath>, Summary)>,
}

/// A table's name in SQL, and its file.
pub type Attached = (String, Arc<TempPath>);

impl View<'_, Databases> {
    fn handle(&mut self, handle: &Resource<Handle>) -> Result<&mut Handle, String> {
        self.table.get_mut(handle).map_err(|error| error.to_string())
    }
}

impl Handle {
    fn take_writer(&mut self) -> Result<Writer, String> {
        self.writer.take().map_or_else(|| self.source.start(), Ok)
    }
}

impl wit::Host for View<'_, Databases> {}

impl wit::HostTable for View<'_, Databases> {
    fn open(&mut self, path: String, reading: String) -> Result<Resource<Handle>, String> {
        // A stranger's component could otherwise fill the cache with no grant to write.
        let Some(cache) = &self.grant.tables else {
            return Err(self.forbid("use the cache of tables, which is for standard components").into_message());
        };
        let real = self.locate(&path).map_err(super::wit::Error::into_message)?;
        let source = cache.source(self.call, real, &reading).map_err(|error| error.to_string())?;
        let whole = source.cached().and_then(|path| {
            let summary = Table::open(&path).ok()?.summary;
            Some((Arc::new(path), summary))
        });
        self.table.push(Handle { source, writer: None, whole }).map_err(|error| error.to_string())
    }

    fn summary(&mut self, handle: Resource<Handle>) -> Option<Summary> {
        self.handle(&handle).ok()?.whole.as_ref().map(|(_, summary)| summary.clone())
    }

    fn append(&mut self, handle: Resource<Handle>, rows: u32, chunks: Vec<Option<Chunk>>) -> Result<(), String> {
        let handle = self.handle(&handle)?;
        let writer = handle.take_writer()?;
        handle.writer.insert(writer).append(rows, &chunks).map_err(cannot_store)
    }

    fn clear(&mut self, handle: Resource<Handle>) {
        if let Ok(handle) = self.handle(&handle) {
            handle.writer = None;
        }
    }

    fn finish(&mut self, handle: Resource<Handle>, columns: Vec<Column>, notes: Vec<String>) -> Result<(), String> {
        let call = self.call;
        let handle = self.handle(&handle)?;
        let (file, summary) = handle.take_writer()?.finish(columns, notes).map_err(cannot_store)?;
        handle.source.keep(call, &file);
        handle.whole = Some((Arc::new(file.into_temp_path()), summary));
        Ok(())
    }

    fn attach(&mut self, handle: Resource<Handle>, name: String) -> Result<(), String> {
        if self.state.attached.len() == MAX_ATTACHED {
            return Err(format!("a query may read at most {MAX_ATTACHED} files"));
        }
        let (path, _) = self.handle(&handle)?.whole.clone().ok_or("the table is not whole")?;
        self.state.attached.push((name, path));
        Ok(())
    }

    fn drop(&mut self, handle: Resource<Handle>) -> wasmtime::Result<()> {
        self.table.delete(handle)?;
        Ok(())
    }
}

fn cannot_store(error: std::io::Error) -> String {
    format!("its table cannot be stored: {error}")
}
