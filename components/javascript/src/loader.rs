//! Hands the resolving and loading of ES modules to the bridge, which follows Node's rules.

use std::sync::atomic::{AtomicU32, Ordering};

use rquickjs::context::EvalOptions;
use rquickjs::loader::{ImportAttributes, Loader, Resolver};
use rquickjs::module::Declared;
use rquickjs::prelude::Func;
use rquickjs::{Ctx, Error, Function, Module, Object, Result, Value};

use crate::host::GLOBAL;

const BRIDGE: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/bridge.rs"));

/// Comes before the runtime's own resolver and loader, and declines what belongs to them.
pub struct Hook;

/// A function that the bridge has registered, once it has.
fn hook<'js>(ctx: &Ctx<'js>, name: &str) -> Result<Option<Function<'js>>> {
    ctx.globals().get::<_, Option<Object>>(GLOBAL)?.map_or(Ok(None), |host| host.get(name))
}

impl Resolver for Hook {
    fn resolve<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        base: &str,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<String> {
        let resolved = match name.strip_prefix("./") {
            _ if name.starts_with("bridge:") => Some(name.to_owned()),
            Some(script) if base.starts_with("bridge:") => Some(format!("bridge:{script}")),
            _ => hook(ctx, "resolveModule")?.map_or(Ok(None), |resolve| resolve.call((name, base)))?,
        };
        resolved.ok_or_else(|| Error::new_resolving(base, name))
    }
}

impl Loader for Hook {
    fn load<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<Module<'js, Declared>> {
        if let Some((_, source)) = BRIDGE.iter().find(|(script, _)| name.strip_prefix("bridge:") == Some(script)) {
            return Module::declare(ctx.clone(), name, *source);
        }
        let source: Option<String> = hook(ctx, "moduleSource")?.map_or(Ok(None), |load| load.call((name,)))?;
        let module = Module::declare(ctx.clone(), name, escape_nul(source.ok_or_else(|| Error::new_loading(name))?))?;
        if let Some(fill) = hook(ctx, "fillImportMeta")? {
            fill.call::<_, ()>((module.meta()?, name))?;
        }
        Ok(module)
    }
}

pub fn add_to(host: &Object<'_>) -> Result<()> {
    host.set("importNow", Func::from(import_now))?;
    host.set("evaluate", Func::from(evaluate))
}

/// Imports a module without returning to the event loop, as `require` does.
pub fn import_now(ctx: Ctx<'_>, name: String) -> Result<Object<'_>> {
    static IMPORTS: AtomicU32 = AtomicU32::new(0);
    let importer = format!("require:{}", IMPORTS.fetch_add(1, Ordering::Relaxed));
    let source = format!("import * as namespace from {}; export {{ namespace }};", serde_json::Value::from(name));
    let (module, evaluated) = Module::declare(ctx, importer, source)?.eval()?;
    evaluated.finish::<()>()?;
    module.get("namespace")
}

/// Evaluates a script that is not in strict mode, under the name that stack traces and `import()` will use.
fn evaluate(ctx: Ctx<'_>, source: String, name: String) -> Result<Value<'_>> {
    let mut options = EvalOptions::default();
    (options.strict, options.filename) = (false, Some(name));
    ctx.eval_with_options(escape_nul(source), options)
}

/// QuickJS is given C strings. Minifiers leave raw NULs in string literals and patterns, where the escape means the same.
fn escape_nul(source: String) -> String {
    if source.contains('\0') { source.replace('\0', "\\x00") } else { source }
}
