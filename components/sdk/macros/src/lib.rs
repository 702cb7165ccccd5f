//! The attribute macros of `toolcrib-sdk`. Use them through that crate.

mod data;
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

/// Lets a struct or enum be a tool's argument or result. Fields that are `None` are left out.
#[proc_macro_attribute]
pub fn data(_options: TokenStream, item: TokenStream) -> TokenStream {
    finish(data::expand(item.into()))
}

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}
