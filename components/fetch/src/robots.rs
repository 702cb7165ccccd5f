//! Obeys robots.txt (RFC 9309), when the operator asks.

use std::collections::HashMap;

use robotstxt::DefaultMatcher;
use toolcrib_extract::decode;
use toolcrib_sdk::{Result, fail};
use toolcrib_web::{Error, Url, setting};

/// The standard asks for this much to be read.
const MAX_BYTES: usize = 500 << 10;

/// The rules of each origin that one request has met.
#[derive(Default)]
pub struct Robots(HashMap<String, String>);

impl Robots {
    /// None unless the operator asked. A value that is neither yes nor no is an error, and never taken for no.
    pub fn from_setting() -> Result<Option<Self>> {
        match setting("OBEY_ROBOTS_TXT").map(|value| value.to_ascii_lowercase()).as_deref() {
            None | Some("false" | "0" | "no" | "off") => Ok(None),
            Some("true" | "1" | "yes" | "on") => Ok(Some(Self::default())),
            Some(other) => fail!("The setting OBEY_ROBOTS_TXT is {other:?}. The operator must make it true or false."),
        }
    }

    pub fn admit(&mut self, url: &Url) -> Result<(), Error> {
        let origin = url.origin().ascii_serialization();
        if url.path() == "/robots.txt" {
            return Ok(());
        }
        if !self.0.contains_key(&origin) {
            self.0.insert(origin.clone(), rules(&origin)?);
        }
        if allows(&self.0[&origin], &toolcrib_web::user_agent(), url) {
            return Ok(());
        }
        Err(Error::Failed(format!("the robots.txt of {origin} disallows it, and the operator has set OBEY_ROBOTS_TXT")))
    }
}

/// A site with no robots.txt allows everything, and one whose robots.txt cannot be read allows nothing.
fn rules(origin: &str) -> Result<String, Error> {
    let unread = |why| Error::Failed(format!("OBEY_ROBOTS_TXT is set, and {origin}/robots.txt cannot be read ({why})"));
    let url = toolcrib_web::below(origin, "/robots.txt", &[])?;
    let (head, mut body) = match toolcrib_web::get(url, &[], toolcrib_web::time_to_wait()) {
        Err(Error::Denied(denied)) if denied == origin => return Err(Error::Denied(denied)),
        outcome => outcome.map_err(|error| unread(error.to_string()))?,
    };
    match head.status {
        200..300 => Ok(decode(body.start(MAX_BYTES).map_err(|error| unread(error.to_string()))?, None)),
        429 | 500.. => Err(unread(format!("HTTP {}", head.status))),
        _ => Ok(String::new()),
    }
}

fn allows(rules: &str, user_agent: &str, url: &Url) -> bool {
    let product = user_agent.split(|letter: char| !letter.is_ascii_alphabetic() && !"-_".contains(letter)).next();
    // The matcher compares paths in this form.
    let rules = percent_encoding::utf8_percent_encode(rules, &percent_encoding::AsciiSet::EMPTY).to_string();
    DefaultMatcher::default().one_agent_allowed_by_robots(&rules, product.unwrap_or_default(), url.as_str())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn allows(rules: &str, path: &str) -> bool {
        super::allows(rules, "toolcrib/1.0", &format!("https://a.test{path}").parse().unwrap())
    }

    #[test]
    fn the_longest_rule_of_our_own_group_decides() {
        let rules = "User-agent: *\nDisallow: /\n\nUser-agent: ToolCrib\r\nDisallow: /café\r\nAllow: /café/menu\rDisallow: /*.pdf$";
        let allowed = ["/", "/café/a", "/café/menu", "/a.pdf", "/a.pdf?b"].map(|path| allows(rules, path));
        assert_eq!(allowed, [true, false, true, false, true]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn no_junk_before_a_rule_cancels_it(junk in "(Disallow|User-agent|Sitemap|[: #%*$/é\t\r\n]|%2|x){0,20}", tail in "[a%é?*]{0,5}") {
            let rules = format!("{junk}\nUser-agent: toolcrib\nDisallow: /private");
            let path = format!("/private{tail}");
            prop_assert!(!allows(&rules, &path));
        }
    }
}
