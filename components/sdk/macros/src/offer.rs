//! `#[resource]` and `#[prompt]`: functions whose arguments arrive as text, and can be completed.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::{Error, Expr, Ident, LitStr};

use crate::signature::Signature;

#[derive(Default)]
struct Options {
    name: Option<String>,
    title: Option<String>,
    complete: Vec<(Ident, Expr)>,
    uri: Option<LitStr>,
    mime_type: Option<LitStr>,
    list: Option<Expr>,
}

impl Options {
    fn parse(tokens: TokenStream, is_resource: bool) -> syn::Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|meta| {
            let key = meta.path.require_ident()?.to_string();
            match key.as_str() {
                "name" => options.name = Some(meta.value()?.parse::<LitStr>()?.value()),
                "title" => options.title = Some(meta.value()?.parse::<LitStr>()?.value()),
                "complete" => meta.parse_nested_meta(|pair| {
                    options.complete.push((pair.path.require_ident()?.clone(), pair.value()?.parse()?));
                    Ok(())
                })?,
                "uri" if is_resource => options.uri = Some(meta.value()?.parse()?),
                "mime_type" if is_resource => options.mime_type = Some(meta.value()?.parse()?),
                "list" if is_resource => options.list = Some(meta.value()?.parse()?),
                _ if is_resource => return Err(meta.error("expected uri, name, title, mime_type, list or complete")),
                _ => return Err(meta.error("expected name, title or complete")),
            }
            Ok(())
        });
        parser.parse2(tokens)?;
        Ok(options)
    }

    /// The part of the definition that resources and prompts share.
    fn offer(&self, signature: &Signature) -> syn::Result<TokenStream> {
        if let Some((unknown, _)) = self.complete.iter().find(|(name, _)| !signature.parameters.contains(name)) {
            return Err(Error::new_spanned(unknown, "the function has no parameter of this name"));
        }
        let (name, title) = signature.name_and_title(self.name.clone(), self.title.clone());
        let description = &signature.description;
        let completers = self.complete.iter().map(|(parameter, function)| {
            let parameter = parameter.unraw().to_string();
            quote! { (#parameter, #function) }
        });
        Ok(quote! {
            __sdk::Offer {
                name: #name,
                title: #title,
                description: #description,
                schema: __sdk::input_schema::<__Arguments>,
                completers: &[#(#completers),*],
            }
        })
    }
}

pub fn prompt(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let (options, signature) = (Options::parse(options, false)?, Signature::parse(item)?);
    let (offer, call) = (options.offer(&signature)?, signature.call());
    let fields = quote! {
        offer: #offer,
        run: |__texts| {
            let __arguments: __Arguments = __sdk::parse_texts(__texts)?;
            ::toolcrib_sdk::prompt::IntoMessages::into_messages(#call)
        },
    };
    Ok(signature.define(&format_ident!("Prompt"), &fields))
}

pub fn resource(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let (options, signature) = (Options::parse(options, true)?, Signature::parse(item)?);
    let missing = || Error::new(Span::call_site(), r#"give the resource a URI: `#[resource(uri = "notes://{id}")]`"#);
    let uri = options.uri.as_ref().ok_or_else(missing)?;
    check_uri(&uri.value(), &signature.parameters).map_err(|advice| Error::new_spanned(uri, advice))?;
    let list = match &options.list {
        Some(list) if signature.parameters.is_empty() => {
            return Err(Error::new_spanned(list, "a URI with no variables is listed already"));
        }
        Some(list) => quote! { ::core::option::Option::Some(#list) },
        None => quote! { ::core::option::Option::None },
    };
    let (offer, call, returns) = (options.offer(&signature)?, signature.call(), &signature.returns);
    let mime_type = match &options.mime_type {
        Some(mime_type) => quote! { ::core::option::Option::Some(#mime_type) },
        None => quote! { <#returns as ::toolcrib_sdk::resource::Readable>::MIME_TYPE },
    };
    let fields = quote! {
        offer: #offer,
        uri: #uri,
        mime_type: #mime_type,
        list: #list,
        run: |__texts| {
            // A variable that does not fit its type names nothing.
            let ::core::result::Result::Ok(__arguments) = __sdk::parse_texts::<__Arguments>(__texts) else {
                return ::core::result::Result::Ok(::core::option::Option::None);
            };
            ::toolcrib_sdk::resource::Readable::into_contents(#call)
        },
    };
    Ok(signature.define(&format_ident!("Resource"), &fields))
}

fn check_uri(uri: &str, parameters: &[Ident]) -> Result<(), String> {
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|first: char| first.is_ascii_lowercase())
            && scheme.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '-' | '.'))
    };
    if !uri.split_once(':').is_some_and(|(scheme, _)| is_scheme(scheme)) {
        return Err("start the URI with a lower-case scheme, normally the component's name: `notes://…`".into());
    }
    if uri.contains("}{") {
        return Err("put something between two variables, or they cannot be told apart".into());
    }
    let mut variables = Vec::new();
    for part in uri.split('{').skip(1) {
        let (variable, _) = part.split_once('}').ok_or("a `{` has no `}`")?;
        variables.push(variable.strip_prefix('+').unwrap_or(variable));
    }
    let parameters: Vec<_> = parameters.iter().map(|name| name.unraw().to_string()).collect();
    if let Some(variable) = variables.iter().find(|variable| !parameters.iter().any(|name| name == *variable)) {
        return Err(format!("the function has no parameter `{variable}`; a variable is `{{name}}` or `{{+name}}`"));
    }
    match parameters.iter().find(|name| !variables.contains(&name.as_str())) {
        Some(name) => Err(format!("the URI has no `{{{name}}}` for the parameter `{name}`")),
        None => Ok(()),
    }
}
