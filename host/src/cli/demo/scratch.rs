//! The demo's home, which is removed afterwards.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::TempDir;
use toml_edit::DocumentMut;
use toolcrib_model::Home;

use super::tour;

/// The components that `--online` uses.
const NETWORKED: [&str; 3] = ["web-search", "fetch", "github"];

pub struct Scratch {
    _folder: TempDir,
    pub root: PathBuf,
}

impl Scratch {
    /// Of the `real` home, only the compile cache is shared, and the network settings when `online`.
    pub fn new(real: Option<&Home>, online: bool) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("toolcrib-demo-").tempdir()?;
        let root = fs::canonicalize(folder.path())?;
        if let Some(real) = real {
            // Without the link, the demo only compiles again.
            let _ = link(&real.cache(), &root.join("cache"));
        }
        let home = Home::open(Some(&root))?;
        if let Some(config) = real.filter(|_| online).and_then(|real| fs::read_to_string(real.config()).ok()) {
            fs::write(home.config(), network_settings(config.parse()?).to_string())?;
        }
        rusqlite::Connection::open(home.workspace().join("shop.db"))?.execute_batch(tour::SHOP)?;
        fs::create_dir(root.join("private"))?;
        fs::write(root.join("private/diary.txt"), "No tool was granted this folder.\n")?;
        Ok(Self { _folder: folder, root })
    }
}

/// The proxy, mirrors and restrictions that the operator has set.
fn network_settings(mut config: DocumentMut) -> DocumentMut {
    config.retain(|key, _| matches!(key, "network" | "components"));
    if let Some(tables) = config.get_mut("components").and_then(|tables| tables.as_table_like_mut()) {
        let others: Vec<_> = tables.iter().map(|(name, _)| name.to_owned()).collect();
        others.iter().filter(|name| !NETWORKED.contains(&name.as_str())).for_each(|name| _ = tables.remove(name));
    }
    config
}

fn link(folder: &Path, link: &Path) -> std::io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(folder, link);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_dir(folder, link);
}
