//! The component's private database, for JavaScript projects.

use std::rc::Rc;

use rquickjs::prelude::Func;
use rquickjs::{BigInt, Ctx, Error, Exception, IntoJs, Object, Result, TypedArray, Value};

use crate::toolcrib::tool::database::{self, Parameters, Value as Cell, Window};

const EVERY_ROW: Window = Window { skip: 0, max_rows: u32::MAX, max_bytes: u32::MAX };

pub fn add_to(host: &Object<'_>) -> Result<()> {
    host.set("openDatabase", Func::from(open))
}

/// An object with `execute` and `query`. SQLite's integers are BigInts, and its reals are numbers.
fn open<'js>(ctx: Ctx<'js>) -> Result<Object<'js>> {
    let for_changes = Rc::new(database::open_private().map_err(|error| throw(&ctx, error))?);
    let for_queries = Rc::clone(&for_changes);
    let execute = move |ctx: Ctx<'js>, sql: String, values: Vec<Value<'js>>| -> Result<f64> {
        Ok(for_changes.execute(&sql, &bind(values)?).map_err(|error| throw(&ctx, error))?.rows as f64)
    };
    let query = move |ctx: Ctx<'js>, sql: String, values: Vec<Value<'js>>| -> Result<Object<'js>> {
        let found = for_queries.query(&sql, &bind(values)?, EVERY_ROW).map_err(|error| throw(&ctx, error))?;
        let page = Object::new(ctx)?;
        page.set("columns", found.columns)?;
        page.set("rows", found.rows)?;
        page.set("more", found.more)?;
        Ok(page)
    };
    let connection = Object::new(ctx)?;
    connection.set("execute", Func::from(execute))?;
    connection.set("query", Func::from(query))?;
    Ok(connection)
}

fn throw(ctx: &Ctx<'_>, error: database::Error) -> Error {
    let (database::Error::Denied(reason) | database::Error::Failed(reason)) = error;
    Exception::throw_message(ctx, &reason)
}

fn bind(values: Vec<Value<'_>>) -> Result<Parameters> {
    let cell = |value: Value<'_>| {
        Ok(match value.type_of() {
            rquickjs::Type::Null => Cell::Null,
            rquickjs::Type::BigInt => Cell::Integer(value.get::<BigInt>()?.to_i64()?),
            rquickjs::Type::Int | rquickjs::Type::Float => Cell::Real(value.get()?),
            rquickjs::Type::String => Cell::Text(value.get()?),
            _ => Cell::Blob(crate::host::copy(&value.get()?)),
        })
    };
    values.into_iter().map(cell).collect::<Result<_>>().map(Parameters::Positional)
}

impl<'js> IntoJs<'js> for Cell {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        match self {
            Self::Null => Ok(Value::new_null(ctx.clone())),
            Self::Integer(number) => BigInt::from_i64(ctx.clone(), number).into_js(ctx),
            Self::Real(number) => number.into_js(ctx),
            Self::Text(text) => text.into_js(ctx),
            Self::Blob(bytes) | Self::RawText(bytes) => TypedArray::<u8>::new_copy(ctx.clone(), bytes).into_js(ctx),
        }
    }
}
