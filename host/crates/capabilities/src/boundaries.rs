//! Which paths may be granted at all.

use std::fs;
use std::path::{Component, Path, PathBuf};

use toolcrib_model::{Config, Form, Home, expand_tilde, normalize};

use crate::user_files::MAX_LINKS;

/// In `read` and `write`, this stands for every workspace folder.
const WORKSPACE: &str = "$workspace";

/// Why a path is not granted.
#[derive(Debug, thiserror::Error)]
pub enum PathError {
    /// It is a mistake in the config.
    #[error("{0}")]
    Invalid(String),
    /// It is due to what is on the disk now, which a tool may have put there.
    #[error("{0}")]
    Unavailable(String),
}

/// Whether this is a database's URL, also after being mistaken for a relative path. It may hold a password.
pub fn is_url(path: &str) -> bool {
    path.contains("://") || path.split_once(":/").is_some_and(|(before, after)| before.len() > 1 && after.contains('@'))
}

/// A folder that may be granted.
#[derive(Clone, Debug)]
pub struct Folder {
    /// As the operator wrote it, made absolute.
    pub named: PathBuf,
    /// With every link followed, as it was when the config was read.
    pub real: PathBuf,
    pub writable: bool,
}

pub struct Boundaries {
    /// A folder that is missing stays in the list, so that relative paths do not move to the next one.
    pub workspace: Vec<Folder>,
    /// What is wrong with the workspace. The folders that may not be granted have been left out.
    pub faults: Vec<PathError>,
    protected: Vec<Protected>,
    /// Every folder that some component may write, and so could move a link into.
    writable: Vec<PathBuf>,
}

struct Protected {
    what: &'static str,
    path: Followed,
    readable: bool,
}

/// A path with its links followed.
struct Followed {
    real: PathBuf,
    /// Where each link on the way is.
    links: Vec<PathBuf>,
}

impl Boundaries {
    /// `named` is the workspace from the command line, which replaces the config's.
    pub fn new(home: &Home, config: &Config, named: &[PathBuf]) -> Self {
        let own = [
            ("toolcrib's config", home.config()),
            ("toolcrib's components", home.components()),
            ("toolcrib's data and secrets", home.data()),
            ("toolcrib's cache of compiled code", home.cache()),
            ("the memory and environment of processes", "/proc".into()),
        ];
        let protect = |what, path: &Path, readable| Protected { what, path: follow(path), readable };
        let mut protected: Vec<_> = own.iter().map(|(what, path)| protect(what, path, false)).collect();
        protected.extend(std::env::current_exe().map(|binary| protect("the toolcrib binary", &binary, true)));
        let mut boundaries = Self { workspace: Vec::new(), faults: Vec::new(), protected, writable: Vec::new() };

        let default = [home.workspace()];
        let listed = [named, &config.workspace].into_iter().find(|paths| !paths.is_empty()).unwrap_or(&default);
        let (mut workspace, mut faults) = (Vec::new(), Vec::new());
        for path in listed {
            match boundaries.absolute(path) {
                Ok(named) => workspace.push(Folder { real: follow(&named).real, named, writable: false }),
                Err(fault) => faults.push(fault),
            }
        }
        let missing: Vec<_> = workspace.iter().filter(|it| !it.named.is_dir() && it.named != default[0]).collect();
        let kind = if missing.len() == listed.len() { PathError::Invalid } else { PathError::Unavailable };
        faults.extend(
            missing.iter().map(|it| kind(format!("the workspace {} is not an existing folder", it.named.display()))),
        );
        boundaries.writable = workspace.iter().map(|folder| folder.real.clone()).collect();
        boundaries.workspace = workspace.clone();

        let granted = config.components.values().flat_map(|table| &table.granted);
        let granted =
            granted.filter(|held| held.key.form == Form::Folders { writable: true }).flat_map(|held| held.folder());
        let granted: Vec<_> = granted.filter_map(|path| Some(follow(&boundaries.absolute(path).ok()?).real)).collect();
        boundaries.writable.extend(granted);
        workspace.retain(|folder| boundaries.check(&folder.named, false).map_err(|fault| faults.push(fault)).is_ok());
        Self { workspace, faults, ..boundaries }
    }

    /// The folders that one entry of `read` or `write` grants, or why it is refused.
    pub fn folders(&self, entry: &Path, writable: bool) -> Result<Vec<Folder>, PathError> {
        let paths = match entry.strip_prefix(WORKSPACE) {
            Ok(rest) => self.workspace.iter().map(|folder| normalize(&folder.named.join(rest))).collect(),
            Err(_) => vec![self.absolute(entry)?],
        };
        let folders = paths.into_iter().map(|named| {
            let real = self.check(&named, writable)?;
            if real.is_file() && self.workspace.iter().all(|folder| folder.named != named) {
                return Err(PathError::Unavailable(format!(
                    "{} is a file; grant the folder that holds it",
                    named.display()
                )));
            }
            Ok(Folder { named, real, writable })
        });
        folders.collect()
    }

    /// The real path of a file that may be read, or why it is refused.
    pub fn file(&self, entry: &Path) -> Result<PathBuf, PathError> {
        self.check(&self.absolute(entry)?, false)
    }

