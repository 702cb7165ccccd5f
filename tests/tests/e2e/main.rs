//! Every end-to-end test, in one binary so that it links once.

mod plain;
mod architecture;
mod catalog;
mod descriptions;
mod sandbox;
mod schemas;
mod stdio;
