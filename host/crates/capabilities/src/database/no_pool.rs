//! Stands in for `pool` on Windows, where locks belong to a handle and a mapped file cannot be cut short.

use std::path::PathBuf;
use std::sync::Arc;

use toolcrib_sandbox::Call;

use super::statement::Answer;
use super::wit::Error;
use super::worker::Request;

pub struct Workers;

pub enum Remote {}

impl Workers {
    pub fn new(_helper: Option<PathBuf>) -> Self {
        Self
    }

    pub(super) fn open(&self, _: &Arc<Call>, _: &Request) -> Option<Result<Remote, Error>> {
        None
    }
}

impl Remote {
    pub(super) fn ask(&mut self, _: &Request) -> Result<Answer, Error> {
        match *self {}
    }
}
