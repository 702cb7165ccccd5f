//! Starts a new package once, in the sandbox, to learn what it offers. It gets no network, no key and no real folder.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use toolcrib_capabilities::folders::guest_path;
use toolcrib_model::package::Package;
use toolcrib_model::{Cause, Denial, Failure, Limits, Timeout, text};
use toolcrib_runtime::Loader;

use super::Invocation;
use super::survey::Survey;

/// A server must start within its first call, so this is that call's default limit.
const TIMEOUT: Timeout = Timeout(Duration::from_secs(30));
/// A file that the operator names, such as an API's specification, is copied if it is no larger.
const LARGEST_COPY: u64 = 32 << 20;
/// Some servers name one missing key at a time.
const ATTEMPTS: usize = 4;

pub struct Probed {
    pub answer: Value,
    /// The keys that it will not start without, and that the operator has not given.
    pub needed_secrets: Vec<String>,
}

pub async fn run(
    loader: &Loader,
    scratch: &Path,
    package: &mut Package<'_>,
    given: &Invocation,
    survey: &Survey,
) -> Result<Probed> {
    let scratch = scratch.canonicalize()?;
    let swaps = stand_in_paths(&scratch, given)?;
    let swap = |value: &String| {
        let found = swaps.iter().find(|(real, _)| value == real || value.ends_with(&format!("={real}")));
        found.map_or_else(|| value.clone(), |(real, fake)| format!("{}{fake}", &value[..value.len() - real.len()]))
    };
    let swap_back = |text: &str, spell: fn(&str) -> String| {
        let text = swaps.iter().fold(text.to_owned(), |text, (real, fake)| text.replace(fake, &spell(real)));
        text.replace(&guest_path(&scratch), "~")
    };
    let swapped = package.manifest.start.args.iter().map(swap).collect();
    let args = std::mem::replace(&mut package.manifest.start.args, swapped);

    let (mut needed_secrets, mut first_failure) = (Vec::new(), None);
    for _ in 0..ATTEMPTS {
        let env = given.variables(&needed_secrets);
        let swapped = env.iter().map(|(name, value)| (name.clone(), swap(value))).collect();
        let limits = Limits { timeout: TIMEOUT, ..Limits::default() };
        match loader.probe(package, (&scratch, swapped), limits).await? {
            (Ok(answer), _) => {
                package.manifest.start.args = args;
                let answer =
                    serde_json::from_str(&swap_back(&answer, inside_json)).context("its description is not JSON")?;
                return Ok(Probed { answer, needed_secrets });
            }
            (Err(failure), denials) => {
                let named = survey.secrets().filter(|name| failure.message.contains(*name) && !env.contains_key(*name));
                // The longest, since one name may be part of another.
                let missing = named.min_by_key(|name| (failure.message.find(*name), usize::MAX - name.len()));
                first_failure.get_or_insert(swap_back(&explain(&failure, &denials), str::to_owned));
                let Some(missing) = missing else { break };
                needed_secrets.push(missing.to_owned());
            }
        }
    }
    bail!(first_failure.unwrap_or_default())
}

/// Servers check at once that their folders exist. Each path that the operator gave, and an empty folder or a copy for it.
fn stand_in_paths(scratch: &Path, given: &Invocation) -> Result<Vec<(String, String)>> {
    let mut swaps = Vec::new();
    for (number, (_, real)) in
        given.values().into_iter().enumerate().filter(|(_, (_, value))| Path::new(value).is_absolute())
    {
        let (path, folder) = (Path::new(&real), scratch.join(format!("given-{number}")));
        let fake = folder.join(path.file_name().unwrap_or("root".as_ref()));
        match path.metadata() {
            Ok(found) if found.is_dir() => fs::create_dir_all(&fake)?,
            Ok(found) if found.is_file() && found.len() <= LARGEST_COPY => {
                fs::create_dir(folder)
                    .and_then(|()| fs::copy(path, &fake))
                    .with_context(|| format!("cannot read {real}"))?;
            }
            _ if path.parent().is_some_and(|parent| parent.parent().is_some() && parent.is_dir()) => {
                fs::create_dir(folder)?
            }
            _ => continue,
        }
        swaps.push((real, guest_path(&fake)));
    }
    Ok(swaps)
}

fn inside_json(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn explain(failure: &Failure, denials: &[Denial]) -> String {
    let what = match failure.cause {
        Cause::TimedOut => format!("it did not answer within {TIMEOUT}"),
        _ => "it did not start".to_owned(),
    };
    // The first paragraph is the host's account of a crash, and the rest is what the server printed.
    let printed = failure
        .message
        .split_once("\n\n")
        .filter(|_| failure.cause != Cause::OutOfMemory)
        .map_or(&*failure.message, |it| it.1);
    let mut lines: Vec<_> =
        printed.lines().filter(|line| !line.trim_start().starts_with("at ") && *line != "Its stderr:").collect();
    // A stack trace repeats its error.
    lines.dedup_by(|next, earlier| earlier.ends_with(*next));
    let mut explained = format!("{what}:\n| {}", text::shorten(lines.join("\n").trim(), 1500).replace('\n', "\n| "));
    for denial in denials.iter().take(3) {
        explained += &format!("\nWhile it is being installed, it {}.", denial.reason());
    }
    if denials.iter().any(|denial| denial.access.name == "net") {
        explained += "\nA server that needs the network before it lists its tools cannot be installed.";
    }
    explained + "\nIf it lacks a setting, add `--env NAME=VALUE`; if it lacks an argument, put that after `--`."
}
