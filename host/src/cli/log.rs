//! `toolcrib log`.

use std::collections::VecDeque;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::json;
use toolcrib_capabilities::Boundaries;
use toolcrib_model::text::one_line;
use toolcrib_model::{Denial, Form, text};
use toolcrib_runtime::Host;
use toolcrib_runtime::audit::{self, Outcome, Record};

use super::terminal::{self, style};
use super::trail::Trail;

const FOLLOW_EVERY: Duration = Duration::from_millis(200);

/// `toolcrib changes ID` has the rest.
const MAX_FILES_SHOWN: usize = 5;

/// In a narrower terminal, digests would wrap most lines.
const WIDTH_FOR_DIGESTS: usize = 100;

const EXAMPLES: &str = "\
toolcrib log --denied --since 1h
toolcrib log weather --follow";

/// Show the audit log, and how to allow what was denied
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Log {
    /// Only the calls of this component or tool
    #[arg(value_name = "COMPONENT|TOOL")]
    name: Option<String>,

    /// Only calls in which something was denied
    #[arg(long)]
    denied: bool,

    /// Only calls that failed
    #[arg(long)]
    failed: bool,

    /// Only calls this recent, such as 10m or 2h
    #[arg(long, value_name = "SPAN", value_parser = humantime::parse_duration)]
    since: Option<Duration>,

    /// How many of the latest calls to show; 0 for all
    #[arg(long, short = 'n', value_name = "COUNT", default_value_t = 100)]
    limit: usize,

    /// Go on to show calls as they happen
    #[arg(long, short)]
    follow: bool,

    /// Print JSON: an array, or with --follow one record a line
    #[arg(long)]
    json: bool,
}

impl Log {
    pub async fn run(self, host: &Host) -> Result<ExitCode> {
        let boundaries = host.config().map(|config| Boundaries::new(&host.home, &config, &[])).ok();
        let view = View { boundaries, zone: TimeZone::system() };
        let start = self.since.and_then(|span| Timestamp::now().checked_sub(span).ok());
        let running = audit::recover(&host.home);
        let (mut trail, mut latest, mut matched) = (Trail::open(host, self.limit == 0).await?, VecDeque::new(), 0);
        let mut take = |record| {
            if self.wants(&record, start) {
                matched += 1;
                latest.push_back(record);
                latest.pop_front_if(|_| self.limit != 0 && matched > self.limit);
            }
        };
        trail.read(&mut take).await?;
        let reader = &trail.reader;
        // Followers will see them end.
        running.into_iter().filter(|_| !self.follow).for_each(take);

        if matched > latest.len() {
            terminal::note(format!("these are the last {} of {matched} calls; `--limit 0` shows all", latest.len()));
        }
        if self.json && !self.follow {
            terminal::print_json(&latest.iter().map(|record| view.json(record)).collect::<Vec<_>>())?;
        } else {
            latest.iter().try_for_each(|record| self.print(&view, record))?;
        }
        if reader.damaged > 0 {
            terminal::warning(format!("damaged lines were skipped: {}", reader.damaged));
        }
        if reader.newer > 0 {
            terminal::warning(format!(
                "records from a newer toolcrib were skipped: {}; upgrade to read them",
                reader.newer
            ));
        }
        if matched == 0 && !self.follow && !self.json {
            terminal::note("there are no such calls in the audit log");
        }

        if !self.follow {
            return Ok(ExitCode::SUCCESS);
        }
        loop {
            tokio::time::sleep(FOLLOW_EVERY).await;
            let mut fresh = Vec::new();
            trail.read(|record| fresh.push(record)).await?;
            fresh.iter().filter(|record| self.wants(record, None)).try_for_each(|record| self.print(&view, record))?;
        }
    }

