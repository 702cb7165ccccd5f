//! `toolcrib adopt`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use toolcrib_model::text;
use toolcrib_runtime::Host;
use toolcrib_trust::Installed;
use toolcrib_trust::package::Limitation;
use toolcrib_trust::source::Source;

use super::install::{Install, ServerStart};
use super::terminal::{self, Style};
use super::{connect, help};
use crate::apps::{self, App, Launch, NpxServer};

/// Move a client's npx servers into the sandbox, and their keys into `secret`
#[derive(clap::Args)]
#[command(after_help = help::examples("toolcrib adopt claude-desktop\ntoolcrib adopt claude-code --file .mcp.json"))]
pub struct Adopt {
    client: App,

    /// Read this file, such as a project's, in place of the client's file for the whole user
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,

    /// Move each that can move, and grant what it asks for, without asking
    #[arg(long, short)]
    yes: bool,
}

impl Adopt {
    pub async fn run(self, host: &Host) -> Result<ExitCode> {
        let (app, file) = (self.client, self.file.clone().map_or_else(|| self.client.file(), Ok)?);
        let read = || apps::read(&file).and_then(|text| Ok((app.servers(&text)?, app.find(&text)?)));
        let (servers, launch) = read().with_context(|| format!("{} was left alone", file.display()))?;
        if servers.is_empty() {
            terminal::note(format!("{} has no other MCP servers in {}", app.title(), file.display()));
        }
        ensure!(
            launch.is_none_or(|launch| launch.uses(&host.home)),
            "{} starts toolcrib on another home, which would not have these servers; give that one with --home",
            app.title()
        );

        let (mut moved, mut unasked) = (Vec::new(), Vec::new());
        for (name, entry) in &servers {
            let shown = text::one_line(name);
            let outcome = match NpxServer::of(entry) {
                Err(reason) => Err(anyhow::Error::msg(reason)),
                Ok(server) if !self.yes && !terminal::is_interactive() => {
                    unasked.push(format!("{shown} (npm:{})", server.package.name));
                    continue;
                }
                Ok(server) => self.adopt(host, name, server).await,
            };
            match outcome {
                Ok(()) => moved.push((name, entry)),
                Err(error) => terminal::status_in(&Style::new().yellow(), "Left alone", format!("{shown}: {error:#}")),
            }
        }
        ensure!(
            unasked.is_empty(),
            "nothing was changed; run this at a terminal, or give --yes, to move {}",
            unasked.join(", ")
        );
        if !moved.is_empty() {
            self.rewrite(host, &file, &moved).with_context(|| {
                format!("the servers are installed, but are still in {} too; remove them there", file.display())
            })?;
        }
        Ok(ExitCode::SUCCESS)
    }

    async fn adopt(
        &self,
        host: &Host,
        listed_as: &str,
        NpxServer { package, bin, args, env }: NpxServer,
    ) -> Result<()> {
        let is_free = |name: &String| {
            host.check_name(name).is_ok()
                && !Installed::names(host).iter().any(|taken| taken.eq_ignore_ascii_case(name))
        };
        let plain = listed_as.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        let name = [plain.clone(), format!("{plain}-mcp")].into_iter().chain(package.component_names()).find(is_free);
        let name = name.context("no name is free for it; use `toolcrib install` with --name")?;
        let question = format!("Move {} (npm:{}) into the sandbox?", text::one_line(listed_as), package.name);
        ensure!(self.yes || terminal::confirm(&question, true)?, "as you chose");

        // It works where it is, so it is not moved to where it would not.
        let accept = |limitations: &[Limitation]| match limitations.iter().find(|limitation| limitation.serious) {
            Some(Limitation { text, .. }) => bail!("{text}"),
            None => Ok(()),
        };
        Install::of_server(Source::Npm(package), name, ServerStart { env, bin, args }, self.yes)
            .install(host, accept)
            .await
    }

    /// Takes the moved servers out of the client's config, and puts toolcrib in.
    fn rewrite(&self, host: &Host, file: &Path, moved: &[(&String, &Value)]) -> Result<()> {
        // Read again: a running client may have written the file meanwhile.
        let (app, old) = (self.client, apps::read(file)?);
        let (servers, mut new) = (app.servers(&old)?, old.clone());
        for (name, _) in moved.iter().filter(|(name, entry)| servers.get(*name) == Some(entry)) {
            new = app.unregister(&new, name)?;
        }
        let is_connected = app.find(&new)?.is_some();
        if !is_connected {
            new = app.register(&new, &Launch::replacing(Launch::default(), &host.home, &[])?)?;
        }
        connect::replace(file, &old, &new)?;
        if !is_connected {
            toolcrib_trust::workspace::record_client(&host.home, &std::path::absolute(file)?, &[])?;
        }
        let names: Vec<_> = moved.iter().map(|(name, _)| text::one_line(name)).collect();
        terminal::status(
            "Moved",
            format!("{} into toolcrib; restart {} to use them there", names.join(", "), app.title()),
        );
        terminal::note("the backup still holds their keys, so delete it once you are content");
        terminal::note(format!(
            "files that they kept for themselves were not moved; each now has a folder in {}",
            host.home.private_folder("").display()
        ));
        Ok(())
    }
}
