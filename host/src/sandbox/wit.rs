//! The host's side of `wit/`.

wasmtime::component::bindgen!({
    path: "../wit",
    interfaces: "
        import toolcrib:tool/types@1.0.0;
        import toolcrib:tool/context@1.0.0;
        import toolcrib:tool/database@1.0.0;
        import toolcrib:tool/files@1.0.0;
        import toolcrib:tool/calls@1.0.0;
    ",
    imports: { "toolcrib:tool/calls.call": async },
    with: { "toolcrib:tool/database.connection": crate::capability::database::Connection },
});

pub use self::toolcrib::tool::{calls, context, database, files, types};
