//! Reads a documented function: its description, its parameters and what it returns.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Attribute, Error, Expr, ExprLit, FnArg, Ident, ItemFn, Lit, Pat, ReturnType};

pub struct Signature {
    /// The function, without the parameter attributes that only the schema understands.
    function: ItemFn,
    pub description: String,
    pub parameters: Vec<Ident>,
    /// `struct __Arguments`, with one field for each parameter.
    arguments: TokenStream,
    pub returns: TokenStream,
}

impl Signature {
    pub fn parse(item: TokenStream) -> syn::Result<Self> {
        let mut function: ItemFn = syn::parse2(item)?;
        let description = doc_text(&function.attrs);
        if description.is_empty() {
            let advice = "add a doc comment: it is the description that a model reads";
            return Err(Error::new_spanned(&function.sig.ident, advice));
        }
        let (mut parameters, mut fields) = (Vec::new(), Vec::new());
        for input in &mut function.sig.inputs {
            let FnArg::Typed(input) = input else {
                return Err(Error::new_spanned(input, "`self` is not supported"));
            };
            let Pat::Ident(pattern) = &*input.pat else {
                return Err(Error::new_spanned(&input.pat, "give this parameter a plain name"));
            };
            let (name, kind) = (&pattern.ident, &input.ty);
            let attributes = std::mem::take(&mut input.attrs);
            fields.push(quote! { #(#attributes)* #name: #kind });
            parameters.push(name.clone());
        }
        let arguments = quote! {
            #[derive(::toolcrib_sdk::serde::Deserialize, ::toolcrib_sdk::schemars::JsonSchema)]
            #[serde(crate = "::toolcrib_sdk::serde", deny_unknown_fields)]
            #[schemars(crate = "::toolcrib_sdk::schemars")]
            struct __Arguments { #(#fields,)* }
        };
        let returns = match &function.sig.output {
            ReturnType::Default => quote! { () },
            ReturnType::Type(_, kind) => quote! { #kind },
        };
        Ok(Self { function, description, parameters, arguments, returns })
    }

    /// Those given, or ones made from the function's name.
    pub fn name_and_title(&self, name: Option<String>, title: Option<String>) -> (String, String) {
        let name = name.unwrap_or_else(|| self.function.sig.ident.unraw().to_string());
        let title = title.unwrap_or_else(|| sentence_case(&name));
        (name, title)
    }

    /// Calls the function with the fields of `__arguments`.
    pub fn call(&self) -> TokenStream {
        let (ident, parameters) = (&self.function.sig.ident, &self.parameters);
        quote! { #ident(#(__arguments.#parameters),*) }
    }

    /// The function, and beside it a definition of this kind for `component!` to find.
    pub fn define(&self, kind: &Ident, fields: &TokenStream) -> TokenStream {
        let Self { function, arguments, .. } = self;
        let (ident, visibility) = (&function.sig.ident, &function.vis);
        // A braced struct lives in the type namespace alone, so it can share the function's name.
        quote! {
            #[allow(clippy::too_many_arguments)]
            #function

            #[doc(hidden)]
            #[allow(non_camel_case_types)]
            #visibility struct #ident {}

            const _: () = {
                use ::toolcrib_sdk::definition as __sdk;
                #arguments

                impl __sdk::Defines<__sdk::#kind> for #ident {
                    const DEFINITION: __sdk::#kind = __sdk::#kind { #fields };
                }
            };
        }
    }
}

fn sentence_case(name: &str) -> String {
    let spaced = name.replace('_', " ");
    let mut letters = spaced.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn doc_text(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let lines = lines.filter_map(|attribute| match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
        _ => None,
    });
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}
