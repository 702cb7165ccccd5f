//! From component values to JSON.

use serde_json::{Number, Value};
use wasmtime::component::Val;

/// The floats that JSON has no number for, as Rust prints them.
pub const NOT_FINITE: [&str; 3] = ["NaN", "inf", "-inf"];

pub fn value(val: Val) -> Value {
    match val {
        Val::Bool(truth) => truth.into(),
        Val::S8(number) => number.into(),
        Val::U8(number) => number.into(),
        Val::S16(number) => number.into(),
        Val::U16(number) => number.into(),
        Val::S32(number) => number.into(),
        Val::U32(number) => number.into(),
        Val::S64(number) => number.into(),
        Val::U64(number) => number.into(),
        // By way of its digits, so that 0.1 does not widen to 0.10000000149011612.
        Val::Float32(number) => float(number.to_string().parse().unwrap_or(number.into())),
        Val::Float64(number) => float(number),
        Val::Char(letter) => letter.to_string().into(),
        Val::String(text) | Val::Enum(text) => text.into(),
        Val::List(items) | Val::Tuple(items) => items.into_iter().map(value).collect(),
        Val::Record(fields) => fields.into_iter().map(|(name, field)| (name, value(field))).collect(),
        Val::Variant(tag, held) => {
            [("tag", tag.into())].into_iter().chain(held.map(|held| ("val", value(*held)))).collect()
        }
        Val::Flags(set) => set.into(),
        Val::Option(held) => payload(held),
        Val::Result(Ok(held)) => Value::from_iter([("ok", payload(held))]),
        Val::Result(Err(held)) => Value::from_iter([("err", payload(held))]),
        // These have no shape, so no function that returns one is ever called.
        Val::Resource(_) | Val::Future(_) | Val::Stream(_) | Val::ErrorContext(_) => Value::Null,
        Val::Map(_) | Val::FixedLengthList(_) => Value::Null,
    }
}

pub fn payload(held: Option<Box<Val>>) -> Value {
    held.map_or(Value::Null, |held| value(*held))
}

fn float(number: f64) -> Value {
    Number::from_f64(number).map_or_else(|| number.to_string().into(), Value::Number)
}
