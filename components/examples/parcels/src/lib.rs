//! The example of `docs/writing-a-tool.md`: HTTP, a secret, state and files. `tools.py` and `tools.js` do the same.

mod import;
mod track;
mod watch;

use toolcrib_sdk::component;

component! {
    tools: [track::track, watch::watch, import::import_codes],
    grants: {
        "net": ["https://parcels.example.com"],
        "read": ["~/Downloads"],
        "database": true,
        "settings": { "PARCELS_URL": { "description": "Another address for the carrier's API" } },
        "secrets": [{
            "origin": "https://parcels.example.com",
            "header": "Authorization",
            "value": "Bearer ${PARCELS_TOKEN}",
            "description": "The API token from your carrier account",
        }],
    },
}
