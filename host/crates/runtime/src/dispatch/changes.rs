//! A call's changes to files: recording them, rolling them back if the host stops it, and saying what became of them.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use toolcrib_capabilities::journal::{Author, Recorder, Report};
use toolcrib_model::{Cause, Failure, text};
use toolcrib_sandbox::Call;

use super::{Runtime, Task};
use crate::audit::{Changed, Record};

/// A write that is stuck in the system must not hold up the reply for good.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// In an audit record, and in a message.
const MAX_PATHS_AUDITED: usize = 20;
const MAX_PATHS_SHOWN: usize = 3;

/// One call's part in its request's change.
pub struct Recording {
    recorder: Arc<Recorder>,
    /// For a nested call, where its own steps begin.
    mark: Option<usize>,
}

impl Runtime {
    /// `None` if the call can change nothing, or the journal is off.
    pub(super) fn record_changes(&self, task: &mut Task) -> Option<Recording> {
        if task.request.depth > 0 {
            let recorder = task.request.recorder.clone()?.downcast::<Recorder>().ok().filter(|_| task.may_change())?;
            return Some(Recording { mark: Some(recorder.mark()), recorder });
        }
        let settings =
            Some(task.config.journal).filter(|journal| journal.enabled && task.component.grants.may_change())?;
        let (request_id, token) = (Arc::clone(&task.request.id), task.request.principal.token().map(Into::into));
        let recorder =
            Arc::new(Recorder::new(&self.journal, settings, Author { tool: task.name.into(), request_id, token }));
        task.request.recorder = Some(Arc::clone(&recorder) as _);
        Some(Recording { recorder, mark: None })
    }
}

impl Recording {
    /// `None` if there is nothing to tell.
    pub async fn end(self, call: &Call, failure: Option<&Failure>) -> Option<Report> {
        let was_stopped = failure.is_some_and(|failure| {
            let by_the_host = [Cause::TimedOut, Cause::OutOfMemory, Cause::Cancelled, Cause::Busy, Cause::Unavailable];
            by_the_host.contains(&failure.cause) || call.trapped.load(Ordering::Relaxed)
        });
        match self.mark {
            // A nested call is on its parent's thread, which is waiting for it.
            Some(mark) => was_stopped.then(|| self.recorder.roll_back_to(mark)),
            None if !self.recorder.may_have_steps() => None,
            None => {
                let finished = tokio::task::spawn_blocking(move || self.recorder.finish(was_stopped));
                tokio::time::timeout(LONGEST_WAIT, finished).await.ok()?.ok()
            }
        }
    }
}

/// What the caller should know.
pub fn note(Report { differences, rolled_back, not_rolled_back, .. }: &Report) -> Option<String> {
    let mut sentences = Vec::new();
    if *rolled_back > 0 {
        sentences.push(format!("Its changes to {} were rolled back.", text::counted(*rolled_back as u64, "path")));
    }
    for conflict in not_rolled_back.iter().take(MAX_PATHS_SHOWN) {
        sentences.push(format!("{} was not rolled back: {}.", conflict.subject, conflict.reason));
    }
    let lost: Vec<_> = differences.iter().filter(|difference| !difference.can_be_undone).collect();
    if !lost.is_empty() && not_rolled_back.is_empty() {
        let mut paths: Vec<_> = lost.iter().take(MAX_PATHS_SHOWN).map(|it| it.path.display().to_string()).collect();
        paths.extend((lost.len() > MAX_PATHS_SHOWN).then(|| format!("{} more", lost.len() - MAX_PATHS_SHOWN)));
        sentences.push(format!(
            "This change cannot be undone: the earlier contents of {} were too large to keep, or could not be read.",
            paths.join(", ")
        ));
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

pub fn add_to_record(report: &Report, record: &mut Record) {
    let paths = report.differences.iter().flat_map(|difference| difference.from.iter().chain([&difference.path]));
    record.rolled_back = (report.rolled_back > 0).then_some(report.rolled_back);
    record.change = report.change.map(|id| Changed {
        id,
        files: paths
            .clone()
            .take(MAX_PATHS_AUDITED)
            .map(|path| text::shorten(&path.to_string_lossy(), 400).into())
            .collect(),
        count: paths.count(),
        can_be_undone: report.differences.iter().all(|difference| difference.can_be_undone),
    });
}
