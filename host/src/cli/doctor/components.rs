//! The config, and each component with its grants.

use toolcrib_capabilities::calls::CALLS;
use toolcrib_capabilities::database::{DATABASES, Databases};
use toolcrib_capabilities::folders::Folders;
use toolcrib_model::{Home, expand_tilde, text};
use toolcrib_runtime::{Catalog, Component, Snapshot};

use super::{Report, Status, stores};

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
        for (alias, reason) in component.grants.get::<Databases>().failing_servers().await {
            let fix =
                format!("start the server, or correct its secret or its URL in `databases` of [components.{name}]");
            report.error(name, format!("its database `{alias}`: {reason}"), fix);
        }
        check_requests(report, component, &served);
        if report.0.len() == checks {
            let tools = served.tools.values().filter(|tool| tool.component.name == component.name).count();
            report.ok(name, text::counted(tools as u64, "tool"));
        }
    }
}

/// Grants that lead nowhere.
fn check_grants(report: &mut Report, Component { name, grants, .. }: &Component, served: &Snapshot) {
    for folder in grants.get::<Folders>().granted() {
        if let Err(error) = std::fs::read_dir(&folder.real) {
            let (flag, path) = (if folder.writable { "write" } else { "read" }, folder.named.display());
            let fix = format!("create the folder, or run `toolcrib revoke {name} --{flag} {path}`");
            report.error(name, format!("its `{flag}` grant {path} cannot be opened: {error}"), fix);
        }
    }
    let Some(table) = served.config.components.get(&**name) else { return };
    for (alias, path) in table.named(DATABASES).filter(|(_, value)| !toolcrib_capabilities::is_url(value)) {
        let path = served.workspace[0].join(expand_tilde(path.as_ref()).unwrap_or_default());
        if let Err(error) = stores::ask_sqlite(&path, "SELECT 'ok' FROM sqlite_schema LIMIT 0") {
            let fix = format!("correct the path in `databases` of [components.{name}]");
            report.error(name, format!("its database `{alias}`, {}, cannot be opened: {error}", path.display()), fix);
        }
    }
    for tool in table.values(CALLS).filter(|tool| !served.tools.contains_key(*tool)) {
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
    let asks = toolcrib_capabilities::asked(&description.grants).iter().any(|asked| asked.secrets().is_empty());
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
