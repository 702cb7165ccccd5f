//! Checks what a tool returned before anyone sees it.

use serde_json::Value;
use toolcrib_model::{Cause, Content, Failure, Limits, Size, ToolOutput};

use crate::catalog::Tool;

/// The JSON around one content block, near enough.
pub const BLOCK_OVERHEAD: usize = 48;

/// A result that a client can be given.
pub struct Output {
    /// For clients that show only this, it holds the structured content as text too.
    pub content: Vec<Content>,
    /// It matches the tool's output schema, if there is one.
    pub structured: Option<Value>,
}

/// Whether checking a result holds nobody up.
pub fn is_quick_to_check(tool: &Tool, output: &ToolOutput) -> bool {
    let schema = tool.schemas().ok().and_then(|schemas| schemas.output.as_ref());
    let length = output.structured.as_ref().map_or(0, String::len);
    schema.map_or(length <= Limits::default().max_result.bytes(), |schema| schema.is_quick_for(length))
}

/// Checks a result against its schema, and returns its structured content.
pub fn check(tool: &Tool, output: &ToolOutput) -> Result<Option<Value>, Failure> {
    let bad = |reason: String| {
        Cause::BadResult.saying(format!("The tool returned a bad result, which only its author can fix: {reason}"))
    };
    let structured = output.structured.as_deref().map(serde_json::from_str::<Value>).transpose();
    let structured = structured.map_err(|error| bad(format!("its structured content is not JSON ({error}).")))?;
    match (&tool.schemas().map_err(bad)?.output, &structured) {
        (_, Some(value)) if !value.is_object() => return Err(bad("its structured content is not an object.".into())),
        (Some(schema), Some(value)) => {
            schema.check(value).map_err(|errors| bad(format!("it does not match its output schema.\n{errors}")))?
        }
        (Some(_), None) => return Err(bad("it has an output schema, but no structured content.".into())),
        (None, _) => {}
    }
    Ok(structured)
}

/// Shapes a result for clients, some of which show only the content, and some only the structured content.
pub fn for_client(tool: &Tool, mut output: ToolOutput) -> Result<Output, Failure> {
    let has = |wanted: fn(&Content) -> bool| output.content.iter().any(wanted);
    let is_complete = has(|block| matches!(block, Content::Text(_)))
        || (tool.component.description.complete_content && has(|_| true));
    // Those that prefer structured content would never show the picture.
    let hides_media =
        has(|block| matches!(block, Content::Image(_) | Content::Audio(_))) && tool.described().output_schema.is_none();
    if let (Some(json), false) = (&output.structured, is_complete) {
        output.content.insert(0, Content::Text(json.clone()));
    }
    output.structured.take_if(|_| hides_media);

    let (size, limit) = (wire_size(&output), tool.component.grants.limits.max_result);
    if size > limit.bytes() {
        let size = Size(size as u64);
        return Err(Cause::BadResult.saying(format!(
            "The tool's result is too large: {size}, where the limit is {limit}. Ask for less at once."
        )));
    }
    Ok(Output { structured: check(tool, &output)?, content: output.content })
}

fn wire_size(output: &ToolOutput) -> usize {
    let blocks = output.content.iter().map(|block| match block {
        Content::Text(text) => text_size(text),
        Content::Image(media) | Content::Audio(media) => media.data.len().div_ceil(3) * 4 + media.mime_type.len(),
        Content::Other(json) => json.len(),
    });
    blocks.map(|size: usize| size + BLOCK_OVERHEAD).sum::<usize>() + output.structured.as_ref().map_or(0, String::len)
}

/// In bytes of JSON.
pub fn text_size(text: &str) -> usize {
    text.bytes().map(escaped_size).sum()
}

pub fn escaped_size(byte: u8) -> usize {
    match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        0..0x20 => 6,
        _ => 1,
    }
}
