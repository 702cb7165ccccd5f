//! Compiling, in a child process where the host has a helper: its memory goes back to the system afterwards,
//! it can be stopped at any moment, and a file that crashes the compiler does not take the server along.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{ExitCode, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::task::spawn_blocking;
use toolcrib_model::text;
use toolcrib_sandbox::engine;

use super::{Code, cache};

/// The largest allowed file takes a few minutes on two cores.
const TIMEOUT: Duration = Duration::from_secs(15 * 60);

/// The child's exit status when the component is at fault, so that trying again is pointless.
const REJECTED: u8 = 3;

/// A fault of the component itself.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Rejected(pub String);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Priority {
    /// Something is waiting for the result.
    Now,
    Background,
}

/// Compiles into `output`, or else returns the compiled code.
pub(crate) async fn compile(
    helper: Option<&Path>,
    code: &Arc<Code>,
    priority: Priority,
    output: Option<File>,
) -> Result<Vec<u8>> {
    let code = Arc::clone(code);
    let bytes = spawn_blocking(move || code.bytes()).await??;
    let Some(helper) = helper else {
        let code = spawn_blocking(move || with_checksum(&bytes, false)).await??;
        return Ok(output.map_or(Ok(()), |mut file| file.write_all(&code)).map(|()| code)?);
    };
    let mut command = Command::new(helper);
    command
        .args(["compile", &bytes.len().to_string()])
        .args((priority == Priority::Background).then_some("--background"));
    command.stdin(Stdio::piped()).stdout(output.map_or_else(Stdio::piped, Into::into)).stderr(Stdio::piped());
    let mut child = command.kill_on_drop(true).spawn().context("the compiler did not start")?;

    let mut input = child.stdin.take().expect("it was piped");
    // If the child has died, its status says why.
    let _ = input.write_all(&bytes).await;
    drop(bytes);
    let done = tokio::time::timeout(TIMEOUT, child.wait_with_output()).await.context("compiling took too long")??;
    let reason = text::shorten(String::from_utf8_lossy(&done.stderr).trim(), 600).into_owned();
    match done.status.code() {
        Some(0) => Ok(done.stdout),
        Some(status) if status == i32::from(REJECTED) => bail!(Rejected(reason)),
        _ if reason.is_empty() => bail!("the compiler stopped ({}); it may have run out of memory", done.status),
        _ => bail!(reason),
    }
}

/// The helper's `compile LENGTH [--background]`: reads a component from stdin, and writes its code to stdout.
pub fn serve(length: u64, background: bool) -> ExitCode {
    #[cfg(unix)]
    let _ = background.then(|| rustix::process::nice(19));
    let compile = || {
        let mut bytes = Vec::new();
        io::stdin().take(length).read_to_end(&mut bytes)?;
        // The parent holds the other end of stdin, so this ends the child however the parent dies.
        std::thread::spawn(|| {
            let _ = io::copy(&mut io::stdin(), &mut io::sink());
            std::process::exit(1);
        });
        io::stdout().write_all(&with_checksum(&bytes, true)?)?;
        anyhow::Ok(io::stdout().flush()?)
    };
    let Err(error) = compile() else { return ExitCode::SUCCESS };
    eprintln!("{error:#}");
    ExitCode::from(if error.is::<Rejected>() { REJECTED } else { 1 })
}

fn with_checksum(bytes: &[u8], parallel: bool) -> Result<Vec<u8>> {
    let mut code = engine::compile(bytes, parallel)?.map_err(Rejected)?;
    code.extend(cache::checksum(&code));
    Ok(code)
}
