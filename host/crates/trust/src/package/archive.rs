//! A folder as a ZIP archive. The same files always give the same bytes, so that a pin can be checked elsewhere.

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use toolcrib_model::Size;
use zip::write::SimpleFileOptions;
use zip::{DateTime, System, ZipWriter};

/// The largest servers that run here unpack to about a fifth of this.
pub const LARGEST_TREE: u64 = 512 << 20;

/// Files that nothing can use in the sandbox. They are often half of a tree.
const UNUSED: [&str; 6] = [".d.ts", ".d.mts", ".d.cts", ".map", ".tsbuildinfo", ".node"];

/// `inspect` is shown every file, with no contents for those that are left out. For an `own_project`, hidden files such
/// as `.env` and earlier builds are left out too.
pub fn zip(root: &Path, own_project: bool, inspect: &mut dyn FnMut(&str, &[u8])) -> Result<Vec<u8>> {
    let options = SimpleFileOptions::default().last_modified_time(DateTime::default()).system(System::Unix);
    let (mut archive, mut total) = (ZipWriter::new(Cursor::new(Vec::new())), 0);
    for (name, path) in files(root, own_project)? {
        if UNUSED.iter().any(|ending| name.ends_with(ending)) {
            inspect(&name, &[]);
            continue;
        }
        total += path.metadata()?.len();
        ensure!(total <= LARGEST_TREE, too_large());
        let contents = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        inspect(&name, &contents);
        archive.start_file(name, options)?;
        archive.write_all(&contents)?;
    }
    Ok(archive.finish()?.into_inner())
}

pub fn too_large() -> String {
    format!("it is too large: with its dependencies it unpacks to more than {}", Size(LARGEST_TREE))
}

/// Each file's name in the archive, and its path, in order.
fn files(root: &Path, own_project: bool) -> Result<Vec<(String, PathBuf)>> {
    let (mut files, mut folders) = (Vec::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder)).with_context(|| format!("cannot read the folder {folder}"))? {
            let entry = entry?;
            let (own_name, kind) = (entry.file_name().to_string_lossy().into_owned(), entry.file_type()?);
            let name = format!("{folder}{own_name}");
            let is_hidden = own_name.starts_with('.') && (own_project || folder.ends_with("node_modules/"));
            if is_hidden || (folder.is_empty() && name.ends_with(".wasm")) {
                continue;
            } else if kind.is_dir() {
                folders.push(name + "/");
            } else if kind.is_file() {
                files.push((name, entry.path()));
            } else {
                bail!("{name} is a link or a special file, which could lead out of the folder; replace it with a copy");
            }
        }
    }
    files.sort();
    Ok(files)
}

/// The bytes in a folder that may be changing.
pub fn size_of(folder: &Path) -> u64 {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let sizes = entries.filter_map(|entry| Some((entry.metadata().ok()?, entry.path())));
    sizes.map(|(metadata, path)| if metadata.is_dir() { size_of(&path) } else { metadata.len() }).sum()
}
