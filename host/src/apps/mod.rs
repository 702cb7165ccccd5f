//! The MCP clients that toolcrib can be registered with, and their config files.

mod json;
mod launch;
mod server;
mod toml;

use std::env;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use toolcrib_model::{Home, expand_tilde};

pub use self::launch::Launch;
pub use self::server::NpxServer;

/// The key that toolcrib is registered under.
const NAME: &str = "toolcrib";

/// The entries of a client's config, by name.
pub type Servers = serde_json::Map<String, serde_json::Value>;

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
            Self::ClaudeDesktop => {
                packaged_claude().map_or_else(settings, Ok)?.join("Claude/claude_desktop_config.json")
            }
            Self::ClaudeCode => folder("CLAUDE_CONFIG_DIR", "~")?.join(".claude.json"),
            Self::Cursor => expand_tilde(Path::new("~/.cursor/mcp.json"))?,
            Self::Vscode => settings()?.join("Code/User/mcp.json"),
            Self::Codex => folder("CODEX_HOME", "~/.codex")?.join("config.toml"),
            Self::Gemini => folder("GEMINI_CLI_HOME", "~")?.join(".gemini/settings.json"),
        })
    }

    /// The client whose format a file has. A project's `.mcp.json` has Claude Code's, whoever reads it.
    pub fn format_of(self, file: &Path) -> Self {
        if self == Self::Vscode && file.ends_with(".mcp.json") { Self::ClaudeCode } else { self }
    }

    /// How the text of its config file starts toolcrib, if it does.
    pub fn find(self, text: &str) -> Result<Option<Launch>> {
        let text = text.trim_start_matches('\u{feff}');
        self.shape().map_or_else(|| toml::find(text), |shape| shape.find(text))
    }

    /// The text of its config file with toolcrib's command and arguments set, and all else as it was.
    pub fn register(self, text: &str, launch: &Launch) -> Result<String> {
        self.edit(text, |body| toml::register(body, launch), |shape, body| shape.register(body, launch))
    }

    /// The servers in the text of its config file, other than toolcrib.
    pub fn servers(self, text: &str) -> Result<Servers> {
        let text = text.trim_start_matches('\u{feff}');
        let mut servers = self.shape().map_or_else(|| toml::servers(text), |shape| shape.servers(text))?;
        servers.shift_remove(NAME);
        Ok(servers)
    }

    /// The text of its config file without one server, and all else as it was.
    pub fn unregister(self, text: &str, server: &str) -> Result<String> {
        self.edit(text, |body| toml::unregister(body, server), |shape, body| shape.unregister(body, server))
    }

    fn edit(
        self,
        text: &str,
        as_toml: impl Fn(&str) -> Result<String>,
        as_json: impl Fn(json::Shape, &str) -> Result<String>,
    ) -> Result<String> {
        let body = text.trim_start_matches('\u{feff}');
        let edited = self.shape().map_or_else(|| as_toml(body), |shape| as_json(shape, body))?;
        Ok(text[..text.len() - body.len()].to_owned() + &edited)
    }

    /// `None` if its config is TOML.
    fn shape(self) -> Option<json::Shape> {
        match self {
            Self::Codex => None,
            Self::Vscode => Some(json::VSCODE),
            _ => Some(json::USUAL),
        }
    }
}

/// A config file's text. A missing file is an empty one.
pub fn read(file: &Path) -> Result<String> {
    match std::fs::read_to_string(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        read => read.context("it cannot be read"),
    }
}

/// The settings folder of Claude Desktop's MSIX build, which Windows keeps apart from `APPDATA`.
fn packaged_claude() -> Option<PathBuf> {
    let packages = std::fs::read_dir(Path::new(&env::var_os("LOCALAPPDATA")?).join("Packages")).ok()?.flatten();
    let ours = packages.filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"));
    ours.map(|package| package.path().join("LocalCache/Roaming")).find(|settings| settings.join("Claude").is_dir())
}

fn folder(variable: &str, default: &str) -> Result<PathBuf> {
    let named = env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    expand_tilde(named.as_deref().unwrap_or(Path::new(default)))
}
