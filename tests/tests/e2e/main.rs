//! Every end-to-end test, in one binary so that it links once.

mod plain;
mod stdio;
