//! Every end-to-end test, in one binary so that it links once.

mod architecture;
mod authoring;
mod calculator;
mod catalog;
mod charts;
mod connect;
mod descriptions;
mod doctor;
mod documents;
mod http;
mod nested;
mod fetch;
mod files;
mod github;
mod http;
mod network;
mod observability;
mod plain;
mod python;
mod sandbox;
mod schemas;
mod sql;
mod stdio;
mod web_search;
