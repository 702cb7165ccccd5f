//! Parquet, a batch of each column at a time.

mod flat;
mod nested;
mod pages;
mod spelling;

use std::path::Path;
use std::sync::Arc;

use parquet::errors::ParquetError;
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::file::reader::RowGroupReader;
use parquet::schema::types::SchemaDescriptor;

use self::pages::{RowGroup, SharedFile};
use super::builder::{Builder, Heading};
use super::{Result, cannot_read};

fn unreadable(error: ParquetError) -> String {
    format!("It is damaged, or uses a part of Parquet that is not supported ({error}).")
}

/// The column of the file that a top-level field is stored in, unless the field is nested.
fn leaf_of(schema: &SchemaDescriptor, field: usize) -> Option<usize> {
    let leaf = (0..schema.num_columns()).find(|leaf| schema.get_column_root_idx(*leaf) == field)?;
    (schema.get_column_root(leaf).is_primitive() && schema.column(leaf).max_rep_level() == 0).then_some(leaf)
}

pub fn read(path: &Path, builder: &mut Builder) -> Result<Heading> {
    let file = Arc::new(SharedFile::open(path).map_err(cannot_read)?);
    let metadata = ParquetMetaDataReader::new().parse_and_finish(&*file).map_err(unreadable)?;
    let schema = metadata.file_metadata().schema_descr();
    let fields = schema.root_schema().get_fields();
    builder.widen(fields.len())?;
    let leaves: Vec<_> = (0..fields.len()).map(|field| leaf_of(schema, field)).collect();
    for (column, leaf) in leaves.iter().enumerate() {
        if let Some(declared_type) = leaf.map_or(Some("TEXT"), |leaf| flat::declared_type(&schema.column(leaf))) {
            builder.typed_chunk(column, declared_type, None);
        }
    }

    for metadata in metadata.row_groups() {
        let group = RowGroup { file: Arc::clone(&file), metadata };
        let open = |(leaf, field): (&Option<usize>, _)| match leaf {
            Some(leaf) => {
                group.get_column_reader(*leaf).map(|it| Field::Flat(flat::Reader::new(it, schema.column(*leaf))))
            }
            None => nested::Reader::new(&group, field).map(Field::Nested),
        };
        let mut readers = leaves.iter().zip(fields).map(open).collect::<Result<Vec<_>, _>>().map_err(unreadable)?;
        let mut left = u64::try_from(metadata.num_rows()).unwrap_or(0);
        let row_bytes = u64::try_from(metadata.total_byte_size()).unwrap_or(0) / left.max(1);
        while left > 0 {
            let rows = left.min(builder.batch_rows_of(row_bytes) as u64) as usize;
            for (column, reader) in readers.iter_mut().enumerate() {
                match reader {
                    Field::Flat(reader) => reader.read(rows, column, builder),
                    Field::Nested(reader) => reader.read(rows).map(|it| builder.typed_chunk(column, "TEXT", Some(it))),
                }
                .map_err(unreadable)?;
            }
            builder.end_batch(rows)?;
            left -= rows as u64;
        }
    }
    Ok(Heading { names: fields.iter().map(|field| field.name().into()).collect(), notes: Vec::new() })
}

enum Field<'a> {
    Flat(flat::Reader),
    Nested(nested::Reader<'a>),
}
