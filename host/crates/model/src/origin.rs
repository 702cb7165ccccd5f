//! Web origins, and the rules that match them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::{Host, Url};

/// A scheme, a host and a port.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Origin {
    pub https: bool,
    pub host: Host,
    pub port: u16,
}

/// An entry of `net`.
#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    /// Any origin at a public address.
    Public,
    Origin(Origin),
    /// Every name below this one, at any depth.
    Subdomains(Origin),
}

impl Origin {
    /// `None` unless the URL is http or https.
    pub fn of(url: &Url) -> Option<Self> {
        let https = ["http", "https"].iter().position(|scheme| *scheme == url.scheme())? == 1;
        let host = match url.host()? {
            Host::Domain(name) => Host::Domain(name.trim_end_matches('.').to_owned()),
            address => address.to_owned(),
        };
        Some(Self { https, host, port: url.port_or_known_default()? })
    }

    /// Whether it is spelt as an address that is not public.
    pub fn is_private(&self) -> bool {
        super::address::is_spelt_as_private(&self.host)
    }

    /// The origin of a URL that may have a path.
    pub fn of_url(text: &str) -> Result<Self, String> {
        let origin = Url::parse(text).ok().as_ref().and_then(Self::of);
        origin.ok_or_else(|| {
            let example = if text.contains("://") { "example.org" } else { text };
            format!("`{text}` is not an http or https URL; write one such as \"https://{example}\"")
        })
    }
}

impl FromStr for Origin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let origin = Self::of_url(text)?;
        let rest = text.split_once("://").map_or("", |(_, rest)| rest).trim_end_matches('/');
        if rest.contains('*') {
            return Err(format!("`{text}`: a wildcard fits only in a `net` entry such as \"https://*.example.org\""));
        }
        // Accepting a path would suggest that it is enforced.
        if rest.contains(['/', '?', '#', '@']) {
            return Err(format!(
                "`{text}` is more than an origin; grants match scheme, host and port, so write \"{origin}\""
            ));
        }
        Ok(origin)
    }
}

impl Rule {
    pub fn matches(&self, origin: &Origin) -> bool {
        match self {
            Self::Public => true,
            Self::Origin(named) => named == origin,
            Self::Subdomains(parent) => match (&parent.host, &origin.host) {
                (Host::Domain(suffix), Host::Domain(name)) => {
                    (parent.https, parent.port) == (origin.https, origin.port)
                        && name.strip_suffix(suffix.as_str()).is_some_and(|rest| rest.ends_with('.'))
                }
                _ => false,
            },
        }
    }
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "public" {
            return Ok(Self::Public);
        }
        if !text.contains([':', '.']) && text != "localhost" {
            return Err(format!(
                "`{text}` is not a `net` entry; write \"public\", or an origin such as \"https://example.org\""
            ));
        }
        match text.split_once("://*.") {
            None => text.parse().map(Self::Origin),
            Some((scheme, parent)) => match format!("{scheme}://{parent}").parse()? {
                parent @ Origin { host: Host::Domain(_), .. } => Ok(Self::Subdomains(parent)),
                _ => Err(format!("`{text}`: a wildcard needs a host name after it")),
            },
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scheme, usual_port) = if self.https { ("https", 443) } else { ("http", 80) };
        write!(formatter, "{scheme}://{}", self.host)?;
        if self.port == usual_port { Ok(()) } else { write!(formatter, ":{}", self.port) }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Public => formatter.write_str("public"),
            Self::Origin(origin) => origin.fmt(formatter),
            Self::Subdomains(parent) => formatter.write_str(&parent.to_string().replacen("://", "://*.", 1)),
        }
    }
}

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Origin> for String {
    fn from(origin: Origin) -> Self {
        origin.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_print_as_they_are_written() {
        for text in ["public", "https://a.test", "http://*.a.test:8080", "http://[::1]:81", "http://localhost"] {
            assert_eq!(text.parse::<Rule>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn entries_that_would_not_mean_what_they_say_are_refused() {
        for text in
            ["a.test", "*", "https://*", "https://a.test/v1", "https://u@a.test", "https://a*.test", "ws://a.test"]
        {
            assert!(text.parse::<Rule>().is_err(), "{text}");
        }
    }
}
