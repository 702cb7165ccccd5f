//! From JSON to component values. The schema has refused most mistakes already, in better words.

use std::fmt;

use serde_json::{Number, Value};
use wasmtime::component::Val;

use super::shape::{Fields, Integer, Shape};

/// A float beyond this may be a rounded integer, and so not the number that was meant.
const LARGEST_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Where the arguments do not fit, and what was wanted there.
#[derive(Debug)]
pub struct Mismatch {
    path: String,
    wanted: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "`{}` must be {}", self.path.trim_start_matches('.'), self.wanted)
    }
}

impl Mismatch {
    fn wanting(wanted: impl Into<String>) -> Self {
        Self { path: String::new(), wanted: wanted.into() }
    }

    fn below(self, step: fmt::Arguments<'_>) -> Self {
        Self { path: format!("{step}{}", self.path), ..self }
    }
}

/// An absent field is a null, which only an option accepts.
pub fn fields(fields: &Fields, mut json: Value) -> Result<Vec<(String, Val)>, Mismatch> {
    fields.iter().map(|(name, shape)| Ok((name.clone(), member(shape, &mut json, name)?))).collect()
}

pub fn value(shape: &Shape, json: Value) -> Result<Val, Mismatch> {
    let unlike = || Mismatch::wanting("as its schema says");
    Ok(match (shape, json) {
        (Shape::Option(_), Value::Null) => Val::Option(None),
        (Shape::Option(inner), json) => Val::Option(Some(value(inner, json)?.into())),
        (Shape::Bool, Value::Bool(truth)) => Val::Bool(truth),
        (Shape::Integer(kind), Value::Number(number)) => integer(*kind, &number)?,
        (Shape::F32, Value::Number(number)) => {
            let narrowed = number.as_f64().map(|number| number as f32).filter(|number| number.is_finite());
            Val::Float32(narrowed.ok_or_else(|| Mismatch::wanting(format!("within ±{:e}", f32::MAX)))?)
        }
        (Shape::F64, Value::Number(number)) => Val::Float64(number.as_f64().ok_or_else(unlike)?),
        (Shape::Char, Value::String(text)) => Val::Char(text.parse().map_err(|_| unlike())?),
        (Shape::String, Value::String(text)) => Val::String(text),
        (Shape::List(item), Value::Array(items)) => Val::List(sequence(std::iter::repeat(&**item), items)?),
        (Shape::Tuple(shapes), Value::Array(items)) if shapes.len() == items.len() => {
            Val::Tuple(sequence(shapes.iter(), items)?)
        }
        (Shape::Record(shapes), json @ Value::Object(_)) => Val::Record(fields(shapes, json)?),
        (Shape::Variant(cases), mut json) => {
            let (name, shape) = cases.iter().find(|(name, _)| json["tag"] == **name).ok_or_else(unlike)?;
            Val::Variant(name.clone(), payload(shape.as_ref(), &mut json, "val")?)
        }
        (Shape::Enum(names), Value::String(name)) if names.contains(&name) => Val::Enum(name),
        (Shape::Flags(names), Value::Array(set)) => {
            let set = set.iter().map(|flag| names.iter().find(|name| flag == *name).cloned().ok_or_else(unlike));
            Val::Flags(set.collect::<Result<_, _>>()?)
        }
        (Shape::Result { ok, .. }, mut json) if json.get("ok").is_some() => {
            Val::Result(Ok(payload(ok.as_deref(), &mut json, "ok")?))
        }
        (Shape::Result { err, .. }, mut json) if json.get("err").is_some() => {
            Val::Result(Err(payload(err.as_deref(), &mut json, "err")?))
        }
        _ => return Err(unlike()),
    })
}

fn member(shape: &Shape, object: &mut Value, key: &str) -> Result<Val, Mismatch> {
    let json = object.get_mut(key).map(Value::take).unwrap_or_default();
    value(shape, json).map_err(|mismatch| mismatch.below(format_args!(".{key}")))
}

fn payload(shape: Option<&Shape>, object: &mut Value, key: &str) -> Result<Option<Box<Val>>, Mismatch> {
    shape.map(|shape| member(shape, object, key).map(Box::new)).transpose()
}

fn sequence<'a>(shapes: impl Iterator<Item = &'a Shape>, items: Vec<Value>) -> Result<Vec<Val>, Mismatch> {
    let decode =
        |(index, (shape, json))| value(shape, json).map_err(|mismatch| mismatch.below(format_args!("[{index}]")));
    shapes.zip(items).enumerate().map(decode).collect()
}

fn integer(kind: Integer, number: &Number) -> Result<Val, Mismatch> {
    let (least, greatest) = kind.range();
    let whole = number.as_i128().or_else(|| {
        number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < LARGEST_EXACT).map(|float| float as i128)
    });
    let whole = whole.filter(|whole| (least..=greatest).contains(whole));
    let whole = whole.ok_or_else(|| Mismatch::wanting(format!("an integer from {least} to {greatest}, in digits")))?;
    Ok(match (kind.signed, kind.bits) {
        (true, 8) => Val::S8(whole as i8),
        (true, 16) => Val::S16(whole as i16),
        (true, 32) => Val::S32(whole as i32),
        (true, _) => Val::S64(whole as i64),
        (false, 8) => Val::U8(whole as u8),
        (false, 16) => Val::U16(whole as u16),
        (false, 32) => Val::U32(whole as u32),
        (false, _) => Val::U64(whole as u64),
    })
}
