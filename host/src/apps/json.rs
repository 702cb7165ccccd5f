//! Client configs in JSON, with the comments and trailing commas that editors allow.

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};

use super::{Launch, NAME, Servers};

/// The parser is lenient by default, and would accept files that no client can read.
const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct Shape {
    servers: &'static str,
    names_transport: bool,
}

pub const USUAL: Shape = Shape { servers: "mcpServers", names_transport: false };
pub const VSCODE: Shape = Shape { servers: "servers", names_transport: true };

fn parse(text: &str) -> Result<CstRootNode> {
    CstRootNode::parse(text, &DIALECT).context("it is not valid JSON")
}

impl Shape {
    pub fn find(&self, text: &str) -> Result<Option<Launch>> {
        let root = parse(text)?;
        let entry =
            root.object_value().and_then(|top| top.object_value(self.servers)?.object_value(NAME)?.to_serde_value());
        entry.map(serde_json::from_value).transpose().context("its `toolcrib` entry is not valid")
    }

    pub fn servers(&self, text: &str) -> Result<Servers> {
        let root = parse(text)?;
        let servers = root.object_value().and_then(|top| top.object_value(self.servers)?.to_serde_value());
        Ok(servers.map(serde_json::from_value).transpose()?.unwrap_or_default())
    }

    pub fn unregister(&self, text: &str, server: &str) -> Result<String> {
        let root = parse(text)?;
        root.object_value()
            .and_then(|top| top.object_value(self.servers)?.get(server))
            .into_iter()
            .for_each(|it| it.remove());
        Ok(root.to_string())
    }

    pub fn register(&self, text: &str, launch: &Launch) -> Result<String> {
        let root = parse(text)?;
        let top = root.object_value_or_create().context("it is not a JSON object")?;
        let servers = top
            .object_value_or_create(self.servers)
            .with_context(|| format!("its `{}` is not an object", self.servers))?;
        let entry = servers.object_value_or_create(NAME).context("its `toolcrib` entry is not an object")?;
        let set = |key, value: CstInputValue| match entry.get(key) {
            Some(property) => property.set_value(value),
            None => drop(entry.append(key, value)),
        };
        if self.names_transport {
            set("type", "stdio".into());
        }
        set("command", launch.command.as_str().into());
        set("args", launch.args.clone().into());
        Ok(root.to_string())
    }
}
