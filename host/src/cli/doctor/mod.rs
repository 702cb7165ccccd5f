//! `toolcrib doctor`.

mod components;
mod model;
mod registrations;
mod science;
mod stores;

use std::fmt::Display;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use toolcrib_runtime::{Host, Runtime};

use super::terminal::{self, Cell, Progress, Style, Table};

const EXAMPLES: &str = "\
toolcrib doctor
toolcrib doctor --json";

/// Check the config, components, grants, stores, cache and clients
///
/// The exit status is 1 if a check fails. Warnings leave it 0.
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Doctor {
    /// Print the checks as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    Warning,
    Error,
}

#[derive(Serialize)]
struct Check {
    status: Status,
    subject: String,
    message: String,
    /// Absent if all is well, or if the message says what to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<String>,
}

#[derive(Default)]
struct Report(Vec<Check>);

impl Report {
    fn add(&mut self, status: Status, subject: &str, message: impl Display, fix: Option<String>) {
        self.0.push(Check { status, subject: subject.into(), message: format!("{message:#}"), fix });
    }

    fn ok(&mut self, subject: &str, message: impl Display) {
        self.add(Status::Ok, subject, message, None);
    }

    fn warning(&mut self, subject: &str, message: impl Display, fix: impl Into<String>) {
        self.add(Status::Warning, subject, message, Some(fix.into()));
    }

    fn error(&mut self, subject: &str, message: impl Display, fix: impl Into<String>) {
        self.add(Status::Error, subject, message, Some(fix.into()));
    }

    fn count(&self, status: Status) -> usize {
        self.0.iter().filter(|check| check.status == status).count()
    }

    fn print(&self) -> Result<()> {
        let mut table = Table::default();
        for Check { status, subject, message, fix } in &self.0 {
            let mark = match status {
                Status::Ok => Cell::styled("ok", Style::new().green()),
                Status::Warning => Cell::styled("warning", Style::new().yellow().bold()),
                Status::Error => Cell::styled("error", Style::new().red().bold()),
            };
            table.row([mark, subject.into(), message.into()]);
            if let Some(fix) = fix {
                table.row(["".into(), "".into(), Cell::styled(format!("fix: {fix}"), Style::new().cyan())]);
            }
        }
        let counted = |count, noun| toolcrib_model::text::counted(count as u64, noun);
        let summary = match (self.count(Status::Error), self.count(Status::Warning)) {
            (0, 0) => "No problems.".to_owned(),
            (errors, warnings) => format!("{}, {}.", counted(errors, "error"), counted(warnings, "warning")),
        };
        terminal::print(format!("{table}\n\n{summary}"))
    }
}

impl Doctor {
    pub async fn run(self, host: &Host) -> Result<ExitCode> {
        let (mut report, progress) = (Report::default(), Progress::spinner("Checking", "components"));
        let runtime = match Runtime::builder(host.clone()).build() {
            Ok(runtime) => {
                components::check(&mut report, &host.home, runtime.catalog()).await;
                Some(runtime)
            }
            Err(error) => {
                report.error(
                    "config",
                    error,
                    "edit the file; until then no server starts, and no component can be checked",
                );
                None
            }
        };
        science::check(&mut report, host);
        progress.say("Checking", "stores");
        stores::check(&mut report, &host.home, runtime.as_ref()).await;
        model::check(&mut report, host).await;
        registrations::check(&mut report, host);
        drop(progress);

        let healthy = report.count(Status::Error) == 0;
        if self.json {
            terminal::print_json(&serde_json::json!({"healthy": healthy, "checks": report.0}))?;
        } else {
            report.print()?;
        }
        Ok(if healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
