//! What is kept in the home: databases, secrets, the audit trail and the cache.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::{Connection, OpenFlags, OptionalExtension};
use toolcrib_capabilities::journal::Journal;
use toolcrib_model::{Home, Size, disk, text};
use toolcrib_runtime::{Request, Runtime, cache};

use super::Report;

const RESTORE: &str = "restore a backup with `toolcrib restore FILE`, or move it away to start afresh";

pub async fn check(report: &mut Report, home: &Home, runtime: Option<&Arc<Runtime>>) {
    for path in files(&home.data(), "db") {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let (subject, shown) = (format!("{name}.db"), path.display());
        match ask_sqlite(&path, "PRAGMA quick_check(1)")
            .map(Option::unwrap_or_default)
            .unwrap_or_else(|error| error.to_string())
        {
            verdict if verdict != "ok" => report.error(&subject, format!("{shown} is damaged: {verdict}"), RESTORE),
            _ => match refusal(&name, runtime).await {
                Some(refusal) => report.error(&subject, refusal, format!("upgrade toolcrib, or {RESTORE}")),
                None => report.ok(&subject, size(&[path])),
            },
        }
    }

    report.ok("backups", "make them with `toolcrib backup FILE`, which is safe while servers run");
    match Journal::new(home).changes(&crate::cli::changes::KEEP_EVERYTHING) {
        Ok(changes) => report.ok("journal", format!("{} kept", text::counted(changes.len() as u64, "change"))),
        Err(error) => {
            let fix =
                "until it opens, changes to files are refused; deleting data/journal in the home starts a new one";
            report.error("journal", error, fix);
        }
    }

    let [_, audit] = toolcrib_runtime::audit::files(home);
    match disk::private_file().append(true).open(&audit) {
        Ok(_) => report.ok("audit log", audit.display()),
        Err(error) => {
            let fix = format!("make {} a file that you can write", audit.display());
            report.error("audit log", format!("calls cannot be audited: {error}"), fix);
        }
    }
    check_cache(report, &home.cache());
    #[cfg(unix)]
    check_modes(report, home);
}

/// The one value that a statement gives, if any.
pub fn ask_sqlite(path: &Path, statement: &str) -> rusqlite::Result<Option<String>> {
    Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?
        .query_row(statement, [], |row| row.get(0))
        .optional()
}

/// Only the component knows which versions of its store it can open.
async fn refusal(component: &str, runtime: Option<&Arc<Runtime>>) -> Option<String> {
    const PROBE: &str = "list_documents";
    let runtime = runtime.filter(|_| component == "documents")?;
    runtime.catalog().current().tools.get(PROBE)?;
    runtime.call(PROBE, serde_json::json!({"limit": 1}), Request::default()).await.err().map(|failure| failure.message)
}

fn check_cache(report: &mut Report, folder: &Path) {
    if let Err(error) = tempfile::tempfile_in(folder) {
        let fix = format!("make {} a folder that you can write", folder.display());
        return report.error("cache", format!("it cannot be written, so every start compiles again: {error}"), fix);
    }
    let compiled = files(folder, "cwasm");
    match compiled.iter().filter(|path| !cache::is_intact(path)).count() {
        0 => report.ok("cache", format!("{} of compiled code", size(&compiled))),
        damaged => {
            let fix = format!("they are made again when next used; or delete {}", folder.display());
            report.warning("cache", format!("{damaged} of its {} entries are damaged", compiled.len()), fix);
        }
    }
}

/// Whoever can write these can run code as this user.
#[cfg(unix)]
fn check_modes(report: &mut Report, home: &Home) {
    use std::os::unix::fs::PermissionsExt;

    let allows = |path: &Path, bits: u32| fs::metadata(path).is_ok_and(|found| found.permissions().mode() & bits != 0);
    for (path, bits, verb, mode) in [
        (home.root().to_owned(), 0o022, "change", "go-w"),
        (home.config(), 0o022, "change", "go-w"),
        (home.components(), 0o022, "change", "go-w"),
        (home.cache(), 0o022, "change", "go-w"),
        (home.data(), 0o066, "read or change", "go="),
        (toolcrib_model::Secrets::path(home), 0o066, "read or change", "go="),
    ] {
        if allows(&path, bits) && allows(home.root(), 0o011) {
            let path = path.display();
            report.warning("home", format!("other users can {verb} {path}"), format!("chmod {mode} {path}"));
        }
    }
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<_> = paths.filter(|path| path.extension().is_some_and(|end| end == extension)).collect();
    paths.sort();
    paths
}

fn size(files: &[PathBuf]) -> Size {
    Size(files.iter().filter_map(|path| Some(fs::metadata(path).ok()?.len())).sum())
}
