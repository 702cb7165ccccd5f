//! The config, and each component with its grants.

use super::{Report, Status, stores};
use crate::catalog::{Catalog, Component, Snapshot};
use crate::home::{Home, expand_tilde};
use crate::text;

pub async fn check(report: &mut Report, home: &Home, catalog: &Catalog) {
    let served = catalog.wait_for(|snapshot| snapshot.pending.is_empty()).await;
    let config = home.config();
    report.ok("config", if config.exists() { config.display().to_string() } else { "none: the defaults apply".into() });
    for folder in &served.workspace {
        report.ok("workspace", folder.display());
    }
    for problem in &served.problems {
        report.add(Status::Error, problem.component.as_deref().unwrap_or("config"), &problem.message, None);
    }
    for component in served.components.values() {
        let (name, checks) = (&*component.name, report.0.len());
        // Standard components were checked when they were built, and compiling them all takes a while.
        if !component.standard
            && let Err(error) = catalog.loader.program(&component.code).await
        {
            report.error(name, error, format!("install it again, or run `toolcrib remove {name}`"));
        }
        check_grants(report, component, &served);
        check_requests(report, component, &served);
        if report.0.len() == checks {
            let tools = served.tools.values().filter(|tool| tool.component.name == component.name).count();
            report.ok(name, format!("{tools} tool{}", if tools == 1 { "" } else { "s" }));
        }
    }
}

/// Grants that lead nowhere.
fn check_grants(report: &mut Report, Component { name, grants, .. }: &Component, served: &Snapshot) {
    for folder in grants.folders.all() {
        if let Err(error) = std::fs::read_dir(&folder.real) {
            let (flag, path) = (if folder.writable { "write" } else { "read" }, folder.named.display());
            let fix = format!("create the folder, or run `toolcrib revoke {name} --{flag} {path}`");
            report.error(name, format!("its `{flag}` grant {path} cannot be opened: {error}"), fix);
        }
    }
    let Some(table) = served.config.components.get(&**name) else { return };
    for (alias, path) in &table.databases {
        let path = served.workspace[0].join(expand_tilde(path).unwrap_or_default());
        if let Err(error) = stores::ask_sqlite(&path, "SELECT 'ok' FROM sqlite_schema LIMIT 0") {
            let fix = format!("correct the path in `databases` of [components.{name}]");
            report.error(name, format!("its database `{alias}`, {}, cannot be opened: {error}", path.display()), fix);
        }
    }
    for tool in table.calls.iter().flatten().filter(|tool| !served.tools.contains_key(*tool)) {
        let suggestion = text::did_you_mean(tool, served.tools.keys().map(String::as_str));
        let fix = format!("install or enable it, or run `toolcrib revoke {name} --calls {tool}`");
        report.warning(name, format!("it may call `{tool}`, which is not served.{suggestion}"), fix);
    }
}

/// A component that asks for grants and was never given any will probably fail.
fn check_requests(
    report: &mut Report,
    Component { name, standard, description, grants, .. }: &Component,
    served: &Snapshot,
) {
    let asked = &description.grants;
    let asks = asked.database
        || asked.net.len() + asked.read.len() + asked.write.len() + asked.calls.len() + asked.client.len() > 0;
    if asks && !standard && grants.summary().is_empty() {
        let fix = format!("see them with `toolcrib inspect {name}`, then use `toolcrib grant {name}`");
        report.warning(name, "it asks for grants, and has none", fix);
    }
    let unpinned = served.config.components.get(&**name).is_some_and(|table| table.sha256.is_none());
    if unpinned && !standard && !grants.summary().is_empty() {
        let fix = format!("unless you are developing it, pin them with `toolcrib approve {name}`");
        report.warning(name, "its grants are not pinned, so any file of that name gets them", fix);
    }
}
