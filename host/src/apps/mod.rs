//! The MCP clients that toolcrib can be registered with, and their config files.

mod json;
mod launch;
mod toml;

use std::env;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use toolcrib_model::{Home, expand_tilde};

pub use self::launch::Launch;

/// The key that toolcrib is registered under.
const NAME: &str = "toolcrib";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum App {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    Vscode,
    Codex,
    Gemini,
}

/// A client that starts a server on this home.
pub struct Registered {
    pub title: &'static str,
    /// It ignores news that the tool list has changed.
    pub needs_restart: bool,
}

/// The clients whose user-wide config has toolcrib, on this home.
pub fn registered(home: &Home) -> Vec<Registered> {
    let uses_home = |app: &&App| {
        let launch = app.file().and_then(|file| app.find(&read(&file)?));
        launch.is_ok_and(|launch| launch.is_some_and(|launch| launch.uses(home)))
    };
    let apps = App::value_variants().iter().filter(uses_home);
    apps.map(|app| Registered { title: app.title(), needs_restart: matches!(app, App::ClaudeDesktop | App::Codex) })
        .collect()
}

impl App {
    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeDesktop => "Claude Desktop",
            Self::ClaudeCode => "Claude Code",
            Self::Cursor => "Cursor",
            Self::Vscode => "VS Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
        }
    }

    /// As it is typed after `connect`.
    pub fn name(self) -> String {
        self.to_possible_value().expect("no variant is skipped").get_name().to_owned()
    }

    /// Its config file for the whole user.
    pub fn file(self) -> Result<PathBuf> {
        let settings = || match env::consts::OS {
            "macos" => expand_tilde(Path::new("~/Library/Application Support")),
            "windows" => folder("APPDATA", "~/AppData/Roaming"),
            _ => folder("XDG_CONFIG_HOME", "~/.config"),
        };
        Ok(match self {
            Self::ClaudeDesktop => settings()?.join("Claude/claude_desktop_config.json"),
            Self::ClaudeCode => folder("CLAUDE_CONFIG_DIR", "~")?.join(".claude.json"),
            Self::Cursor => expand_tilde(Path::new("~/.cursor/mcp.json"))?,
            Self::Vscode => settings()?.join("Code/User/mcp.json"),
            Self::Codex => folder("CODEX_HOME", "~/.codex")?.join("config.toml"),
            Self::Gemini => expand_tilde(Path::new("~/.gemini/settings.json"))?,
        })
    }

    /// How the text of its config file starts toolcrib, if it does.
    pub fn find(self, text: &str) -> Result<Option<Launch>> {
        let text = text.trim_start_matches('\u{feff}');
        match self {
            Self::Codex => toml::find(text),
            Self::Vscode => json::VSCODE.find(text),
            _ => json::USUAL.find(text),
        }
    }

    /// The text of its config file with toolcrib's command and arguments set, and all else as it was.
    pub fn register(self, text: &str, launch: &Launch) -> Result<String> {
        let body = text.trim_start_matches('\u{feff}');
        let edited = match self {
            Self::Codex => toml::register(body, launch),
            Self::Vscode => json::VSCODE.register(body, launch),
            _ => json::USUAL.register(body, launch),
        };
        Ok(text[..text.len() - body.len()].to_owned() + &edited?)
    }
}

/// A config file's text. A missing file is an empty one.
pub fn read(file: &Path) -> Result<String> {
    match std::fs::read_to_string(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        read => read.context("it cannot be read"),
    }
}

fn folder(variable: &str, default: &str) -> Result<PathBuf> {
    let named = env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    expand_tilde(named.as_deref().unwrap_or(Path::new(default)))
}
