//! `toolcrib serve`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use tokio_util::sync::CancellationToken;
use tracing::level_filters::LevelFilter;

use crate::catalog::Catalog;
use crate::dispatch::Dispatcher;
use crate::home::{Home, expand_tilde};
use crate::{logging, mcp};

/// Run the MCP server, on stdin and stdout
#[derive(clap::Args)]
pub struct Serve {
    /// A folder that the file tools may use; repeat for more. Relative paths in calls start at the first
    #[arg(long, value_name = "DIR")]
    workspace: Vec<PathBuf>,

    /// The least serious messages to log on stderr
    #[arg(long, env = "TOOLCRIB_LOG", value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,
}

impl Serve {
    pub async fn run(self, home: &Home) -> Result<ExitCode> {
        logging::start(self.log_level);
        let outcome = self.serve(home).await;
        logging::flush();
        outcome.map(|()| ExitCode::SUCCESS)
    }

    async fn serve(&self, home: &Home) -> Result<()> {
        let stop = stop_on_signals()?;
        raise_open_file_limit();
        let workspace = self.workspace.iter().map(|folder| Ok(std::path::absolute(expand_tilde(folder)?)?));
        let catalog = Catalog::open(home, &workspace.collect::<Result<Vec<_>>>()?)?;
        catalog.warm_up();
        mcp::stdio::serve(Dispatcher::new(home, catalog), stop).await
    }
}

fn stop_on_signals() -> Result<CancellationToken> {
    let stop = CancellationToken::new();
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        for kind in [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()] {
            let (mut signal, stop) = (signal(kind)?, stop.clone());
            tokio::spawn(async move { signal.recv().await.map(|()| stop.cancel()) });
        }
    }
    #[cfg(not(unix))]
    {
        let stop = stop.clone();
        tokio::spawn(async move { tokio::signal::ctrl_c().await.map(|()| stop.cancel()) });
    }
    Ok(stop)
}

/// The usual soft limit is no more than one call may hold, so one call could starve the rest.
fn raise_open_file_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        // macOS refuses anything above the second.
        for wanted in [1 << 18, 10_240] {
            let wanted = maximum.map_or(wanted, |maximum| maximum.min(wanted));
            if current.is_none_or(|current| current >= wanted)
                || setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum }).is_ok()
            {
                break;
            }
        }
    }
}
