//! `#[tool]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::LitStr;
use syn::parse::Parser;

use crate::signature::Signature;

#[derive(Default)]
struct Options {
    name: Option<String>,
    title: Option<String>,
    read_only: bool,
    destructive: bool,
    idempotent: bool,
    open_world: bool,
}

impl Options {
    fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|meta| {
            let key = meta.path.require_ident()?.to_string();
            match key.as_str() {
                "name" => options.name = Some(meta.value()?.parse::<LitStr>()?.value()),
                "title" => options.title = Some(meta.value()?.parse::<LitStr>()?.value()),
                "read_only" => options.read_only = true,
                "destructive" => options.destructive = true,
                "idempotent" => options.idempotent = true,
                "open_world" => options.open_world = true,
                _ => return Err(meta.error("expected name, title, read_only, destructive, idempotent or open_world")),
            }
            Ok(())
        });
        parser.parse2(tokens)?;
        Ok(options)
    }
}

pub fn expand(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let Options { name, title, read_only, destructive, idempotent, open_world } = Options::parse(options)?;
    let signature = Signature::parse(item)?;
    let (name, title) = signature.name_and_title(name, title);
    let (description, returns, call) = (&signature.description, &signature.returns, signature.call());
    let idempotent = idempotent || read_only;
    let fields = quote! {
        name: #name,
        title: #title,
        description: #description,
        read_only: #read_only,
        destructive: #destructive,
        idempotent: #idempotent,
        open_world: #open_world,
        input_schema: __sdk::input_schema::<__Arguments>,
        output_schema: <#returns as ::toolcrib_sdk::Reply>::schema,
        run: |__json| {
            let __arguments: __Arguments = __sdk::parse_arguments(__json)?;
            ::toolcrib_sdk::Reply::into_output(#call)
        },
    };
    Ok(signature.define(&format_ident!("Tool"), &fields))
}
