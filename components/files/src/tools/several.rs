//! The part of `read_file` that returns the text of several files, which share one result.

use std::path::Path;

use toolcrib_sdk::{Output, data};

use super::lines::{self, Text};
use super::request::Request;
use super::{attempt, open, pages};
use crate::Result;
use crate::document::DocumentFile;

#[data]
#[serde(untagged)]
enum Outcome {
    Read(Text),
    Failed { path: String, error: String },
}

#[data]
struct Files {
    /// In the order of the request.
    files: Vec<Outcome>,
}

/// One file that cannot be read does not fail the others.
pub fn read(paths: Vec<String>, mut request: Request) -> Result<Output> {
    if request.implies_parsing() || request.sheet.is_some() || request.cursor.is_some() {
        return Err("`more_paths` is for text and documents. To parse data or use a `cursor`, name one file.".into());
    }
    let (mut room, count, mut files) = (request.budget, paths.len(), Vec::new());
    for path in paths {
        // What a short file leaves of its share goes to those after it.
        request.budget = room / (count - files.len());
        files.push(match attempt("read", &path, |path| read_one(path, &request)) {
            Ok(text) => {
                room -= text.text.len().min(request.budget);
                Outcome::Read(text)
            }
            Err(error) => Outcome::Failed { path, error },
        });
    }
    let errors = files.iter().map(|file| if let Outcome::Failed { error, .. } = file { Some(&**error) } else { None });
    if let Some(errors) = errors.collect::<Option<Vec<_>>>() {
        return Err(errors.join("\n"));
    }
    let result = Files { files };
    let output = Output::structured(&result).map_err(|error| error.message().to_owned())?;
    Ok(result.files.iter().fold(output, |output, file| match file {
        Outcome::Read(text) => text.add_blocks(output.text(format!("==> {} <==", text.path))),
        Outcome::Failed { error, .. } => output.text(format!("[{error}]")),
    }))
}

fn read_one(path: &Path, request: &Request) -> Result<Text> {
    let (file, head) = open(path)?;
    if let Some(source) = DocumentFile::identify(&file, &head, &path.to_string_lossy(), request.parse)? {
        let (mut text, document) = pages::read_text(path, &file, &source, request)?;
        text.add_note(pages::scan_advice(&document));
        return Ok(text);
    }
    if request.parse == Some(true) {
        return Err("To parse it, name it alone.".into());
    }
    lines::read(path, &file, file.blocks_after(head), request)
}
