//! What `list`, `call`, `demo` and `ask` share: a client of some server, with a terminal for its audience.

mod form;
pub mod reply;
mod rows;
mod screen;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use url::Url;

pub use self::screen::{Screen, Work};
use super::terminal;
use crate::client::{Address, Client, ToolList};

/// How often to list again while a component is still being compiled.
const PENDING_RETRY: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
#[command(next_help_heading = "Server options")]
pub struct ServerOptions {
    /// A folder that the file tools may use; repeat for more
    #[arg(long, value_name = "DIR", conflicts_with = "server")]
    workspace: Vec<PathBuf>,

    /// Use another MCP server: its URL, or the command that starts it
    #[arg(long, value_name = "URL|COMMAND")]
    server: Option<String>,

    /// The bearer token for a server's URL
    #[arg(long, env = "TOOLCRIB_SERVER_TOKEN", hide_env_values = true)]
    token: Option<String>,

    /// Show all that the server and its components write to stderr
    #[arg(short, long)]
    pub verbose: bool,
}

impl ServerOptions {
    /// `serving` holds more arguments for toolcrib's own server.
    pub fn address(&self, home: Option<&Path>, mut serving: Vec<OsString>) -> Result<Address> {
        let Some(server) = self.server.as_deref().map(str::trim) else {
            serving.extend(self.workspace.iter().map(|folder| option("--workspace", folder)));
            return Ok(own_server(home, serving));
        };
        if server.starts_with("http://") || server.starts_with("https://") {
            let url = Url::parse(server).map_err(|error| terminal::usage(format!("--server {server}: {error}")))?;
            return Ok(Address::Url { url, token: self.token.clone().filter(|token| !token.is_empty()) });
        }
        // A path with spaces or backslashes is one word, though a shell would not read it so.
        let words = if Path::new(server).is_file() { Some(vec![server.to_owned()]) } else { shlex::split(server) };
        match words.as_deref() {
            Some([address]) if address.parse::<http::uri::Uri>().is_ok_and(|uri| uri.port().is_some()) => {
                Err(terminal::usage(format!("--server {address}: a URL begins with http:// or https://")))
            }
            Some([program, arguments @ ..]) => {
                Ok(Address::Command { program: program.into(), arguments: arguments.iter().map(Into::into).collect() })
            }
            _ => Err(terminal::usage("--server takes a URL, or a command whose quotes are balanced")),
        }
    }
}

/// `toolcrib serve`, with the notices that the screen shows.
pub fn own_server(home: Option<&Path>, serving: Vec<OsString>) -> Address {
    let fixed = ["serve", "--log-level=info", "--notices"].map(OsString::from);
    Address::Own(fixed.into_iter().chain(home.map(|home| option("--home", home))).chain(serving).collect())
}

/// In one word, so that a value may begin with a dash.
pub fn option(name: &str, value: &Path) -> OsString {
    [name.as_ref(), "=".as_ref(), value.as_os_str()].into_iter().collect()
}

pub struct Session {
    pub client: Client,
    pub screen: Arc<Screen>,
}

impl Session {
    /// Connects, does `work`, and closes, so that the server's last warnings come before the outcome is shown.
    pub async fn run<T>(
        address: &Address,
        screen: &Arc<Screen>,
        work: impl AsyncFnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let connecting = (!matches!(address, Address::Own(_))).then(|| screen.working("Connecting", "to the server"));
        let session =
            Self { client: Client::connect(address, Arc::clone(screen) as _).await?, screen: Arc::clone(screen) };
        drop(connecting);
        let outcome = work(&session).await;
        session.client.close().await;
        screen.clear();
        outcome
    }

    /// The tools, once those of every component are there, or the one that is `wanted` is.
    pub async fn tools(&self, wanted: Option<&str>) -> Result<ToolList> {
        loop {
            let listing = self.client.tools().await?;
            if listing.pending.is_empty() || wanted.is_some_and(|name| listing.find(name).is_some()) {
                return Ok(listing);
            }
            tokio::time::sleep(PENDING_RETRY).await;
        }
    }
}
