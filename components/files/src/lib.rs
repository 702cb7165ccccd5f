//! The file tools. `tools` is the edge that meets the host; `text`, `data` and `find` hold the logic.

mod data;
mod disk;
mod document;
mod find;
mod media;
mod paths;
mod picture;
mod text;
mod tools;

use tools::{delete, edit, list, read, relocate, search, write};

toolcrib_sdk::component! {
    tools: [
        read::read_file,
        write::write_file,
        edit::edit_file,
        list::list_directory,
        search::search_files,
        relocate::move_file,
        delete::delete_file,
    ],
    grants: { "write": ["$workspace"] },
}

/// A failure here is a sentence that tells the caller how to fix the next call.
type Result<T, E = String> = std::result::Result<T, E>;

/// How much one result holds. Counting bytes keeps a piece of Chinese about as many tokens as one of English.
const PIECE_BYTES: usize = 50_000;

/// Sizes are shown, and limits stated, in decimal megabytes.
const MB: u64 = 1_000_000;

/// The same cases on every run, and no regression files in the source tree.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
