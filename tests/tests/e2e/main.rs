//! Every end-to-end test, in one binary so that it links once.

mod architecture;
mod calculator;
mod authoring;
mod catalog;
mod connect;
mod descriptions;
mod doctor;
mod http;
mod observability;
mod documents;
mod plain;
mod sandbox;
mod schemas;
mod sql;
mod stdio;
