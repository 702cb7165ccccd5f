//! The functions that the bridge's scripts are given, as `globalThis.__toolcrib`.

use rquickjs::prelude::Func;
use rquickjs::{Ctx, Exception, Object, Result, TypedArray};

use crate::toolcrib::engine::archive::start;
use crate::toolcrib::tool::context::{self, Level};
use crate::toolcrib::tool::files;
use crate::{archive, database, loader};

pub const GLOBAL: &str = "__toolcrib";

/// The exports of the bridge's main script, which is loaded on first use.
pub fn bridge<'js>(ctx: &Ctx<'js>) -> Result<Object<'js>> {
    if let Some(host) = ctx.globals().get::<_, Option<Object>>(GLOBAL)? {
        return host.get("bridge");
    }
    let host = Object::new(ctx.clone())?;
    host.set("start", start())?;
    host.set("info", Func::from(context::info))?;
    host.set("timeLeft", Func::from(|| context::time_left() as f64))?;
    host.set(
        "progress",
        Func::from(|done, total, text: Option<String>| context::progress(done, total, text.as_deref())),
    )?;
    host.set("log", Func::from(log))?;
    host.set(
        "folders",
        wasip2::filesystem::preopens::get_directories().into_iter().map(|(_, name)| name).collect::<Vec<_>>(),
    )?;
    host.set("exit", Func::from(exit))?;
    host.set("replaceFile", Func::from(replace_file))?;
    archive::add_to(&host)?;
    database::add_to(&host)?;
    loader::add_to(&host)?;
    ctx.globals().set(GLOBAL, host.clone())?;
    host.set("bridge", loader::import_now(ctx.clone(), "bridge:main.js".into())?)?;
    host.get("bridge")
}

fn log(level: usize, message: String) {
    context::log([Level::Debug, Level::Info, Level::Warning, Level::Error][level.min(3)], &message);
}

pub fn copy(array: &TypedArray<'_, u8>) -> Vec<u8> {
    // SAFETY: no JavaScript runs, and so nothing can detach the buffer, before the bytes have been copied.
    unsafe { array.as_bytes() }.unwrap_or_default().to_vec()
}

fn exit(status: i32) {
    std::process::exit(status)
}

fn replace_file(ctx: Ctx<'_>, path: String, contents: TypedArray<'_, u8>) -> Result<()> {
    files::replace(&path, &copy(&contents), &files::Expected::Anything).map_err(|error| match error {
        files::Error::Denied(reason) | files::Error::Failed(reason) => Exception::throw_message(&ctx, &reason),
        files::Error::Conflict => Exception::throw_message(&ctx, "the file was changed meanwhile"),
    })
}