    /// Relative paths start at the first workspace, never at the working directory, which clients choose.
    fn absolute(&self, path: &Path) -> Result<PathBuf, PathError> {
        let path = expand_tilde(path).map_err(|error| PathError::Invalid(error.to_string()))?;
        match self.workspace.first() {
            _ if path.is_absolute() => Ok(normalize(&path)),
            Some(first) => Ok(normalize(&first.named.join(path))),
            None => Err(PathError::Invalid(format!(
                "the workspace `{}` must be an absolute path, or start with `~`",
                path.display()
            ))),
        }
    }

    fn check(&self, path: &Path, writable: bool) -> Result<PathBuf, PathError> {
        let Followed { real, links } = follow(path);
        let (verb, shown) = (if writable { "write" } else { "read" }, path.display());
        // Guests cannot create links, but one with a write grant can move an existing link into this place.
        if let Some(link) = links.iter().find(|link| self.writable.iter().any(|folder| link.starts_with(folder))) {
            return Err(PathError::Unavailable(format!(
                "refusing to grant {shown}: it goes through the link {}, which a component could replace. If {} is what you mean, grant that.",
                link.display(),
                real.display()
            )));
        }
        for Protected { what, path: own, .. } in self.protected.iter().filter(|own| writable || !own.readable) {
            let place = own.real.display();
            if real.starts_with(&own.real) {
                return Err(PathError::Invalid(format!(
                    "refusing to grant {verb} access to {shown}: it would expose {what} ({place}). Choose a folder elsewhere."
                )));
            }
            if own.real.starts_with(&real) || (writable && own.links.iter().any(|link| link.starts_with(&real))) {
                let narrower = self.narrower(&real).display().to_string();
                return Err(PathError::Invalid(format!(
                    "refusing to grant {verb} access to {shown}: it would expose {what} ({place}). Grant a narrower folder, such as {narrower}."
                )));
            }
        }
        Ok(real)
    }

    /// A folder just inside `folder` that holds nothing protected.
    fn narrower(&self, folder: &Path) -> PathBuf {
        let harmless = |child: &PathBuf| {
            let hidden = child.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'));
            let plain = child.is_dir() && !child.is_symlink();
            plain && !hidden && !self.protected.iter().any(|own| own.path.real.starts_with(child))
        };
        let children = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let existing = children.filter(harmless).min().filter(|_| folder.parent().is_some());
        existing.unwrap_or_else(|| folder.join("notes"))
    }
}

/// A path with no link in it. It need not exist.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    follow(path).real
}

/// Follows links as the operating system would, noting each. Parts that do not exist yet are kept.
fn follow(path: &Path) -> Followed {
    fn walk(path: &Path, followed: &mut Followed) {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(followed.real.pop()),
                part => {
                    followed.real.push(part);
                    if followed.links.len() < MAX_LINKS
                        && let Ok(target) = fs::read_link(&followed.real)
                    {
                        followed.links.push(followed.real.clone());
                        followed.real.pop();
                        walk(&target, followed);
                    }
                }
            }
        }
    }
    let mut followed = Followed { real: PathBuf::new(), links: Vec::new() };
    walk(path, &mut followed);
    // Where names ignore case, only the file system knows the spelling that comparisons need.
    if !cfg!(target_os = "linux")
        && let Some((existing, rest)) = followed
            .real
            .ancestors()
            .find_map(|part| Some((part.canonicalize().ok()?, followed.real.strip_prefix(part).ok()?)))
    {
        followed.real = normalize(&existing.join(rest));
    }
    followed
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    fn scene() -> (tempfile::TempDir, Boundaries) {
        let scratch = tempfile::tempdir().unwrap();
        let home = Home::open(Some(&scratch.path().join("home"))).unwrap();
        fs::create_dir(scratch.path().join("maps")).unwrap();
        let boundaries = Boundaries::new(&home, &Config::default(), &[]);
        (scratch, boundaries)
    }

    #[test]
    fn folders_around_or_inside_our_own_are_refused() {
        let (scratch, boundaries) = scene();
        symlink(scratch.path().join("home/data"), scratch.path().join("alias")).unwrap();
        for entry in ["", "home", "home/data/secrets", "home/workspace/../cache", "alias", "/", "/proc/self"] {
            let refusal = boundaries.folders(&scratch.path().join(entry), false).unwrap_err().to_string();
            assert!(refusal.contains("would expose"), "{entry}: {refusal}");
        }
        assert!(boundaries.folders(scratch.path(), false).unwrap_err().to_string().ends_with("/maps."));
        assert!(boundaries.folders(&scratch.path().join("maps"), true).is_ok());
    }

    #[test]
    fn the_binary_may_be_read_but_not_written() {
        let (_scratch, boundaries) = scene();
        let binary = std::env::current_exe().unwrap();
        assert!(boundaries.folders(binary.parent().unwrap(), false).is_ok());
        assert!(boundaries.folders(binary.parent().unwrap(), true).unwrap_err().to_string().contains("binary"));
    }

    #[test]
    fn a_link_that_a_component_could_have_moved_is_not_followed() {
        let (scratch, boundaries) = scene();
        for link in ["home/workspace/maps", "shortcut"] {
            symlink(scratch.path().join("maps"), scratch.path().join(link)).unwrap();
        }
        assert!(boundaries.folders(Path::new("maps"), false).unwrap_err().to_string().contains("could replace"));
        assert!(boundaries.folders(&scratch.path().join("shortcut"), false).is_ok());
    }
}
