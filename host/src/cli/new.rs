//! `toolcrib new`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use anyhow::{Context, Result, bail};
use toolcrib_model::text;
use toolcrib_runtime::{Standard, check_name};

use super::terminal::{self, style, usage};
use crate::project::{Language, Project};

const EXAMPLES: &str = "\
toolcrib new weather
toolcrib new ~/code/weather --lang python";

/// Start a project for tools of your own
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct New {
    /// The folder to make. Its last part names the component, whose tools become NAME__TOOL
    #[arg(value_name = "NAME")]
    folder: PathBuf,

    /// The language to write them in
    #[arg(long, value_enum, default_value = "rust")]
    lang: Language,
}

impl New {
    pub fn run(self, standard: &[Standard]) -> Result<ExitCode> {
        let (folder, shown) = (std::path::absolute(&self.folder)?, self.folder.to_string_lossy());
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        check_name(&name, standard).map_err(|reason| usage(format!("{reason}; choose another than `{name}`")))?;
        let project = Project { name: &name, language: self.lang };

        let existed = folder.symlink_metadata().is_ok();
        let is_empty = |entries: fs::ReadDir| entries.flatten().all(|entry| entry.file_name() == ".git");
        if existed && !fs::read_dir(&folder).is_ok_and(is_empty) {
            bail!("{shown} already exists; choose another name, or an empty folder");
        }
        let written = write(&project, &folder);
        if written.is_err() && !existed {
            let _ = fs::remove_dir_all(&folder);
        }
        written.with_context(|| format!("cannot create {shown}"))?;

        terminal::status("Created", format!("{shown}, with one tool in {}", project.source()));
        let enter = text::one_line(&shlex::try_quote(&shown)?).into_owned();
        let command = |line: String| style(line).cyan();
        terminal::print(format_args!(
            "Build it and install it:\n\n  {}\n  {}\n\nYour MCP clients then have `{name}__greet`. `{}` tests it, and README.md says more.",
            command(format!("cd {enter} && {}", project.build())),
            command(project.install()),
            project.test(),
        ))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn write(project: &Project, folder: &Path) -> io::Result<()> {
    project.files().try_for_each(|(path, contents)| {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, contents)
    })
}
