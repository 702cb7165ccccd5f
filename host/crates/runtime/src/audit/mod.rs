//! The audit trail: one JSON line for each call, with what was denied during it.

mod reader;
mod running;
mod shared;

use std::borrow::Cow;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Deserializer, Serialize, de};
use toolcrib_model::{Cause, Denial, Home, disk};
use toolcrib_sandbox::Request;

pub use self::reader::Reader;
pub(crate) use self::running::Running;
pub use self::running::recover;
pub use self::shared::Sender;

const VERSION: u32 = 1;

/// At this size the file becomes the previous one, so the trail stays near twice this.
const ROTATE_AT: u64 = 8 << 20;

/// Servers share the file. Each looks for another's rotation this often, not on every record.
const RECHECK_AFTER_BYTES: usize = 64 << 10;
const RECHECK_AFTER: Duration = Duration::from_millis(100);

/// One line of the trail.
#[derive(Serialize, Deserialize)]
pub struct Record<'a> {
    version: u32,
    /// When the call ended, or else when it began, in RFC 3339.
    pub time: Cow<'a, str>,
    /// The same for a call and those nested in it.
    pub request_id: Cow<'a, str>,
    /// The W3C trace that the call was part of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace_id: Option<String>,
    /// Empty if the call reached none.
    pub component: Cow<'a, str>,
    /// Of the component's bytes.
    pub digest: Cow<'a, str>,
    /// The tool's name, or the MCP method for resources, prompts and completions.
    pub tool: Cow<'a, str>,
    /// Includes the time in the queue.
    pub duration_ms: f64,
    /// How it ended.
    pub outcome: Outcome,
    /// What it tried and was refused.
    #[serde(default, deserialize_with = "denials", skip_serializing_if = "Vec::is_empty")]
    pub denied: Vec<Denial>,
    /// How many more denials there were than `denied` has room for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more_denied: Option<u64>,
    /// The component that made this call, if a client did not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Cow<'a, str>>,
    /// The name of the bearer token that the client used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<Cow<'a, str>>,
    /// Only with `[audit] arguments = true`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Cow<'a, str>>,
    /// What it and its nested calls changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Changed>,
    /// How many paths were put back because it was stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rolled_back: Option<usize>,
}

/// A call's entry in the journal.
#[derive(Serialize, Deserialize)]
pub struct Changed {
    /// What `toolcrib changes` and `toolcrib undo` take.
    pub id: i64,
    /// The first few paths, and the labels of stored documents.
    pub files: Vec<String>,
    /// How many there are in all.
    pub count: usize,
    /// False if some earlier contents could not be kept.
    pub can_be_undone: bool,
}

impl<'a> Record<'a> {
    /// The record of a call that has so far reached no component.
    pub(crate) fn new(tool: &'a str, request: &'a Request) -> Self {
        Self {
            version: VERSION,
            time: format!("{:.3}", jiff::Timestamp::now()).into(),
            request_id: (*request.id).into(),
            trace_id: request.trace.as_ref().map(|span| span.trace_id().to_string()),
            component: "".into(),
            digest: "".into(),
            tool: toolcrib_model::text::shorten(tool, toolcrib_model::LONGEST_TOOL_NAME),
            duration_ms: 0.0,
            outcome: Outcome::Failed(Cause::UnknownTool),
            denied: Vec::new(),
            more_denied: None,
            parent: request.parent.as_deref().map(Into::into),
            token: request.principal.token().map(Into::into),
            arguments: None,
            change: None,
            rolled_back: None,
        }
    }
}

/// The capabilities know what each stored name stands for.
fn denials<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Denial>, D::Error> {
    #[derive(Deserialize)]
    struct Stored {
        access: String,
        target: String,
    }
    let known = |Stored { access, target }| Some(Denial { access: toolcrib_capabilities::access(&access)?, target });
    let denials: Option<_> = Vec::deserialize(deserializer)?.into_iter().map(known).collect();
    denials.ok_or_else(|| de::Error::custom("an unknown kind of denial"))
}

/// How a call ended.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// With a result.
    Ok,
    /// It has not ended. The trail itself never has this.
    Running,
    /// Its server died while it ran.
    Interrupted,
    /// Without one.
    #[serde(untagged)]
    Failed(Cause),
}

impl Outcome {
    /// As the trail spells it.
    pub fn name(self) -> String {
        serde_json::to_value(self).and_then(serde_json::from_value).expect("an outcome is a word")
    }
}

/// The trail's files, oldest first.
pub fn files(home: &Home) -> [PathBuf; 2] {
    ["audit.1.jsonl", "audit.jsonl"].map(|name| home.data().join(name))
}

pub(crate) struct Audit {
    previous: PathBuf,
    current: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    open: Option<Open>,
    failing: bool,
}

struct Open {
    file: File,
    since: Instant,
    written: usize,
}

impl Audit {
    pub fn new(home: &Home) -> Self {
        let [previous, current] = files(home);
        Self { previous, current, state: Mutex::default() }
    }

    /// Appends a record, or returns false. A failure is logged once and does not fail the call, which has already run.
    pub fn record(&self, record: &Record) -> bool {
        let mut line = Vec::with_capacity(512);
        let mut state = self.state.lock();
        if state.failing {
            // A full disk may have left half a line.
            line.push(b'\n');
        }
        serde_json::to_writer(&mut line, record).expect("a record is plain data");
        line.push(b'\n');
        let outcome = self.append(&mut state.open, &line);
        if let (Err(error), false) = (&outcome, state.failing) {
            tracing::error!("calls are not being audited: cannot write {}: {error}", self.current.display());
        }
        state.failing = outcome.is_err();
        !state.failing
    }

    fn append(&self, slot: &mut Option<Open>, line: &[u8]) -> io::Result<()> {
        let recent =
            slot.take().filter(|open| open.written < RECHECK_AFTER_BYTES && open.since.elapsed() < RECHECK_AFTER);
        let mut open = match recent {
            Some(open) => open,
            None => Open { file: open_rotating(&self.current, &self.previous)?, since: Instant::now(), written: 0 },
        };
        // One append, so that lines from several servers do not interleave.
        open.file.write_all(line)?;
        open.written += line.len();
        *slot = Some(open);
        Ok(())
    }
}

fn open_rotating(current: &Path, previous: &Path) -> io::Result<File> {
    let open = || disk::private_file().append(true).open(current);
    let file = open()?;
    let metadata = file.metadata()?;
    // Where the file system has no locks, staying bounded matters more than a rare double rotation.
    if metadata.len() < ROTATE_AT || matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
        return Ok(file);
    }
    // Another server may have rotated between the open and the lock.
    if fs::metadata(current).is_ok_and(|named| disk::identity(&named) == disk::identity(&metadata)) {
        fs::rename(current, previous)?;
    }
    open()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_file_replaces_the_previous_one() {
        let folder = tempfile::tempdir().unwrap();
        let (current, previous) = (folder.path().join("a"), folder.path().join("b"));
        File::create(&current).unwrap().set_len(ROTATE_AT).unwrap();
        fs::write(&previous, "old").unwrap();
        assert_eq!(open_rotating(&current, &previous).unwrap().metadata().unwrap().len(), 0);
        assert_eq!(fs::metadata(&previous).unwrap().len(), ROTATE_AT);
    }
}
