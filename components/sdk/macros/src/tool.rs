//! `#[tool]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::LitStr;
use syn::ext::IdentExt;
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
    let Signature { function, description, parameters, arguments, returns } = Signature::parse(item)?;
    let (ident, visibility) = (&function.sig.ident, &function.vis);
    let name = name.unwrap_or_else(|| ident.unraw().to_string());
    let title = title.unwrap_or_else(|| sentence_case(&name));
    let idempotent = idempotent || read_only;

    // A braced struct lives in the type namespace alone, so it can share the function's name.
    Ok(quote! {
        #[allow(clippy::too_many_arguments)]
        #function

        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #visibility struct #ident {}

        const _: () = {
            use ::toolcrib_sdk::definition as __sdk;
            #arguments

            impl __sdk::Defines<__sdk::Tool> for #ident {
                const DEFINITION: __sdk::Tool = __sdk::Tool {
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
                        ::toolcrib_sdk::Reply::into_output(#ident(#(__arguments.#parameters),*))
                    },
                };
            }
        };
    })
}

fn sentence_case(name: &str) -> String {
    let spaced = name.replace('_', " ");
    let mut letters = spaced.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
