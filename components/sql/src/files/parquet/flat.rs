//! A Parquet column that has at most one value in each row.

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType, Int96};
use parquet::errors::{ParquetError, Result};
use parquet::record::Field;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::spelling::{self, DAY, MICROSECOND, MILLISECOND, Moment};
use crate::files::builder::Builder;
use crate::host::{Chunk, Texts, Values};

/// The day of 1970-01-01, as INT96 counts days.
const JULIAN_EPOCH: i128 = 2_440_588;

/// What a column's stored values stand for.
#[derive(Clone, Copy)]
enum Meaning {
    Boolean,
    Integer,
    Unsigned,
    Real,
    Decimal,
    /// With the nanoseconds in one unit.
    Moment(Moment, i128),
    Text,
    Uuid,
    Bytes,
}

fn meaning(column: &ColumnDescriptor) -> Meaning {
    let nanoseconds = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => MILLISECOND,
        TimeUnit::MICROS => MICROSECOND,
        TimeUnit::NANOS => 1,
    };
    match (column.logical_type_ref(), column.converted_type(), column.physical_type()) {
        (Some(LogicalType::Timestamp(it)), ..) => {
            Meaning::Moment(if it.is_adjusted_to_u_t_c { Moment::Utc } else { Moment::Local }, nanoseconds(&it.unit))
        }
        (Some(LogicalType::Time(it)), ..) => Meaning::Moment(Moment::Time, nanoseconds(&it.unit)),
        (Some(LogicalType::Uuid), ..) => Meaning::Uuid,
        (Some(LogicalType::Float16), ..) | (.., Physical::FLOAT | Physical::DOUBLE) => Meaning::Real,
        (_, ConvertedType::DATE, _) => Meaning::Moment(Moment::Date, DAY),
        (_, ConvertedType::TIME_MILLIS, _) => Meaning::Moment(Moment::Time, MILLISECOND),
        (_, ConvertedType::TIME_MICROS, _) => Meaning::Moment(Moment::Time, MICROSECOND),
        (_, ConvertedType::TIMESTAMP_MILLIS, _) => Meaning::Moment(Moment::Utc, MILLISECOND),
        (_, ConvertedType::TIMESTAMP_MICROS, _) => Meaning::Moment(Moment::Utc, MICROSECOND),
        (_, ConvertedType::DECIMAL, _) => Meaning::Decimal,
        (_, ConvertedType::UINT_32 | ConvertedType::UINT_64, _) => Meaning::Unsigned,
        (_, ConvertedType::UTF8 | ConvertedType::ENUM | ConvertedType::JSON, _) => Meaning::Text,
        (.., Physical::BOOLEAN) => Meaning::Boolean,
        (.., Physical::INT32 | Physical::INT64) => Meaning::Integer,
        (.., Physical::INT96) => Meaning::Moment(Moment::Local, 1),
        (.., Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => Meaning::Bytes,
    }
}

/// Nothing for numbers that SQLite may be unable to hold. Their type is inferred from their values.
pub fn declared_type(column: &ColumnDescriptor) -> Option<&'static str> {
    Some(match meaning(column) {
        Meaning::Boolean => "BOOLEAN",
        Meaning::Integer => "INTEGER",
        Meaning::Real => "REAL",
        Meaning::Moment(..) | Meaning::Text | Meaning::Uuid => "TEXT",
        Meaning::Bytes => "BLOB",
        Meaning::Unsigned | Meaning::Decimal => return None,
    })
}

/// A batch as it is stored, with a default value in the place of each NULL.
enum Stored {
    Integers(Vec<i64>),
    Reals(Vec<f64>),
    Nanoseconds(Vec<i128>),
    Bytes(Vec<Option<ByteArray>>),
}

pub struct Reader {
    values: Box<ColumnReader>,
    column: ColumnDescPtr,
}

fn batch<T: DataType, V: Default>(
    reader: &mut ColumnReaderImpl<T>,
    nulls: &mut [bool],
    convert: impl Fn(T::T) -> V,
) -> Result<Vec<V>> {
    let (mut levels, mut values) = (Vec::new(), Vec::with_capacity(nulls.len()));
    if reader.read_records(nulls.len(), Some(&mut levels), None, &mut values)?.0 < nulls.len() {
        return Err(ParquetError::EOF("a column has too few values".into()));
    }
    nulls.iter_mut().zip(levels).for_each(|(is_null, level)| *is_null = level == 0);
    let mut values = values.into_iter().map(convert);
    Ok(nulls.iter().map(|is_null| if *is_null { V::default() } else { values.next().unwrap_or_default() }).collect())
}

fn legacy_timestamp(value: Int96) -> i128 {
    let [low, high, day] = [0, 1, 2].map(|at| i128::from(value.data()[at]));
    (day - JULIAN_EPOCH) * DAY + (high << 32 | low)
}