    fn wants(&self, record: &Record, start: Option<Timestamp>) -> bool {
        self.name.as_deref().is_none_or(|name| {
            record.component == name || record.tool == name || record.tool.starts_with(&format!("{name}__"))
        }) && (!self.denied || !record.denied.is_empty())
            && (!self.failed || !matches!(record.outcome, Outcome::Ok | Outcome::Running))
            && start.is_none_or(|start| record.time.parse().is_ok_and(|time: Timestamp| time >= start))
    }

    fn print(&self, view: &View, record: &Record) -> Result<()> {
        terminal::print(if self.json {
            terminal::printable_json(&view.json(record).to_string())
        } else {
            view.text(record)
        })
    }
}

struct View {
    /// Absent while the config is broken.
    boundaries: Option<Boundaries>,
    zone: TimeZone,
}

impl View {
    fn json(&self, record: &Record) -> serde_json::Value {
        let mut entry = json!(record);
        for (index, denial) in record.denied.iter().enumerate() {
            entry["denied"][index]["grant"] = json!(self.remedy(record, denial));
        }
        entry
    }

    /// Anyone who can write the file could have put anything in any field, so each is escaped.
    fn text(&self, record: &Record) -> String {
        let local = |time: Timestamp| self.zone.to_datetime(time).strftime("%F %T").to_string();
        let time = record.time.parse().map_or_else(|_| one_line(&record.time).into_owned(), local);
        let outcome = style(format!("{:<13}", record.outcome.name()));
        let outcome = match record.outcome {
            Outcome::Ok => outcome.green(),
            Outcome::Running => outcome.yellow(),
            _ => outcome.red(),
        };

        let call =
            format!("{}  {outcome} {:>9.1} ms  {}", style(time).dim(), record.duration_ms, one_line(&record.tool));

        let digest: String = record.digest.chars().take(12).collect();
        let has_room = terminal::width().is_none_or(|width| width >= WIDTH_FOR_DIGESTS);
        let context = [
            (has_room && !digest.is_empty()).then(|| format!("{}@{digest}", record.component)),
            record.parent.as_ref().map(|parent| format!("called by {parent}")),
            record.token.as_ref().map(|token| format!("token {token}")),
        ];
        let context = context.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let mut lines = vec![format!("{call}  {}", style(one_line(&context)).dim())];

        lines.extend(record.arguments.iter().map(|arguments| format!("    arguments: {}", one_line(arguments))));
        if let Some(audit::Changed { id, files, count, can_be_undone }) = &record.change {
            let shown = &files[..files.len().min(MAX_FILES_SHOWN)];
            let more = count.checked_sub(shown.len()).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
            lines.push(format!("    change {id}: {}{}", one_line(&shown.join(", ")), more.unwrap_or_default()));
            lines.extend((!can_be_undone).then(|| format!("    {}", style("it cannot be undone").red())));
        }
        lines.extend(
            record.rolled_back.map(|paths| format!("    rolled back: {}", text::counted(paths as u64, "path"))),
        );
        for denial in &record.denied {
            lines.push(format!("    {} it {}", style("denied:").red(), one_line(&denial.reason())));
            lines.push(match self.remedy(record, denial) {
                Some(command) => format!("    to allow it: {}", style(one_line(&command)).cyan()),
                None if denial.access == toolcrib_capabilities::folders::QUOTA => {
                    "    to allow it, raise `write_quota` in the config".into()
                }
                None => "    no grant can allow it".into(),
            });
        }
        lines.extend(record.more_denied.map(|count| format!("    and {count} more denials")));
        lines.join("\n")
    }

    /// The command that would allow it, unless `grant` would refuse.
    fn remedy(&self, record: &Record, denial: &Denial) -> Option<String> {
        if let (Some(Form::Folders { writable }), Some(boundaries)) =
            (denial.access.key.map(|key| key.form), &self.boundaries)
        {
            let path = Path::new(&denial.target);
            let folder = path.parent().filter(|_| !path.is_dir()).unwrap_or(path);
            boundaries.folders(folder, writable).ok()?;
        }
        denial.grant_command(&shlex::try_quote(&record.component).ok()?, Path::is_dir)
    }
}
