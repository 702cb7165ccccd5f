//! One thing that a call did. The journal stores these as JSON, so they are part of its format.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::entry::{Entry, FileEntry, Kept};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// A path was made, changed or deleted. `after` is unknown until the call ends.
    Set { path: PathBuf, before: Entry, after: Option<Entry> },
    /// Whatever `to` held has a `Set` of its own, just before this.
    Move { from: PathBuf, to: PathBuf, what: Entry },
    /// A record in a component's database, such as a document, was changed or deleted.
    Record { record: RecordName, before: Option<Stored>, after: Option<Stored>, kept: bool },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RecordName {
    pub component: String,
    pub key: String,
    /// What to call it in front of a person.
    pub label: String,
}

/// Bytes in the journal.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Stored {
    pub sha256: String,
    pub size: u64,
}

/// A step, with its place among those of all changes.
#[derive(Clone)]
pub struct Recorded {
    pub id: i64,
    pub step: Step,
    /// If its server died, the time of that server's last write.
    pub interrupted: Option<i64>,
    /// Whether it was the last before its server died, and so may never have been carried out.
    pub in_doubt: bool,
}

impl Step {
    /// Whether it left its path exactly as it found it.
    pub fn changed_nothing(&self) -> bool {
        match self {
            Self::Set { before: Entry::File(a), after: Some(Entry::File(b)), .. } => {
                let same_hash = a.sha256.as_ref().zip(b.sha256.as_ref()).is_none_or(|(a, b)| a == b);
                let seen =
                    |it: &FileEntry| (it.size, it.modified, it.identity, it.attributes.mode, it.attributes.owner);
                same_hash && seen(a) == seen(b)
            }
            Self::Set { before, after: Some(after), .. } => before.is_same_as(after),
            _ => false,
        }
    }

    pub fn can_be_undone(&self) -> bool {
        !matches!(
            self,
            Self::Set { before: Entry::File(FileEntry { kept: Kept::Nowhere, .. }), .. }
                | Self::Record { kept: false, .. }
        )
    }
}
