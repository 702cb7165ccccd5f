//! The MCP clients that start the server.

use std::fs;
use std::path::Path;

use clap::ValueEnum;
use toolcrib_runtime::{Host, Policy};

use super::Report;
use crate::apps::{self, App, Launch};

pub fn check(report: &mut Report, host: &Host) {
    let checks = report.0.len();
    for &app in App::value_variants() {
        let Ok(file) = app.file() else { continue };
        match apps::read(&file).and_then(|text| app.find(&text)) {
            Ok(Some(launch)) => check_launch(report, host, app, &launch),
            Ok(None) => {}
            Err(error) => report.warning(app.title(), format!("{}: {error:#}", file.display()), "mend that file"),
        }
    }
    if report.0.len() == checks {
        report.ok("clients", "none is registered yet; `toolcrib connect CLIENT` does it");
    }
}

fn check_launch(report: &mut Report, host: &Host, app: App, launch: &Launch) {
    let (title, command) = (app.title(), Path::new(&launch.command));
    let fix = format!("run `toolcrib connect {}`", app.name());
    let real = |path: &Path| fs::canonicalize(path).ok();
    // A fault of the config itself has been reported already.
    let refusal = |workspace| Policy::new(host, host.config().ok()?, workspace).err();
    let workspace = launch.workspace();
    if launch.command.is_empty() {
        report.ok(title, "it is registered by URL, which was not checked");
    } else if !command.is_absolute() {
        report.warning(title, format!("it looks for `{}` on a PATH that may not be your shell's", launch.command), fix);
    } else if !command.is_file() {
        report.error(title, format!("it runs {}, which does not exist", launch.command), fix);
    } else if !launch.uses(&host.home) {
        report.ok(title, "it uses another home, which was not checked");
    } else if let (None, Some(error)) = (refusal(&[]), refusal(&workspace)) {
        report.error(title, error, format!("run `toolcrib connect {} --workspace DIR`", app.name()));
    } else if real(command) != std::env::current_exe().ok().and_then(|binary| real(&binary)) {
        report.warning(title, format!("it runs {}, which is not this binary", launch.command), fix);
    } else {
        report.ok(title, "registered");
    }
}
