//! Every end-to-end test, in one binary so that it links once.

mod architecture;
mod ask;
mod authoring;
mod calculator;
mod catalog;
mod charts;
mod cli;
mod connect;
mod descriptions;
mod doctor;
mod documents;
mod fetch;
mod files;
mod github;
mod http;
mod nested;
mod network;
mod observability;
mod packages;
mod plain;
mod protocol;
mod python;
mod release;
#[cfg(target_os = "linux")]
mod safety;
mod sandbox;
mod schemas;
mod sql;
mod stdio;
mod trust;
#[cfg(target_os = "linux")]
mod undo;
mod web_search;
