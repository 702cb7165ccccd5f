//! Decides where a response leads next.

use std::collections::BTreeMap;

use url::Url;

use crate::{Head, check, excerpt};

/// As many as browsers follow.
const MAX_REDIRECTS: usize = 20;
/// Servers refuse a longer `Cookie` header.
const MAX_COOKIE_BYTES: usize = 8192;

/// The requests made so far for one URL.
#[derive(Default)]
pub struct Trail {
    /// Each URL, with the cookies that it was sent.
    visited: Vec<(Url, Option<String>)>,
    /// By origin and name. Some sites redirect to themselves until their cookie comes back.
    cookies: BTreeMap<(String, String), String>,
}

impl Trail {
    /// The `Cookie` header for `url`: what its own origin set earlier on this trail.
    pub fn cookies(&self, url: &Url) -> Option<String> {
        let wanted = url.origin().ascii_serialization();
        let own = self.cookies.iter().filter(|((origin, _), _)| *origin == wanted);
        let header = own.map(|((_, name), value)| format!("{name}={value}")).collect::<Vec<_>>().join("; ");
        (1..=MAX_COOKIE_BYTES).contains(&header.len()).then_some(header)
    }

    /// The next URL, or none if `head` is the final response.
    pub fn follow(&mut self, head: &Head) -> Result<Option<Url>, String> {
        if !matches!(head.status, 301 | 302 | 303 | 307 | 308) {
            return Ok(None);
        }
        let location = head.header("location");
        let location =
            location.ok_or_else(|| format!("the server sent a redirect ({}) with no target", head.status))?;
        let next = head.url.join(location);
        let next = next.map_err(|_| format!("it redirects to {:?}, which is not a URL", excerpt(location, 200)))?;
        check(&next).map_err(|reason| format!("it redirects elsewhere, and {reason}"))?;

        self.visited.push((head.url.clone(), self.cookies(&head.url)));
        for (name, value) in head.all("set-cookie").filter_map(|cookie| cookie.split(';').next()?.split_once('=')) {
            self.cookies.insert((head.url.origin().ascii_serialization(), name.trim().into()), value.trim().into());
        }
        if self.visited.contains(&(next.clone(), self.cookies(&next))) {
            return Err(format!("it ends in a redirect loop at {}", excerpt(next.as_str(), 200)));
        }
        if self.visited.len() > MAX_REDIRECTS {
            return Err(format!("there are too many redirects (over {MAX_REDIRECTS})"));
        }
        Ok(Some(next))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::tests::head;

    #[test]
    fn a_location_is_relative_to_the_hop_that_sent_it() {
        for (location, expected) in [
            ("../c d?é", "https://a.test/c%20d?%C3%A9"),
            ("//b.test", "https://b.test/"),
            ("?page=2", "https://a.test/x/y?page=2"),
        ] {
            let next = Trail::default().follow(&head("https://a.test/x/y", 308, &[("location", location)]));
            assert_eq!(next.unwrap().unwrap().as_str(), expected);
        }
    }

    #[test]
    fn a_cookie_goes_back_only_to_its_origin() {
        let mut trail = Trail::default();
        let gate = head("https://a.test/", 302, &[("location", "/"), ("set-cookie", "seen=1; Domain=test")]);
        let next = trail.follow(&gate).unwrap().unwrap();
        assert_eq!(trail.cookies(&next).unwrap(), "seen=1");
        for other in ["https://b.test/", "http://a.test/", "https://a.test:8443/"] {
            assert_eq!(trail.cookies(&other.parse().unwrap()), None);
        }
        assert!(trail.follow(&gate).unwrap_err().contains("redirect loop"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn any_location_leads_to_a_web_url_with_no_login_or_is_refused(
            location in r"(https?:|file:|ftp:)?[/\\]{0,3}([a.:@/?#%é \[\]]|b\.test){0,8}",
        ) {
            if let Ok(next) = Trail::default().follow(&head("https://a.test/x", 302, &[("location", &location)])) {
                let next = next.unwrap();
                prop_assert!(next.scheme().starts_with("http") && !next.authority().contains('@'), "{}", next);
            }
        }
    }
}
