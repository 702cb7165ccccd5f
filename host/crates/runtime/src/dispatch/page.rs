//! Makes a result reach the model whole, or say that it has not. Clients cut a long one in silence, and some show only
//! the structured content, so a note goes there too.

use serde_json::Value;
use toolcrib_model::{Cause, Content, Failure};

use super::output::{BLOCK_OVERHEAD, Output, escaped_size, text_size};
use crate::catalog::Tool;

/// The key of the structured content under which the host speaks.
const NOTE: &str = "toolcrib_note";
/// The JSON-RPC message around a result.
const ENVELOPE: usize = 200;
/// Room for the notice of a cut.
const NOTICE: usize = 400;
/// A shorter string is more likely a name or a cursor than the bulk of a result.
const SHORTEST_CUT: usize = 300;

/// Adds the host's note to a result, and cuts the whole to the client's page.
pub fn deliver(tool: &Tool, mut output: Output, note: Option<String>, page: Option<usize>) -> Result<Output, Failure> {
    if let Some(page) = page {
        let room =
            page.saturating_sub(ENVELOPE + 2 * note.as_deref().map_or(0, |note| text_size(note) + BLOCK_OVERHEAD));
        if size(&output) > room {
            output = cut(tool, output, room, page).map_err(|mut failure| {
                failure.message.extend(note.iter().flat_map(|note| ["\n\n", note]));
                failure
            })?;
        }
    }
    if let Some(note) = note {
        if let Some(structured) = &mut output.structured {
            structured[NOTE] = note.as_str().into();
            if !conforms(tool, structured) {
                structured.as_object_mut().and_then(|fields| fields.shift_remove(NOTE));
            }
        }
        output.content.push(Content::Text(note));
    }
    Ok(output)
}

/// Keeps both ends of a long error: the cause is often last, and so are the host's explanations.
pub fn fit_error(mut failure: Failure, page: Option<usize>) -> Failure {
    let Some(page) =
        page.filter(|page| failure.cause != Cause::NeedsInput && text_size(&failure.message) + ENVELOPE > *page)
    else {
        return failure;
    };
    let (text, half) = (&failure.message, page.saturating_sub(ENVELOPE + NOTICE) / 2);
    let (head, tail) = (start(text, half), text.ceil_char_boundary(text.len() - fitting(text.bytes().rev(), half)));
    failure.message = format!("{head}\n{}\n{}", notice(text[head.len()..tail].chars().count(), page), &text[tail..]);
    failure
}

fn cut(tool: &Tool, Output { mut content, structured }: Output, room: usize, page: usize) -> Result<Output, Failure> {
    content.iter_mut().for_each(as_plain_text);
    // With no schema, the text alone is a complete result, and may well fit.
    let Some(structured) = structured.filter(|_| tool.described().output_schema.is_some()) else {
        cut_blocks(&mut content, room, page);
        return Ok(Output { content, structured: None });
    };
    let longest = std::iter::successors(Some(room / 2), |longest| Some(longest * 4 / 5));
    let shortened = longest.take_while(|longest| *longest >= SHORTEST_CUT).find_map(|longest| {
        let mut shortened = structured.clone();
        cut_strings(&mut shortened, longest, page);
        Some((shortened.to_string().len(), shortened)).filter(|(size, _)| *size <= room / 2)
    });
    if let Some((size, shortened)) = shortened.filter(|(_, shortened)| conforms(tool, shortened)) {
        cut_blocks(&mut content, room - size, page);
        return Ok(Output { content, structured: Some(shortened) });
    }
    // Clients refuse a success that lacks the structured content which its schema promises.
    cut_blocks(&mut content, room.saturating_sub(NOTICE), page);
    let texts = content.iter().filter_map(|block| if let Content::Text(text) = block { Some(&**text) } else { None });
    Err(Cause::BadResult.saying(format!(
        "The call succeeded, so do not repeat a change. Its structured result is too large for this client, and this is its \
         text:\n{}",
        texts.collect::<Vec<_>>().join("\n")
    )))
}

/// A text with annotations, or an embedded one, can be cut only as a plain text block.
fn as_plain_text(block: &mut Content) {
    let Content::Other(json) = block else { return };
    let parsed: Value = serde_json::from_str(json).unwrap_or_default();
    if let Some(text) = parsed["text"].as_str().or(parsed["resource"]["text"].as_str()) {
        *block = Content::Text(text.into());
    }
}

/// Keeps the blocks that fit, the start of the first text that does not, and every picture and sound.
fn cut_blocks(content: &mut Vec<Content>, room: usize, page: usize) {
    if content.iter().map(block_size).sum::<usize>() <= room {
        return;
    }
    let (mut room, mut left_out) = (room.saturating_sub(NOTICE), 0);
    content.retain_mut(|block| {
        let size = block_size(block);
        if size <= room {
            room -= size;
            return true;
        }
        let left = std::mem::take(&mut room).saturating_sub(BLOCK_OVERHEAD);
        let Content::Text(text) = block else {
            left_out += size;
            return false;
        };
        left_out += text.split_off(start(text, left).len()).chars().count();
        !text.is_empty()
    });
    content.push(Content::Text(notice(left_out, page)));
}

fn cut_strings(value: &mut Value, longest: usize, page: usize) {
    match value {
        Value::String(text) if text_size(text) > longest + NOTICE => {
            let rest = text.split_off(start(text, longest).len());
            *text += &format!("\n{}", notice(rest.chars().count(), page));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| cut_strings(item, longest, page)),
        Value::Object(fields) => fields.values_mut().for_each(|field| cut_strings(field, longest, page)),
        _ => {}
    }
}

fn notice(left_out: usize, page: usize) -> String {
    format!(
        "[toolcrib cut {left_out} characters here, because this client takes {page} in one result. Ask for less at once.]"
    )
}

/// As much of a text as takes `room` bytes in JSON.
fn start(text: &str, room: usize) -> &str {
    &text[..text.floor_char_boundary(fitting(text.bytes(), room))]
}

fn fitting(bytes: impl Iterator<Item = u8>, room: usize) -> usize {
    bytes.scan(room, |room, byte| room.checked_sub(escaped_size(byte)).map(|left| *room = left)).count()
}

fn conforms(tool: &Tool, structured: &Value) -> bool {
    tool.schemas().is_ok_and(|schemas| schemas.output.as_ref().is_none_or(|schema| schema.check(structured).is_ok()))
}

fn size(output: &Output) -> usize {
    output.content.iter().map(block_size).sum::<usize>()
        + output.structured.as_ref().map_or(0, |it| it.to_string().len())
}

/// Pictures, sounds and embedded files do not count: clients hand them on apart from the text.
fn block_size(block: &Content) -> usize {
    match block {
        Content::Text(text) => text_size(text) + BLOCK_OVERHEAD,
        Content::Image(_) | Content::Audio(_) => 0,
        Content::Other(json) => {
            let block: Value = serde_json::from_str(json).unwrap_or_default();
            let is_media = block["data"].is_string() || block["resource"]["blob"].is_string();
            if is_media { 0 } else { json.len() }
        }
    }
}
