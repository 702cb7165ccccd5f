//! Recognises WebAssembly that was made for other hosts, by its imports and exports, so that none of it is compiled.

use anyhow::{Result, bail};
use wasmparser::{Chunk, ComponentTypeRef, Parser, Payload};

const REBUILD: &str = "build its tools with `toolcrib new`, or export them as plain WIT functions";

/// The start of an export's name, and what a component that has it is.
const OTHER_HOSTS: [(&str, &str); 2] = [("act:", "an ACT component"), ("wasmcp:", "a wasmcp component")];
/// The same, for those that are of no use if they export nothing else.
const PROGRAMS: [(&str, &str); 2] = [
    ("wasi:cli/run", "a WASI command, whose `main` has no parameters or result"),
    ("wasi:http/incoming-handler", "a WASI HTTP server, and toolcrib sends components no requests"),
];

/// The names at the top level of a component, or of a core module.
#[derive(Default)]
pub struct Names {
    pub imports: Vec<String>,
    exports: Vec<String>,
}

impl Names {
    /// As many as can be read. The compiler reports damage.
    pub fn of(mut bytes: &[u8]) -> Self {
        let (mut names, mut parser) = (Self::default(), Parser::new(0));
        while let Ok(Chunk::Parsed { consumed, payload }) = parser.parse(bytes, true) {
            let mut nested = 0;
            match payload {
                Payload::ComponentImportSection(section) => {
                    let imports = section.into_iter().map_while(Result::ok);
                    let needed = imports.filter(|import| !matches!(import.ty, ComponentTypeRef::Type(_)));
                    names.imports.extend(needed.map(|import| import.name.name.to_owned()));
                }
                Payload::ComponentExportSection(section) => {
                    names.exports.extend(section.into_iter().map_while(Result::ok).map(|it| it.name.name.to_owned()));
                }
                Payload::ImportSection(section) => {
                    names.imports.extend(section.into_imports().map_while(Result::ok).map(|it| it.module.to_owned()));
                }
                Payload::ModuleSection { unchecked_range, .. } | Payload::ComponentSection { unchecked_range, .. } => {
                    nested = unchecked_range.len();
                }
                Payload::End(_) | Payload::CodeSectionStart { .. } => break,
                _ => {}
            }
            bytes = bytes.get(consumed + nested..).unwrap_or_default();
        }
        names
    }
}

/// Fails, naming the format, unless this is a component that toolcrib may be able to serve.
pub fn refuse(bytes: &[u8]) -> Result<()> {
    let Names { imports, exports } = Names::of(bytes);
    if Parser::is_core_wasm(bytes) {
        if imports.iter().any(|module| module.starts_with("extism:")) {
            bail!("it is an Extism plug-in, which only an Extism host can run; {REBUILD}");
        }
        bail!(
            "it is a core WebAssembly module, not a component; build it for wasm32-wasip2, or wrap it with `wasm-tools component new`"
        );
    }
    let kind = |known: &[(&str, &'static str)], name: &str| Some(known.iter().find(|it| name.starts_with(it.0))?.1);
    if !exports.iter().any(|name| name.starts_with("toolcrib:tool/")) {
        let for_another = exports.iter().find_map(|name| Some((kind(&OTHER_HOSTS, name)?, name)));
        if let Some((format, export)) = for_another {
            bail!("it is {format} (it exports `{export}`), and toolcrib has no adapter for those; {REBUILD}");
        }
        if let Some([format, ..]) = exports.iter().map(|it| kind(&PROGRAMS, it)).collect::<Option<Vec<_>>>().as_deref()
        {
            bail!("it exports no function that can be a tool: it is {format}; export a function instead");
        }
    }
    if let Some(import) = imports.iter().find(|name| name.starts_with("wasi:") && name.contains("@0.3")) {
        bail!("it imports `{import}`, but toolcrib serves WASI 0.2; build it for wasm32-wasip2");
    }
    Ok(())
}
