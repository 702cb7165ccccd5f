//! `toolcrib export`. It knows the `documents` tools as any client does, and nothing of their database.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolcrib_runtime::{Host, Request, Runtime, Scope};

use super::terminal::{self, Progress};

/// On every line, so that exports can be cut up and joined. `import_documents` refuses a newer one.
const FORMAT: u32 = 1;

/// The most that `list_documents` allows.
const PAGE: u32 = 200;

/// A server may change or delete a long document between two of its pieces, but hardly every time.
const ATTEMPTS: u32 = 3;

const EXAMPLES: &str = "toolcrib export > documents.jsonl";

/// Print the document store as JSON Lines
///
/// import_documents reads them back.
#[derive(clap::Args)]
#[command(after_help = super::help::examples(EXAMPLES))]
pub struct Export {
    /// Changes nothing: the output is always JSON Lines
    #[arg(long)]
    json: bool,

    /// Print this space's documents, in place of the common ones
    #[arg(long)]
    space: Option<String>,
}

#[derive(Deserialize)]
struct Page {
    total: u64,
    documents: Vec<Line>,
    next_cursor: Option<String>,
}

#[derive(Deserialize, Serialize)]
struct Line {
    #[serde(skip_deserializing)]
    format: u32,
    id: String,
    title: String,
    tags: Vec<String>,
    created_at: String,
    updated_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    /// A list leaves out long texts.
    content: Option<String>,
}

#[derive(Deserialize)]
struct Piece {
    content: String,
    updated_at: String,
    next_start: Option<u64>,
}

struct Documents(Arc<Runtime>, Option<Arc<Scope>>);

impl Export {
    pub async fn run(self, host: &Host) -> Result<ExitCode> {
        let scope = Scope::of_space(self.space.as_deref());
        scope.check().map_err(terminal::usage)?;
        let documents = Documents(Runtime::builder(host.clone()).build()?, scope.is_limited().then(|| scope.into()));
        let progress = Progress::spinner("Exporting", "documents");
        let (mut cursor, mut written) = (None, 0);
        loop {
            let page = documents.page(cursor.as_deref()).await.with_context(|| match written {
                0 => "cannot read the document store".to_owned(),
                _ => format!("the export is incomplete: it stopped after {written} documents"),
            })?;
            let mut lines = String::new();
            for document in page.documents {
                lines += &terminal::printable_json(&serde_json::to_string(&Line { format: FORMAT, ..document })?);
                lines.push('\n');
                written += 1;
            }
            terminal::write(lines)?;
            progress.fill(written as f64 / page.total.max(1) as f64);
            cursor = page.next_cursor;
            if cursor.is_none() {
                break;
            }
        }
        drop(progress);
        terminal::status("Exported", toolcrib_model::text::counted(written, "document"));
        Ok(ExitCode::SUCCESS)
    }
}

impl Documents {
    /// The page at `cursor`, with every text whole.
    async fn page(&self, cursor: Option<&str>) -> Result<Page> {
        let mut attempt = 1;
        loop {
            let mut arguments = json!({"limit": PAGE, "include_content": true});
            if let Some(cursor) = cursor {
                arguments["cursor"] = cursor.into();
            }
            let mut page: Page = self.call("list_documents", arguments).await?;
            match self.add_long_texts(&mut page).await {
                Err(_) if attempt < ATTEMPTS => attempt += 1,
                outcome => return outcome.map(|()| page),
            }
        }
    }

    async fn add_long_texts(&self, page: &mut Page) -> Result<()> {
        for line in page.documents.iter_mut().filter(|line| line.content.is_none()) {
            let mut next_start = Some(0);
            while let Some(start) = next_start {
                let piece: Piece = self.call("get_document", json!({"document_id": line.id, "start": start})).await?;
                ensure!(piece.updated_at == line.updated_at, "the document `{}` keeps changing", line.id);
                line.content.get_or_insert_default().push_str(&piece.content);
                next_start = piece.next_start;
            }
        }
        Ok(())
    }

    async fn call<T: DeserializeOwned>(&self, tool: &str, arguments: Value) -> Result<T> {
        let mut request = Request::default();
        request.scope.clone_from(&self.1);
        let output = self.0.call(tool, arguments, request).await?;
        serde_json::from_value(output.structured.unwrap_or_default())
            .with_context(|| format!("`{tool}` gave an unexpected result"))
    }
}
