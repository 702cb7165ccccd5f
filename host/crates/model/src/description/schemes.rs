//! Whose a URI is. A scheme is to resources what `NAME__` is to tools: `books.wasm` answers for
//! `books://…`, and the same file installed as `library.wasm` for `library+books://…`.

use std::collections::{BTreeMap, BTreeSet};

/// A component's schemes: as it writes them, and as clients see them.
#[derive(Clone)]
pub struct Schemes(BTreeMap<String, String>);

impl Schemes {
    pub(super) fn new(written: BTreeSet<String>, owner: Option<&str>) -> Self {
        let label = owner.map(|name| name.to_ascii_lowercase().replace('_', "-"));
        let served = |scheme: &String| match &label {
            Some(label) if label != scheme => format!("{label}+{scheme}"),
            _ => scheme.clone(),
        };
        Self(written.iter().map(|scheme| (scheme.clone(), served(scheme))).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn served(&self) -> impl Iterator<Item = &str> {
        self.0.values().map(String::as_str)
    }

    /// What clients call a URI that the component wrote, if it is one of its own.
    pub fn outward(&self, uri: &str) -> Option<String> {
        let scheme = scheme_of(uri)?;
        Some(format!("{}{}", self.0.get(&scheme)?, &uri[scheme.len()..]))
    }

    /// What the component calls a URI that a client sent, if it is one of its own.
    pub fn inward(&self, uri: &str) -> Option<String> {
        let scheme = scheme_of(uri)?;
        let (written, _) = self.0.iter().find(|(_, served)| **served == scheme)?;
        Some(format!("{written}{}", &uri[scheme.len()..]))
    }
}

/// A URI's scheme, in lower case, if it has one as RFC 3986 defines it.
pub fn scheme_of(uri: &str) -> Option<String> {
    let (scheme, _) = uri.split_once(':')?;
    let is_valid = scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && scheme.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter));
    is_valid.then(|| scheme.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schemes(owner: Option<&str>) -> Schemes {
        Schemes::new(["my-books".to_owned()].into(), owner)
    }

    #[test]
    fn a_scheme_is_prefixed_unless_it_is_the_components_name() {
        let outward = |owner| schemes(owner).outward("my-books://1").unwrap();
        assert_eq!(outward(Some("My_Books")), "my-books://1");
        assert_eq!(outward(None), "my-books://1");
        assert_eq!(outward(Some("shop")), "shop+my-books://1");
    }

    #[test]
    fn only_its_own_uris_are_translated() {
        let shop = schemes(Some("shop"));
        assert_eq!(shop.inward("SHOP+my-books://A").unwrap(), "my-books://A");
        assert_eq!(shop.inward("my-books://A"), None);
        assert_eq!(shop.outward("other://1"), None);
        assert_eq!(shop.outward(" my-books://1"), None);
    }
}
