//! The flags that name grants, shared by `grant` and `revoke`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::terminal;
use crate::capability::ClientFeature;
use crate::capability::folders::normalize;
use crate::capability::net::Rule;
use crate::trust::Permission;

#[derive(clap::Args)]
#[command(next_help_heading = "Grants (each may be repeated)")]
pub struct GrantFlags {
    /// An origin such as https://api.example.org or https://*.example.org, or `public`
    #[arg(long, value_name = "ORIGIN")]
    net: Vec<Rule>,

    /// A host name that may resolve to a private address; it needs --net as well
    #[arg(long, value_name = "HOST")]
    intranet: Vec<String>,

    /// A folder to read
    #[arg(long, value_name = "DIR")]
    read: Vec<PathBuf>,

    /// A folder to read and write
    #[arg(long, value_name = "DIR")]
    write: Vec<PathBuf>,

    /// A private database of its own
    #[arg(long)]
    database: bool,

    /// A tool that it may call
    #[arg(long, value_name = "TOOL")]
    calls: Vec<String>,

    /// Something that it may ask of the MCP client: input, sampling or roots
    #[arg(long, value_name = "FEATURE", value_parser = feature)]
    client: Vec<ClientFeature>,
}

impl GrantFlags {
    pub fn permissions(&self) -> Result<Vec<Permission>> {
        let mut all: Vec<_> = self.net.iter().cloned().map(Permission::Net).collect();
        all.extend(self.intranet.iter().cloned().map(Permission::Intranet));
        for path in &self.read {
            all.push(Permission::Read(for_config(path)?));
        }
        for path in &self.write {
            all.push(Permission::Write(for_config(path)?));
        }
        all.extend(self.database.then_some(Permission::Database));
        all.extend(self.calls.iter().cloned().map(Permission::Calls));
        all.extend(self.client.iter().copied().map(Permission::Client));
        Ok(all)
    }
}

/// A relative path starts at the working directory here, but would start at the workspace in the config.
pub fn for_config(path: &Path) -> Result<PathBuf> {
    let symbolic = path.starts_with("~") || path.starts_with("$workspace");
    let path = if symbolic { path.to_owned() } else { normalize(&std::path::absolute(path)?) };
    match path.to_str() {
        Some(_) => Ok(path),
        None => Err(terminal::usage(format!("{} is not UTF-8, so the config cannot name it", path.display()))),
    }
}

fn feature(text: &str) -> Result<ClientFeature, serde_json::Error> {
    serde_json::from_value(text.into())
}
