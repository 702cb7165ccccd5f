//! `toolcrib serve`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use tracing::level_filters::LevelFilter;

use crate::catalog::Catalog;
use crate::dispatch::Dispatcher;
use crate::home::{Home, expand_tilde};
use crate::logging::{self, Format};
use crate::mcp::http::{Address, Listener, Shutdown};
use crate::{mcp, telemetry};

const EXAMPLES: &str = "\
toolcrib serve --workspace ~/notes
toolcrib serve --http 8080 --log-format json";

/// Run the MCP server, on stdin and stdout or over HTTP
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Serve {
    /// A folder that the file tools may use; repeat for more. Relative paths in calls start at the first
    #[arg(long, value_name = "DIR")]
    workspace: Vec<PathBuf>,

    /// Serve HTTP on a port of loopback, or on IP:PORT. Any other address than loopback needs a token
    #[arg(long, value_name = "ADDR")]
    http: Option<Address>,

    /// A label for this server, in /actuator/info and in telemetry
    #[arg(long, env = "TOOLCRIB_DEPLOYMENT", value_name = "LABEL")]
    deployment: Option<String>,

    /// The least serious messages to log on stderr: off, error, warn, info, debug or trace
    #[arg(long, env = "TOOLCRIB_LOG", value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,

    /// How each line of the log is written
    #[arg(long, env = "TOOLCRIB_LOG_FORMAT", value_name = "FORMAT", default_value = "text", ignore_case = true)]
    log_format: Format,
}

impl Serve {
    pub async fn run(self, home: &Home) -> Result<ExitCode> {
        logging::start(self.log_level, self.log_format);
        telemetry::start(self.deployment.as_deref());
        let outcome = match self.serve(home).await {
            // Whatever reads this log expects nothing but JSON.
            Err(error) if self.log_format == Format::Json && self.log_level != LevelFilter::OFF => {
                tracing::error!("{error:#}");
                Ok(ExitCode::FAILURE)
            }
            outcome => outcome.map(|()| ExitCode::SUCCESS),
        };
        telemetry::stop();
        logging::flush();
        outcome
    }

    async fn serve(&self, home: &Home) -> Result<()> {
        let shutdown = shut_down_on_signals(self.http.is_none())?;
        raise_open_file_limit();
        match self.http {
            None => mcp::stdio::serve(self.dispatcher(home)?, shutdown.drain).await,
            Some(address) => {
                let listener = Listener::bind(address, home).await?;
                listener.serve(self.dispatcher(home)?, self.deployment.clone(), shutdown).await
            }
        }
    }

    fn dispatcher(&self, home: &Home) -> Result<Arc<Dispatcher>> {
        let workspace = self.workspace.iter().map(|folder| Ok(std::path::absolute(expand_tilde(folder)?)?));
        let catalog = Catalog::open(home, &workspace.collect::<Result<Vec<_>>>()?)?;
        catalog.warm_up();
        Ok(Dispatcher::new(home, catalog))
    }
}

/// The first signal drains, and the next aborts. Hearing a hang-up would undo `nohup`, so HTTP does not.
fn shut_down_on_signals(#[cfg_attr(not(unix), expect(unused))] on_hang_up: bool) -> Result<Shutdown> {
    let shutdown = Shutdown::default();
    #[cfg(unix)]
    let sources = {
        use tokio::signal::unix::{SignalKind, signal};
        let kinds = [SignalKind::terminate(), SignalKind::interrupt()].into_iter();
        kinds.chain(on_hang_up.then(SignalKind::hangup)).map(signal)
    };
    #[cfg(not(unix))]
    let sources = [tokio::signal::windows::ctrl_c()];
    for source in sources {
        let (mut source, Shutdown { drain, abort }) = (source?, shutdown.clone());
        tokio::spawn(async move {
            while source.recv().await.is_some() {
                if drain.is_cancelled() { abort.cancel() } else { drain.cancel() }
            }
        });
    }
    Ok(shutdown)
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
