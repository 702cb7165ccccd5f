//! Swapping stand-ins for their secrets, in requests to the origins that those are bound to.
//!
//! Only headers and whole query values are swapped. A body, or part of a query value, is what an API stores or
//! publishes, so a component could post its stand-in there and have the secret read by someone else.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, HeaderValue};
use toolcrib_model::{ComponentConfig, Entry, Origin, SecretConfig, Secrets, stand_in};
use url::Url;
use url::form_urlencoded::byte_serialize;

use super::SECRETS;
use crate::capability::GrantError;

/// A secret that may be sent to one origin.
pub struct Binding {
    pub origin: Origin,
    name: String,
    value: String,
}

/// The variables that hold stand-ins, with their values.
pub fn variables(table: &ComponentConfig, secrets: &Secrets) -> Result<Vec<(String, String)>, GrantError> {
    resolve(table, secrets).map(|(variables, _)| variables)
}

type Resolved = (Vec<(String, String)>, Vec<Binding>);

pub fn resolve(table: &ComponentConfig, secrets: &Secrets) -> Result<Resolved, GrantError> {
    let (mut variables, mut bindings) = (Vec::new(), Vec::new());
    for entry in table.entries(SECRETS) {
        let Entry::Header(SecretConfig { origin, env: Some(variable), value, optional, .. }) = entry else { continue };
        let expanded = secrets.expand_with(value, |name, value| {
            bindings.push(Binding { origin: origin.clone(), name: name.into(), value: value.trim().into() });
            format!("{}{}", stand_in::vendor_prefix(value.trim()), stand_in::of(name))
        });
        match expanded {
            Ok(expanded) => variables.push((variable.clone(), expanded.text)),
            Err(_) if *optional => {}
            Err(missing) => return Err(GrantError::MissingSecret(missing)),
        }
    }
    Ok((variables, bindings))
}

/// The swaps in one request.
pub struct Swap<'a> {
    /// Those for the request's origin.
    bindings: Vec<&'a Binding>,
    /// Every spelling of their secrets that the response could echo.
    pub hidden: Vec<String>,
}

impl<'a> Swap<'a> {
    pub fn new(all: &'a [Binding], origin: Option<&Origin>) -> Self {
        let bindings: Vec<_> = all.iter().filter(|binding| Some(&binding.origin) == origin).collect();
        let spellings =
            |binding: &&Binding| [binding.value.clone(), byte_serialize(binding.value.as_bytes()).collect()];
        Self { hidden: bindings.iter().flat_map(spellings).collect(), bindings }
    }

    /// The error names a secret whose stand-in is in `text`, and which may not go to this origin.
    pub fn check(&self, text: &str) -> Result<(), String> {
        stand_in::find(text).find(|name| self.bindings.iter().all(|bound| bound.name != *name)).map_or(Ok(()), Err)
    }

    pub fn apply(&mut self, url: &mut Url, headers: &mut HeaderMap) -> Result<(), String> {
        self.check(url.as_str())?;
        if let Some(query) = url.query().filter(|_| !self.bindings.is_empty()) {
            let pairs: Vec<_> = query.split('&').map(|pair| self.in_query(pair)).collect();
            url.set_query(Some(&pairs.join("&")));
        }
        for header in headers.values_mut() {
            let text = String::from_utf8_lossy(header.as_bytes());
            let swapped = match basic_credentials(&text) {
                Some((scheme, credentials)) => self.in_text(&credentials)?.map(|swapped| {
                    self.hidden.push(BASE64_STANDARD.encode(&swapped));
                    format!("{scheme} {}", BASE64_STANDARD.encode(swapped))
                }),
                None => self.in_text(&text)?,
            };
            // A secret that no header can hold stays a stand-in, which the server refuses.
            if let Some(swapped) = swapped.and_then(|text| HeaderValue::try_from(text).ok()) {
                *header = swapped;
                header.set_sensitive(true);
            }
        }
        Ok(())
    }

    fn in_query(&self, pair: &str) -> String {
        let swapped = pair.split_once('=').and_then(|(key, value)| {
            let binding = self.bindings.iter().find(|binding| binding.spellings().iter().any(|it| it == value))?;
            Some(format!("{key}={}", byte_serialize(binding.value.as_bytes()).collect::<String>()))
        });
        swapped.unwrap_or_else(|| pair.to_owned())
    }

    /// `None` if it has no stand-in.
    fn in_text(&self, text: &str) -> Result<Option<String>, String> {
        self.check(text)?;
        let swap = |text: String, binding: &&Binding| {
            binding.spellings().iter().fold(text, |text, spelling| text.replace(spelling, &binding.value))
        };
        Ok(stand_in::find(text).next().map(|_| self.bindings.iter().fold(text.to_owned(), swap)))
    }
}

impl Binding {
    /// As the component's variable has it, and as a setting or an argument does.
    fn spellings(&self) -> [String; 2] {
        let plain = stand_in::of(&self.name);
        [format!("{}{plain}", stand_in::vendor_prefix(&self.value)), plain]
    }
}

/// The scheme, and the `user:password` of HTTP's Basic authentication.
fn basic_credentials(header: &str) -> Option<(&str, String)> {
    let (scheme, encoded) = header.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("basic"))?;
    Some((scheme, String::from_utf8(BASE64_STANDARD.decode(encoded.trim()).ok()?).ok()?))
}
