//! Every end-to-end test, in one binary so that it links once.

mod architecture;
mod authoring;
mod calculator;
mod catalog;
mod connect;
mod descriptions;
mod doctor;
mod documents;
mod http;
mod observability;
mod plain;
mod sandbox;
mod schemas;
mod sql;
mod stdio;
