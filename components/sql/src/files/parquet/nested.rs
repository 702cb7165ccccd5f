//! A Parquet list, struct or map, as JSON text for SQLite's JSON functions.

use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::basic::ConvertedType;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::RowGroupReader;
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::{Type, TypePtr};
use toolcrib_extract::data::Node;

use super::pages::RowGroup;
use super::spelling::{self, DAY, MICROSECOND, MILLISECOND, Moment};
use crate::host::{Chunk, Texts, Values};

pub struct Reader<'a>(Box<RowIter<'a>>);

impl<'a> Reader<'a> {
    pub fn new(group: &'a RowGroup, field: &TypePtr) -> Result<Self> {
        // The parquet crate would panic.
        if has_interval(field) {
            return Err(ParquetError::NYI(format!("an interval inside the column {:?}", field.name())));
        }
        let alone = Type::group_type_builder(group.metadata.schema_descr().name()).with_fields(vec![field.clone()]);
        Ok(Self(group.get_row_iter(Some(alone.build()?))?.into()))
    }

    pub fn read(&mut self, rows: usize) -> Result<Chunk> {
        let (mut texts, mut nulls) = (Texts::with_capacity(rows), Vec::new());
        for _ in 0..rows {
            let row = self.0.next().ok_or_else(|| ParquetError::EOF("a column has too few values".into()))??;
            let value = row.get_column_iter().next().map_or(Node::Null, |(_, field)| node(field));
            nulls.push(value == Node::Null);
            texts.joined += &value.to_text();
            texts.close();
        }
        Ok(Chunk::new(nulls, Values::Texts(texts)))
    }
}

fn has_interval(field: &Type) -> bool {
    field.get_basic_info().converted_type() == ConvertedType::INTERVAL
        || (field.is_group() && field.get_fields().iter().any(|inner| has_interval(inner)))
}

fn node(field: &Field) -> Node<'_> {
    let moment = |kind: Moment, count: i64, unit: i128| Node::Text(kind.spelt(i128::from(count) * unit).into());
    match field {
        Field::Null => Node::Null,
        Field::Bool(truth) => Node::Bool(*truth),
        Field::Float16(real) => Node::Float((*real).into()),
        Field::Float(real) => Node::Float(spelling::widen(*real)),
        Field::Double(real) => Node::Float(*real),
        Field::Decimal(number) => Node::Number(spelling::decimal_bytes(number.data(), number.scale()).into()),
        Field::Str(text) => Node::Text(text.into()),
        Field::Bytes(bytes) => Node::Text(BASE64_STANDARD.encode(bytes.data()).into()),
        Field::Date(days) => moment(Moment::Date, (*days).into(), DAY),
        Field::TimeMillis(count) => moment(Moment::Time, (*count).into(), MILLISECOND),
        Field::TimeMicros(count) => moment(Moment::Time, *count, MICROSECOND),
        Field::TimestampMillis(count) => moment(Moment::Local, *count, MILLISECOND),
        Field::TimestampMicros(count) => moment(Moment::Local, *count, MICROSECOND),
        Field::Group(row) => Node::Map(row.get_column_iter().map(|(key, value)| (key.into(), node(value))).collect()),
        Field::ListInternal(list) => Node::List(list.elements().iter().map(node).collect()),
        Field::MapInternal(map) => Node::Map(
            map.entries().iter().map(|(key, it)| (node(key).to_text().into_owned().into(), node(it))).collect(),
        ),
        integer => Node::Number(integer.to_string().into()),
    }
}
