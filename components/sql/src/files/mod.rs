//! Files as tables. Each is parsed here, in the sandbox, and handed to the host, which caches it for SQLite.

mod builder;
mod column;
mod delimited;
mod json;
mod name;
pub mod number;
mod parquet;
mod rows;
mod sheet;
mod text;

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use toolcrib_extract::charset::SNIFF_BYTES;
use toolcrib_extract::{Format as Document, looks_binary};

use self::builder::Builder;
use self::name::{Format, Name};
use crate::host::{Summary, Table};

/// A failure is a sentence that says how to fix the file or its name.
type Result<T, E = String> = std::result::Result<T, E>;

/// A file's table, which the host holds.
pub struct Loaded {
    /// As the query has it, with its options.
    pub name: String,
    pub summary: Summary,
    table: Table,
}

impl Loaded {
    pub fn read(name: &str) -> Result<Self> {
        let read = || {
            let parsed = Name::parse(name)?;
            if is_missing(&parsed.path) {
                let sheets = if name.contains('#') { " Name a sheet as in 'book.xlsx?sheet=Sales'." } else { "" };
                return Err(format!("There is no such file. {}{sheets}", crate::workspace::file_choices(name)));
            }
            let table = Table::open(&parsed.path.to_string_lossy(), &parsed.options)?;
            if table.summary().is_none() {
                fill(&table, &parsed)?;
            }
            Ok(Self { name: name.into(), summary: table.summary().ok_or("Its table was not stored.")?, table })
        };
        read().map_err(|reason| format!("Cannot read '{name}' as a table: {reason}{}", name::hint(name, &reason)))
    }

    /// Makes it a table of every SQLite database that this call has open.
    pub fn attach(&self) -> Result<()> {
        self.table.attach(&self.name)
    }

    /// What was assumed in reading it.
    pub fn note(&self) -> Option<String> {
        let notes = Some(self.summary.notes.join(" ")).filter(|notes| !notes.is_empty())?;
        Some(format!("{notes}{}", name::hint(&self.name, &notes)))
    }
}

fn is_missing(path: &Path) -> bool {
    std::fs::metadata(path).is_err_and(|error| error.kind() == ErrorKind::NotFound)
}

/// Whether a file's extension is that of a table.
pub fn has_table_extension(path: &str) -> bool {
    Format::by_extension(path.as_ref()).is_some()
}

/// Whether a name has a table's extension, or options.
pub fn has_path_shape(name: &str) -> bool {
    name::path_of(name) != name || has_table_extension(name)
}

/// Whether a name that no database has for a table should be looked for as a file.
pub fn is_path(name: &str) -> bool {
    let has_extension = |name: &str| name.contains('.') && toolcrib_sdk::files::resolve(name).is_file();
    has_path_shape(name) || name.contains(['/', '#']) || has_extension(name)
}

/// Whether two names that SQLite cannot tell apart, since it ignores case, lead to two files.
pub fn are_different(first: &str, second: &str) -> bool {
    let stamp = |name| {
        let metadata = std::fs::metadata(toolcrib_sdk::files::resolve(name::path_of(name))).ok()?;
        Some((metadata.len(), metadata.modified().ok(), metadata.created().ok()))
    };
    stamp(second).is_some_and(|second| Some(second) != stamp(first))
}

/// The names of the tables in a file: one for each sheet of a workbook.
pub fn tables_in(name: &str) -> Vec<String> {
    let is_workbook = Format::by_extension(name.as_ref()) == Some(Format::Workbook);
    let sheets = is_workbook.then(|| sheet::names(&toolcrib_sdk::files::resolve(name)).ok()).flatten();
    match sheets.filter(|sheets| sheets.len() > 1) {
        Some(sheets) => sheets.iter().map(|sheet| format!("{name}?sheet={sheet}")).collect(),
        None => vec![name.into()],
    }
}

fn cannot_read(error: std::io::Error) -> String {
    format!("{error}.")
}

/// As in `read_file`, a file's bytes outrank its name.
fn identify(name: &Name) -> Result<Format> {
    let mut head = Vec::new();
    File::open(&name.path)
        .and_then(|file| file.take(SNIFF_BYTES as u64).read_to_end(&mut head))
        .map_err(cannot_read)?;
    if head.starts_with(b"PAR1") && looks_binary(&head) {
        return Ok(Format::Parquet);
    } else if Document::is_container(&head) {
        return Ok(Format::Workbook);
    } else if name.encoding.is_none() && looks_binary(&head) {
        return Err("It is not text, a workbook or Parquet. If it is compressed, unpack it.".into());
    }
    match name.format.or(Format::by_extension(&name.path)) {
        Some(Format::Workbook) if Document::detect(&head, ".xls") == Some(Document::Html) => {
            Err("It is a web page under a workbook's name. Save it as xlsx or CSV.".into())
        }
        // Many programs export delimited text under the name `.xls`.
        Some(Format::Workbook) => Ok(Format::Tsv),
        Some(format) => Ok(format),
        None if name.delimiter.is_some() || name.header_row.is_some() => Ok(Format::Csv),
        None => Err("Its name does not tell its format, so set `format` to csv, tsv, json or jsonl.".into()),
    }
}

fn fill(table: &Table, name: &Name) -> Result<()> {
    let format = identify(name)?;
    name.check_options(format)?;
    let builder = Builder::new(table, name);
    match format {
        Format::Csv => builder.run(|builder| delimited::read(name, b',', builder)),
        Format::Tsv => builder.run(|builder| delimited::read(name, b'\t', builder)),
        Format::Json | Format::Jsonl => builder.run(|builder| json::read(name, format == Format::Jsonl, builder)),
        Format::Workbook => sheet::read(name, builder),
        Format::Parquet => builder.run(|builder| parquet::read(&name.path, builder)),
    }
}
