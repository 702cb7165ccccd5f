//! Compiling, in a child process: its memory goes back to the system afterwards, it can be stopped
//! at any moment, and a file that crashes the compiler does not take the server along.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use tokio::io::AsyncReadExt;
use tokio::process::Command;

use super::code::{Code, Source};
use super::{cache, standard};
use crate::sandbox::engine;
use crate::text;

/// The largest allowed file takes a few minutes on two cores.
const PATIENCE: Duration = Duration::from_secs(15 * 60);

/// The child's exit status when the component is at fault, so that trying again is pointless.
const REJECTED: i32 = 3;

/// A fault of the component itself.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Rejected(pub String);

#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    /// Something is waiting for the result.
    Now,
    Background,
}

/// The hidden command that the child runs.
#[derive(clap::Args)]
pub struct Job {
    #[arg(long)]
    standard: Option<String>,
    #[arg(long, required_unless_present = "standard")]
    file: Option<PathBuf>,
    #[arg(long)]
    digest: String,
    #[arg(long)]
    background: bool,
}

/// Compiles into `output`. If that is a pipe, its bytes are returned.
pub async fn compile(code: &Code, priority: Priority, output: Stdio) -> Result<Vec<u8>> {
    // On Linux this still works after an upgrade has replaced the binary.
    let binary = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut command = Command::new(binary);
    command.args(["compile", "--digest", code.digest.as_str()]);
    match &code.source {
        Source::Standard(name) => command.args(["--standard", name]),
        Source::File(path) => command.arg("--file").arg(path),
    };
    command.args((priority == Priority::Background).then_some("--background"));
    command.stdin(Stdio::piped()).stdout(output).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().context("the compiler did not start")?;

    let _lifeline = child.stdin.take();
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let finished = async { tokio::try_join!(read_all(stdout), read_all(stderr), child.wait()) };
    let (code, errors, status) =
        tokio::time::timeout(PATIENCE, finished).await.context("compiling took too long")??;
    let reason = text::shorten(String::from_utf8_lossy(&errors).trim(), 600).into_owned();
    match status.code() {
        Some(0) => Ok(code),
        Some(REJECTED) => bail!(Rejected(reason)),
        _ if reason.is_empty() => bail!("the compiler stopped ({status}); it may have run out of memory"),
        _ => bail!(reason),
    }
}

async fn read_all(pipe: Option<impl AsyncReadExt + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(mut pipe) = pipe {
        pipe.read_to_end(&mut bytes).await?;
    }
    Ok(bytes)
}

impl Job {
    /// The child's whole life.
    pub fn run(self) -> ! {
        // The parent holds the other end of stdin, so this ends the child however the parent dies.
        std::thread::spawn(|| {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            std::process::exit(1);
        });
        #[cfg(unix)]
        if self.background {
            let _ = rustix::process::nice(19);
        }
        let Err(error) = self.compile() else { std::process::exit(0) };
        eprintln!("{error:#}");
        std::process::exit(if error.is::<Rejected>() { REJECTED } else { 1 })
    }

    fn compile(&self) -> Result<()> {
        let source = match (&self.file, self.standard.as_deref().and_then(standard::find)) {
            (Some(path), _) => Source::File(path.clone()),
            (None, found) => Source::Standard(&found.context("it is not built into this binary")?.name),
        };
        let bytes = Code::new(source, self.digest.clone().try_into().map_err(anyhow::Error::msg)?).bytes()?;
        let code =
            engine::on_demand()?.precompile_component(&bytes).map_err(|error| anyhow!(Rejected(explain(&error))))?;
        let mut stdout = io::stdout().lock();
        stdout.write_all(&code)?;
        stdout.write_all(&cache::checksum(&code))?;
        Ok(stdout.flush()?)
    }
}

fn explain(error: &wasmtime::Error) -> String {
    let reason = error.root_cause().to_string();
    if reason.contains("end-of-file") || reason.contains("out of bounds") || reason.contains("out-of-bounds") {
        format!("it is cut short or damaged; copy it again ({reason})")
    } else if reason.contains("async") {
        format!(
            "it uses the async features of WASI 0.3, but toolcrib serves WASI 0.2; build it for wasm32-wasip2 ({reason})"
        )
    } else {
        format!("it is not a valid component; copy or build it again ({reason})")
    }
}
