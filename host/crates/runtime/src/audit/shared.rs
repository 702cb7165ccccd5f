//! Sends the home's trail on to the shared store. The file is written first, so no call waits for the database.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use toolcrib_capabilities::store::SharedStore;
use toolcrib_model::{Home, disk};

use super::{Reader, Record};

const EVERY: Duration = Duration::from_secs(1);

/// Records are not quite in order of time, so this much before the last one that was sent is sent again.
const OVERLAP: Duration = Duration::from_secs(60);

/// While the database is down. Past this many, they are read from the file again later.
const MAX_WAITING: usize = 100_000;

/// Sends the records of every server on a home.
pub struct Sender {
    home: Home,
    store: Arc<SharedStore>,
    /// Absent until it is needed, and while it is being used.
    reader: Option<(Reader, Timestamp)>,
    waiting: Vec<(String, String)>,
}

impl Sender {
    /// Starts after what has been sent to this store from this home.
    pub fn new(home: &Home, store: &Arc<SharedStore>) -> Self {
        Self { home: home.clone(), store: Arc::clone(store), reader: None, waiting: Vec::new() }
    }

    /// Holds the time of the latest record that was sent.
    fn mark(&self) -> PathBuf {
        self.home.data().join(format!("audit-sent-{}", self.store.id))
    }

    /// Sends what has been recorded since the last time.
    pub async fn send(&mut self) -> Result<()> {
        let sent = || std::fs::read_to_string(self.mark()).ok()?.parse::<Timestamp>().ok()?.checked_sub(OVERLAP).ok();
        let started = || (Reader::new(&self.home), sent().unwrap_or(Timestamp::MIN));
        let (mut reader, since) =
            if self.reader.is_some() { self.reader.take().expect("it was checked") } else { started() };
        let read = move || {
            let mut lines = Vec::new();
            // The time of an interrupted call is when it began, however long ago that was.
            let is_new = |record: &Record| {
                record.outcome == super::Outcome::Interrupted
                    || record.time.parse().is_ok_and(|time: Timestamp| time >= since)
            };
            let line =
                |record: &Record| (record.time.to_string(), serde_json::to_string(record).expect("it is plain data"));
            reader.read(|record| lines.extend(is_new(&record).then(|| line(&record)))).map(|()| (reader, lines))
        };
        let (reader, lines) = tokio::task::spawn_blocking(read).await??;
        self.waiting.extend(lines);
        self.reader = Some((reader, since));
        let Some(latest) = self.waiting.iter().map(|(time, _)| time.clone()).max() else { return Ok(()) };
        if let Err(error) = self.store.add_audit(&self.waiting).await {
            if self.waiting.len() > MAX_WAITING {
                (self.reader, self.waiting) = (None, Vec::new());
            }
            return Err(error);
        }
        self.waiting = Vec::new();
        // Losing it only means that records are sent again.
        let _ = std::io::Write::write_all(
            &mut disk::private_file().write(true).truncate(true).open(self.mark())?,
            latest.as_bytes(),
        );
        Ok(())
    }

    /// Sends for as long as the future is polled.
    pub async fn keep_sending(&mut self) {
        let mut was_failing = false;
        loop {
            tokio::time::sleep(EVERY).await;
            let outcome = self.send().await;
            if let (Err(error), false) = (&outcome, was_failing) {
                tracing::warn!("the audit trail is kept in the home for now: {error:#}");
            }
            was_failing = outcome.is_err();
        }
    }
}
