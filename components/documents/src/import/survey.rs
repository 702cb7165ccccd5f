//! What a walk saw, from which it follows which files are gone.

use std::collections::HashSet;
use std::path::Path;

use super::walk::Step;
use crate::document::digest;

/// Holds digests of paths.
#[derive(Default)]
pub struct Survey {
    present: HashSet<i64>,
    /// Nothing is known of what lies at or below these.
    unexplored: HashSet<i64>,
}

pub fn path_digest(path: &Path) -> i64 {
    digest(path.as_os_str().as_encoded_bytes())
}

impl Survey {
    pub fn note(&mut self, step: &Step) {
        match step {
            Step::File(path) => drop(self.present.insert(path_digest(path))),
            Step::Ignored(path, _) | Step::Failed(path, _) => self.leave_out(path),
        }
    }

    pub fn leave_out(&mut self, path: &Path) {
        self.unexplored.insert(path_digest(path));
    }

    /// Only a walk that came to its end can tell.
    pub fn is_gone(&self, path: &str) -> bool {
        let path = Path::new(path);
        !self.present.contains(&path_digest(path))
            && !path.ancestors().any(|it| self.unexplored.contains(&path_digest(it)))
    }
}
