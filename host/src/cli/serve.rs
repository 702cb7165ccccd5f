//! `toolcrib serve`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use toolcrib_mcp::http::{Address, Listener, Shutdown};
use toolcrib_model::{Connected, expand_tilde};
use toolcrib_runtime::{Host, Runtime, audit};
use tracing::level_filters::LevelFilter;

use crate::client::Notice;
use crate::logging::{self, Format};
use crate::telemetry;

const LAST_AUDIT_TIMEOUT: std::time::Duration = std::time::Duration::from_secs(2);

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

    /// Let no component change a file or a document, whatever its grants
    #[arg(long)]
    read_only: bool,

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

    /// For this program's own client: stderr carries its notices, as JSON, in place of the log
    #[arg(long, hide = true)]
    notices: bool,
}

impl Serve {
    pub async fn run(self, host: &Host) -> Result<ExitCode> {
        logging::start(self.log_level, self.log_format, self.notices);
        telemetry::start(self.deployment.as_deref());
        let outcome = match self.serve(host).await {
            Err(error) if self.notices => {
                logging::notify(&Notice::Failed(format!("{error:#}")));
                Ok(ExitCode::FAILURE)
            }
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

    async fn serve(&self, host: &Host) -> Result<()> {
        let shutdown = shut_down_on_signals(self.http.is_none())?;
        raise_open_file_limit();
        let runtime = self.runtime(host)?;
        let mut audit = runtime.catalog().current().store().map(|store| audit::Sender::new(&host.home, store));
        let serving = async {
            match self.http {
                None => toolcrib_mcp::stdio::serve(runtime, shutdown.drain).await,
                Some(address) => {
                    Listener::bind(address, &runtime).await?.serve(runtime, self.deployment.clone(), shutdown).await
                }
            }
        };
        let Some(audit) = &mut audit else { return serving.await };
        let outcome = tokio::select! {
            outcome = serving => outcome,
            () = audit.keep_sending() => unreachable!("it never ends"),
        };
        // What is not sent now, the next server on this home sends.
        let _ = tokio::time::timeout(LAST_AUDIT_TIMEOUT, audit.send()).await;
        outcome
    }

    pub fn is_http(&self) -> bool {
        self.http.is_some()
    }

    fn runtime(&self, host: &Host) -> Result<Arc<Runtime>> {
        let workspace = self.workspace.iter().map(|folder| Ok(std::path::absolute(expand_tilde(folder)?)?));
        let mut workspace: Vec<_> = workspace.collect::<Result<_>>()?;
        // `call`, `list` and `ask` see the folders that connected clients do.
        if self.notices && workspace.is_empty() && !Connected::load(&host.home)?.clients.is_empty() {
            workspace = host.config()?.workspace;
        }
        let mut builder = Runtime::builder(host.clone()).workspace(workspace).read_only(self.read_only);
        if self.notices {
            builder = builder.observer(Arc::new(logging::Notices));
        }
        let runtime = builder.observer(Arc::new(telemetry::Calls)).build()?;
        runtime.catalog().warm_up();
        runtime.start_background_work();
        Ok(runtime)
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
