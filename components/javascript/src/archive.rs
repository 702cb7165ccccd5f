//! The package's files. They stay compressed on the host until one is read.

use std::collections::BTreeSet;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{LazyLock, Mutex, MutexGuard};

use rquickjs::prelude::Func;
use rquickjs::{Ctx, Object, Result, TypedArray};
use zip::ZipArchive;

use crate::toolcrib::engine::archive;

struct HostFile {
    position: u64,
}

impl Read for HostFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = archive::read(self.position, buffer.len() as u32);
        self.position += bytes.len() as u64;
        bytes.as_slice().read(buffer)
    }
}

impl Seek for HostFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => archive::size().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

struct Files {
    zip: ZipArchive<BufReader<HostFile>>,
    folders: BTreeSet<String>,
}

fn files() -> MutexGuard<'static, Files> {
    static FILES: LazyLock<Mutex<Files>> = LazyLock::new(|| {
        let zip = ZipArchive::new(BufReader::new(HostFile { position: 0 })).expect("the package's archive is damaged");
        let mut folders = BTreeSet::from([String::new()]);
        for name in zip.file_names().flatten() {
            let mut path = &*name;
            while let Some((parent, _)) = path.rsplit_once('/').filter(|(parent, _)| !folders.contains(*parent)) {
                folders.insert(parent.to_owned());
                path = parent;
            }
        }
        Mutex::new(Files { zip, folders })
    });
    FILES.lock().expect("a panic ends the instance")
}

/// Paths are relative to the top of the archive, which is the empty path.
pub fn add_to(host: &Object<'_>) -> Result<()> {
    host.set("isFile", Func::from(|path: String| files().zip.index_for_name(&path).is_some()))?;
    host.set("isFolder", Func::from(|path: String| files().folders.contains(&path)))?;
    host.set("fileSize", Func::from(|path: String| files().zip.by_name(&path).ok().map(|file| file.size() as f64)))?;
    host.set("fileText", Func::from(text))?;
    host.set("fileBytes", Func::from(array))?;
    host.set("listFolder", Func::from(list))
}

fn bytes(path: &str) -> Option<Vec<u8>> {
    let mut files = files();
    let mut file = files.zip.by_name(path).ok()?;
    let mut bytes = Vec::with_capacity(file.size() as usize);
    file.read_to_end(&mut bytes).expect("the package's archive is damaged");
    Some(bytes)
}

pub fn text(path: String) -> Option<String> {
    bytes(&path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

fn array(ctx: Ctx<'_>, path: String) -> Result<Option<TypedArray<'_, u8>>> {
    bytes(&path).map(|bytes| TypedArray::new_copy(ctx, bytes)).transpose()
}

fn list(folder: String) -> Vec<String> {
    let files = files();
    let paths = files.zip.file_names().flatten().chain(files.folders.iter().map(Into::into));
    let child = |path: std::borrow::Cow<str>| {
        let (parent, name) = path.rsplit_once('/').unwrap_or(("", &path));
        (parent == folder && !name.is_empty()).then(|| name.to_owned())
    };
    paths.filter_map(child).collect()
}
