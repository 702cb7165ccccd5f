//! A durable, searchable store of notes and imported files.

mod background;
mod bindings;
mod document;
mod embedding;
mod import;
mod listing;
mod passage;
mod reading;
mod resources;
mod search;
mod searching;
mod store;
mod tags;
mod writing;

toolcrib_sdk::component! {
    tools: [
        writing::add_document,
        searching::search_documents,
        reading::get_document,
        listing::list_documents,
        writing::update_document,
        writing::delete_document,
        writing::import_documents,
    ],
    resources: [resources::stored_document],
    grants: { "database": true, "read": ["$workspace"], "embeddings": true, "background": true },
}

/// The same cases on every run. `PROPTEST_CASES` raises their number.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