fn texts<V>(values: Vec<V>, nulls: &[bool], write: impl Fn(V, &mut String)) -> Values {
    let mut texts = Texts::with_capacity(nulls.len());
    for (value, is_null) in values.into_iter().zip(nulls) {
        if !is_null {
            write(value, &mut texts.joined);
        }
        texts.close();
    }
    Values::Texts(texts)
}

fn data(bytes: &Option<ByteArray>) -> &[u8] {
    bytes.as_ref().map_or(&[], ByteArray::data)
}

impl Reader {
    pub fn new(values: ColumnReader, column: ColumnDescPtr) -> Self {
        Self { values: values.into(), column }
    }

    fn stored(&mut self, nulls: &mut [bool]) -> Result<Stored> {
        Ok(match (&mut *self.values, meaning(&self.column)) {
            (ColumnReader::BoolColumnReader(it), _) => Stored::Integers(batch(it, nulls, i64::from)?),
            (ColumnReader::Int32ColumnReader(it), Meaning::Unsigned) => {
                Stored::Integers(batch(it, nulls, |value| value.cast_unsigned().into())?)
            }
            (ColumnReader::Int32ColumnReader(it), _) => Stored::Integers(batch(it, nulls, i64::from)?),
            (ColumnReader::Int64ColumnReader(it), _) => Stored::Integers(batch(it, nulls, i64::from)?),
            (ColumnReader::Int96ColumnReader(it), _) => Stored::Nanoseconds(batch(it, nulls, legacy_timestamp)?),
            (ColumnReader::FloatColumnReader(it), _) => Stored::Reals(batch(it, nulls, spelling::widen)?),
            (ColumnReader::DoubleColumnReader(it), _) => Stored::Reals(batch(it, nulls, f64::from)?),
            (ColumnReader::ByteArrayColumnReader(it), _) => Stored::Bytes(batch(it, nulls, Some)?),
            (ColumnReader::FixedLenByteArrayColumnReader(it), Meaning::Real) => {
                Stored::Reals(batch(it, nulls, |bytes| match Field::convert_byte_array(&self.column, bytes.into()) {
                    Ok(Field::Float16(half)) => half.into(),
                    _ => f64::NAN,
                })?)
            }
            (ColumnReader::FixedLenByteArrayColumnReader(it), _) => {
                Stored::Bytes(batch(it, nulls, |bytes| Some(bytes.into()))?)
            }
        })
    }

    /// Gives the next rows to the builder's `column`.
    pub fn read(&mut self, rows: usize, column: usize, builder: &mut Builder) -> Result<()> {
        let mut nulls = vec![false; rows];
        let scale = self.column.type_scale();
        let values = match (self.stored(&mut nulls)?, meaning(&self.column)) {
            (Stored::Integers(all), Meaning::Moment(moment, unit)) => {
                texts(all, &nulls, |count, text| moment.write(i128::from(count) * unit, text))
            }
            (Stored::Integers(all), Meaning::Decimal) => {
                texts(all, &nulls, |it, text| *text += &spelling::decimal(it, scale))
            }
            (Stored::Integers(all), Meaning::Unsigned) => {
                texts(all, &nulls, |it, text| *text += &it.cast_unsigned().to_string())
            }
            (Stored::Integers(all), _) => Values::Integers(all),
            (Stored::Reals(all), _) => {
                // SQLite has no NaN.
                nulls.iter_mut().zip(&all).for_each(|(is_null, real)| *is_null |= real.is_nan());
                Values::Reals(all)
            }
            (Stored::Nanoseconds(all), _) => texts(all, &nulls, |it, text| Moment::Local.write(it, text)),
            (Stored::Bytes(all), Meaning::Text) => {
                texts(all, &nulls, |it, text| *text += &String::from_utf8_lossy(data(&it)))
            }
            (Stored::Bytes(all), Meaning::Uuid) => texts(all, &nulls, |it, text| spelling::uuid(data(&it), text)),
            (Stored::Bytes(all), Meaning::Decimal) => {
                texts(all, &nulls, |it, text| *text += &spelling::decimal_bytes(data(&it), scale))
            }
            (Stored::Bytes(all), _) => Values::Blobs(all.iter().map(|bytes| data(bytes).into()).collect()),
        };
        match (declared_type(&self.column), values) {
            (None, Values::Texts(numbers)) => {
                let column = builder.column(column);
                column.note_stored_real();
                numbers.iter().enumerate().filter(|(row, _)| !nulls[*row]).for_each(|(row, it)| column.push(row, it));
            }
            (declared, values) => {
                builder.typed_chunk(column, declared.unwrap_or("BLOB"), Some(Chunk::new(nulls, values)))
            }
        }
        Ok(())
    }
}
