//! Packages: JavaScript that runs on the built-in engine. The engine is a component, and reads the package through
//! the interface here.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::sync::Arc;

use parking_lot::Mutex;
use wasmtime::StoreContextMut;
use wasmtime::component::Linker;
use wasmtime::error::Context;

use crate::State;

/// The most that one read copies.
const LARGEST_READ: u32 = 1 << 20;

/// What the engine is to run.
pub struct Archive {
    /// The manifest's `start`, as JSON.
    start: String,
    /// A copy that nothing else can change, of bytes that matched the pin.
    file: Mutex<File>,
}

impl Archive {
    pub fn new(start: String, file: File) -> Self {
        Self { start, file: Mutex::new(file) }
    }
}

pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    fn archive(store: &StoreContextMut<State>) -> wasmtime::Result<Arc<Archive>> {
        store.data().archive.clone().context("only toolcrib's own engine can use `toolcrib:engine/archive`")
    }
    let mut interface = linker.instance("toolcrib:engine/archive")?;
    interface.func_wrap("start", |store, (): ()| Ok((archive(&store)?.start.clone(),)))?;
    interface.func_wrap("size", |store, (): ()| Ok((archive(&store)?.file.lock().metadata()?.len(),)))?;
    interface.func_wrap("read", |store, (offset, length): (u64, u32)| {
        let (archive, length) = (archive(&store)?, length.min(LARGEST_READ));
        let (mut file, mut bytes) = (archive.file.lock(), Vec::with_capacity(length as usize));
        file.seek(SeekFrom::Start(offset))?;
        (&mut *file).take(length.into()).read_to_end(&mut bytes)?;
        Ok((bytes,))
    })
}
