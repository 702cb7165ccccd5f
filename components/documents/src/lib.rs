//! A durable, searchable store of notes and imported files.

mod document;
mod import;
mod reading;
mod search;
mod store;
mod tags;
mod writing;

toolcrib_sdk::component! {
    tools: [
        writing::add_document,
        reading::search_documents,
        reading::get_document,
        reading::list_documents,
        writing::update_document,
        writing::delete_document,
        writing::import_documents,
    ],
    grants: { "database": true, "read": ["$workspace"] },
}
