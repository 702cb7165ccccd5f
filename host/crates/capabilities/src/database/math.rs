//! SQLite's standard math functions.
//!
//! The usual builds have them, so queries, views and generated columns use them. The bundled one
//! leaves them out. `LIBSQLITE3_FLAGS` would add them, but it can only come from the environment or from
//! `.cargo/config.toml`, which `cargo install --git` and programs that embed the runtime do not read.

use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::{Value, ValueRef};

/// A function whose result depends on its arguments alone.
pub const PURE: FunctionFlags =
    FunctionFlags::SQLITE_UTF8.union(FunctionFlags::SQLITE_DETERMINISTIC).union(FunctionFlags::SQLITE_INNOCUOUS);

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

const UNARY: [(&str, Unary); 20] = [
    ("acos", f64::acos),
    ("acosh", f64::acosh),
    ("asin", f64::asin),
    ("asinh", f64::asinh),
    ("atan", f64::atan),
    ("atanh", f64::atanh),
    ("cos", f64::cos),
    ("cosh", f64::cosh),
    ("degrees", f64::to_degrees),
    ("exp", f64::exp),
    ("ln", |x| positive(x).ln()),
    ("log", |x| positive(x).log10()),
    ("log10", |x| positive(x).log10()),
    ("log2", |x| positive(x).log2()),
    ("radians", f64::to_radians),
    ("sin", f64::sin),
    ("sinh", f64::sinh),
    ("sqrt", f64::sqrt),
    ("tan", f64::tan),
    ("tanh", f64::tanh),
];

const BINARY: [(&str, Binary); 5] = [
    ("atan2", f64::atan2),
    ("log", |base, x| positive(x).ln() / positive(base.ln())),
    ("mod", |x, y| x % y),
    ("pow", f64::powf),
    ("power", f64::powf),
];

/// These leave an integer as it is.
const ROUNDING: [(&str, Unary); 4] =
    [("ceil", f64::ceil), ("ceiling", f64::ceil), ("floor", f64::floor), ("trunc", f64::trunc)];

/// As in SQLite, an argument that is no number or is out of range gives NULL, which is how it stores NaN.
pub fn add(sqlite: &rusqlite::Connection) -> rusqlite::Result<()> {
    for (name, function) in UNARY {
        sqlite.create_scalar_function(name, 1, PURE, move |call| Ok(real(call, 0).map(function)))?;
    }
    for (name, function) in BINARY {
        sqlite.create_scalar_function(name, 2, PURE, move |call| {
            Ok(real(call, 0).zip(real(call, 1)).map(|(x, y)| function(x, y)))
        })?;
    }
    for (name, function) in ROUNDING {
        sqlite.create_scalar_function(name, 1, PURE, move |call| match number(call, 0) {
            Value::Real(real) => Ok(Value::Real(function(real))),
            other => Ok(other),
        })?;
    }
    sqlite.create_scalar_function(c"pi", 0, PURE, |_| Ok(std::f64::consts::PI))
}

fn positive(x: f64) -> f64 {
    if x > 0.0 { x } else { f64::NAN }
}

pub fn real(call: &Context, index: usize) -> Option<f64> {
    match number(call, index) {
        Value::Integer(integer) => Some(integer as f64),
        Value::Real(real) => Some(real),
        _ => None,
    }
}

fn number(call: &Context, index: usize) -> Value {
    match call.get_raw(index) {
        ValueRef::Integer(integer) => Value::Integer(integer),
        ValueRef::Real(real) => Value::Real(real),
        ValueRef::Text(bytes) => {
            let text = str::from_utf8(bytes.trim_ascii()).unwrap_or_default();
            let real = || text.parse().ok().filter(|real: &f64| real.is_finite()).map_or(Value::Null, Value::Real);
            text.parse().map_or_else(|_| real(), Value::Integer)
        }
        ValueRef::Null | ValueRef::Blob(_) => Value::Null,
    }
}
