//! `#[data]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Fields, Type, parse_quote};

pub fn expand(item: TokenStream) -> syn::Result<TokenStream> {
    let mut item: DeriveInput = syn::parse2(item)?;
    let mut record = None;
    if let Data::Struct(data) = &mut item.data
        && let Fields::Named(fields) = &mut data.fields
    {
        for field in fields.named.iter_mut().filter(|field| is_option(&field.ty)) {
            field.attrs.push(parse_quote!(#[serde(skip_serializing_if = "Option::is_none")]));
        }
        let name = &item.ident;
        let (generics, arguments, bounds) = item.generics.split_for_impl();
        record = Some(quote! { impl #generics ::toolcrib_sdk::Record for #name #arguments #bounds {} });
    }
    Ok(quote! {
        #[derive(
            ::toolcrib_sdk::serde::Serialize,
            ::toolcrib_sdk::serde::Deserialize,
            ::toolcrib_sdk::schemars::JsonSchema,
        )]
        #[serde(crate = "::toolcrib_sdk::serde")]
        #[schemars(crate = "::toolcrib_sdk::schemars")]
        #item
        #record
    })
}

fn is_option(kind: &Type) -> bool {
    matches!(kind, Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == "Option"))
}
