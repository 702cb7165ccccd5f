//! What a component returns and logs, whatever its format or WIT version.

#[derive(Debug)]
pub struct ToolOutput {
    pub content: Vec<Content>,
    /// JSON text.
    pub structured: Option<String>,
}

#[derive(Debug)]
pub enum Content {
    Text(String),
    Image(Media),
    Audio(Media),
    /// Any other MCP content block, as JSON text.
    Other(String),
}

#[derive(Debug)]
pub struct Media {
    pub mime_type: String,
    pub data: Vec<u8>,
}

#[derive(Clone, Copy)]
pub enum Level {
    Debug,
    Info,
    Warning,
    Error,
}
