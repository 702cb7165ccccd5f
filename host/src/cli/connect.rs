//! `toolcrib connect`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use toolcrib_model::{Config, Connected, disk, expand_tilde};
use toolcrib_runtime::{Host, Policy};

use super::terminal;
use crate::apps::{self, App, Launch};

const EXAMPLES: &str = "\
toolcrib connect claude-desktop --workspace ~/notes
toolcrib connect claude-code --file .mcp.json
toolcrib connect codex --print";

const FENCE: &str = r#"exclude = [".env", ".env.*", "*.pem", "*.key", "id_rsa", "id_ed25519"]
protect = [".git"]"#;

/// Register the server with an MCP client
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Connect {
    client: App,

    /// A folder that the file tools may use; repeat for more
    #[arg(long, value_name = "DIR")]
    workspace: Vec<PathBuf>,

    /// Edit this file, such as a project's, in place of the client's file for the whole user
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,

    /// Print the snippet, and change nothing
    #[arg(long)]
    print: bool,
}

impl Connect {
    pub fn run(self, host: &Host) -> Result<ExitCode> {
        let (app, file) = (self.client, self.file.clone().map_or_else(|| self.client.file(), Ok)?);
        let format = app.format_of(&file);
        let untouched = || format!("{} was left alone; mend it, or use --print and edit it by hand", file.display());
        let current = || {
            let text = apps::read(&file).with_context(untouched)?;
            anyhow::Ok((format.find(&text).with_context(untouched)?.unwrap_or_default(), text))
        };
        if self.print {
            let workspace = self.choose_workspace(host, Vec::new())?;
            terminal::note(format!("add this to {}", file.display()));
            terminal::print(
                format.register("", &Launch::replacing(Launch::default(), &host.home, &workspace)?)?.trim_end(),
            )?;
            return Ok(ExitCode::SUCCESS);
        }

        let (flags, connected) = (current()?.0.workspace(), Connected::load(&host.home)?);
        let workspace = self.choose_workspace(host, connected.workspace_for(&host.home, &flags))?;
        // Read again: a running client may have written the file while the question waited.
        let (earlier, text) = current()?;
        let unchanged = (earlier.command.clone(), earlier.args.clone());
        let launch = Launch::replacing(earlier, &host.home, &workspace)?;
        if (&launch.command, &launch.args) == (&unchanged.0, &unchanged.1) {
            terminal::status("Connected", format!("{} already, in {}", app.title(), file.display()));
        } else {
            let edited = format.register(&text, &launch).with_context(untouched)?;
            replace(&file, &text, &edited).with_context(|| format!("cannot write {}", file.display()))?;
            terminal::status("Connected", format!("{}, in {}", app.title(), file.display()));
            terminal::note(format!("restart {} to see the tools", app.title()));
        }
        if app == App::Gemini {
            terminal::note(
                "Gemini CLI shows every server as \"Disabled\" in a folder that you have not told it to trust",
            );
        }
        toolcrib_trust::workspace::record_client(&host.home, &std::path::absolute(&file)?, &workspace)?;
        let config = host.config()?;
        if config.exclude.is_empty() && config.protect.is_empty() {
            let path = host.home.config();
            terminal::note(format!(
                "to keep secrets and Git's history from the tools, put this at the top of {}:\n{FENCE}",
                path.display()
            ));
        }
        if matches!(toolcrib_capabilities::embeddings::Selection::load(&host.home), Ok(None)) {
            terminal::note(super::model::INVITATION);
        }
        Ok(ExitCode::SUCCESS)
    }

    /// The folders to name on the server's command line. With none, the config decides.
    fn choose_workspace(&self, host: &Host, registered: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        // What the server will check when it starts, where a client would hide the error.
        let served = |named: &[PathBuf]| {
            let named = named.iter().map(|folder| Ok(std::path::absolute(expand_tilde(folder)?)?));
            let config = Config::load(&host.home, &toolcrib_capabilities::keys())?;
            let folders = Policy::new(host, config, &named.collect::<Result<Vec<_>>>()?)?.workspace;
            match folders.iter().find(|folder| !folder.is_dir()) {
                Some(missing) => anyhow::bail!("the workspace {} is not an existing folder", missing.display()),
                None => Ok(folders),
            }
        };
        let list =
            |folders: &[PathBuf]| folders.iter().map(|folder| folder.to_string_lossy()).collect::<Vec<_>>().join(", ");

        let mut named = if self.workspace.is_empty() { registered } else { self.workspace.clone() };
        if self.workspace.is_empty() && !self.print && terminal::is_interactive() {
            let default = list(&served(&named).or_else(|_| served(&[]))?);
            named.retain(|folder| folder.is_dir());
            while let Some(answer) = terminal::ask("Which folder may the tools read and write?", &default)?
                && !answer.is_empty()
            {
                match served(&[answer.into()]) {
                    Ok(folders) => {
                        named = folders;
                        break;
                    }
                    Err(error) => terminal::error(format!("{error:#}")),
                }
            }
        }
        let folders = served(&named)?;
        let hint = if self.workspace.is_empty() { " (name another with --workspace)" } else { "" };
        terminal::status("Workspace", list(&folders) + hint);
        Ok(if named.is_empty() { named } else { folders })
    }
}

/// Keeps the old text in a backup that replaces no other.
pub fn replace(file: &Path, old: &str, new: &str) -> std::io::Result<()> {
    fs::create_dir_all(std::path::absolute(file)?.parent().unwrap_or(file))?;
    if !old.is_empty() {
        let mut names = (1..)
            .map(|number| file.with_added_extension(if number == 1 { "bak".into() } else { format!("{number}.bak") }));
        let backup = names.find(|name| !name.exists()).expect("some name is free");
        disk::write_atomically(&std::path::absolute(&backup)?, old.as_bytes())?;
        terminal::status("Backed up", backup.display());
    }
    disk::write_atomically(&std::path::absolute(file)?, new.as_bytes())
}
