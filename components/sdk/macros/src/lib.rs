//! The attribute macros of `toolcrib-sdk`. Use them through that crate.

mod data;
mod offer;
mod signature;
mod tool;

use proc_macro::TokenStream;

/// Makes a function a tool. Its doc comment is the description, its parameters are the
/// input schema, and its return type is the output schema.
///
/// Options: `title = "…"`, `name = "…"`, and the hints `read_only`, `destructive`,
/// `idempotent` and `open_world`. Parameters take doc comments and `#[schemars(…)]`
/// and `#[serde(…)]` attributes; an `Option` is optional.
#[proc_macro_attribute]
pub fn tool(options: TokenStream, item: TokenStream) -> TokenStream {
    finish(tool::expand(options.into(), item.into()))
}

/// Makes a function a resource, or a resource template if its `uri` has variables. Each variable
/// is a parameter: `{name}` matches one path segment, and `{+name}` several.
///
/// Options: `uri = "…"` (required), `name`, `title`, `mime_type`, `list = function` for the
/// resources that a template has now, and `complete(parameter = function, …)`.
#[proc_macro_attribute]
pub fn resource(options: TokenStream, item: TokenStream) -> TokenStream {
    finish(offer::resource(options.into(), item.into()))
}

/// Makes a function a prompt. Its parameters are the arguments; an `Option` is optional.
///
/// Options: `name`, `title`, and `complete(parameter = function, …)`.
#[proc_macro_attribute]
pub fn prompt(options: TokenStream, item: TokenStream) -> TokenStream {
    finish(offer::prompt(options.into(), item.into()))
}

/// Lets a struct or enum be a tool's argument or result. Fields that are `None` are left out.
#[proc_macro_attribute]
pub fn data(_options: TokenStream, item: TokenStream) -> TokenStream {
    finish(data::expand(item.into()))
}

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}
