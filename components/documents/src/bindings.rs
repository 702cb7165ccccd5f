//! The host's interfaces that the SDK does not cover.

wit_bindgen::generate!({
    path: ["../../wit/embeddings", "../../wit/background", "wit"],
    inline: "package toolcrib:documents;
             world services {
                 include toolcrib:embeddings/embedding@1.0.0;
                 include toolcrib:background/background@1.0.0;
                 include toolcrib:shared/sharing;
             }",
    generate_all,
});

pub use self::exports::toolcrib::background::worker;
pub use self::toolcrib::background::scheduler;
pub use self::toolcrib::embeddings::embeddings;
pub use self::toolcrib::shared::records;

#[cfg_attr(not(target_family = "wasm"), allow(dead_code))]
pub struct Worker;

// WIT export names are not valid native symbols.
#[cfg(target_family = "wasm")]
#[allow(unsafe_code)]
const _: () = {
    export!(Worker);
};
