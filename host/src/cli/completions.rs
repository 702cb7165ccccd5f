//! `toolcrib completions`.

use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, terminal};

const EXAMPLES: &str = "\
source <(toolcrib completions bash)
toolcrib completions zsh > ~/.zfunc/_toolcrib
toolcrib completions fish > ~/.config/fish/completions/toolcrib.fish";

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Completions {
    /// The shell to complete in
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<ExitCode> {
        // The generators offer hidden commands too, so they are given a command line without any.
        let whole = Cli::command();
        let shown = clap::Command::new("toolcrib")
            .version(env!("CARGO_PKG_VERSION"))
            .args(whole.get_arguments().filter(|argument| !argument.is_hide_set()));
        let mut shown = shown.subcommands(whole.get_subcommands().filter(|command| !command.is_hide_set()));
        // Into memory, because they panic on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut shown, "toolcrib", &mut script);
        terminal::write(script).map(|()| ExitCode::SUCCESS)
    }
}
