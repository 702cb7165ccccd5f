//! Reads a URL as people and models write it.

use toolcrib_sdk::{Result, fail};
use toolcrib_web::{Url, check, excerpt};

pub fn parse(input: &str) -> Result<Url> {
    let input = input.trim();
    let input = input.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')).unwrap_or(input);
    let parsed = if starts_with_host(input) { Url::parse(&format!("https://{input}")) } else { Url::parse(input) };
    let Ok(url) = parsed else {
        fail!(
            "{:?} is not a valid URL. Give `url` a full address, such as https://example.com/page, or find one with web_search.",
            excerpt(input, 200)
        );
    };
    match check(&url) {
        Ok(()) => Ok(url),
        Err(reason) if url.scheme() == "file" => {
            fail!("Cannot fetch this URL: {reason}. Use read_file for local files.")
        }
        Err(reason) => fail!("Cannot fetch this URL: {reason}."),
    }
}

/// Whether the scheme was left out, as in `example.com/a` or `example.com:8443`.
fn starts_with_host(input: &str) -> bool {
    let authority = input.split(['/', '?', '#']).next().unwrap_or_default();
    let (host, port) = authority.split_once(':').unwrap_or((authority, "443"));
    host.contains('.') && !host.starts_with('.') && port.parse::<u16>().is_ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::parse;

    #[test]
    fn loose_spellings_become_the_url_that_was_meant() {
        for (input, expected) in [
            (" a.test/x y ", "https://a.test/x%20y"),
            ("a.test:8443?q=http://b", "https://a.test:8443/?q=http://b"),
            ("<HTTP://A.test/é>", "http://a.test/%C3%A9"),
            ("https://bücher.test", "https://xn--bcher-kva.test/"),
        ] {
            assert_eq!(parse(input).unwrap().as_str(), expected);
        }
    }

    #[test]
    fn anything_else_is_refused_with_its_reason() {
        for (input, reason) in [
            ("file:///notes.txt", "read_file"),
            ("ftp://a.test/", "only http and https"),
            ("data:text/plain,a.b", "only http and https"),
            ("mailto:me@a.test", "only http and https"),
            ("https://me:secret@a.test/", "password"),
            ("/notes/a.txt", "not a valid URL"),
            ("./a.txt", "not a valid URL"),
            ("boiler prices", "web_search"),
            ("http://", "not a valid URL"),
        ] {
            let error = parse(input).unwrap_err();
            assert!(error.message().contains(reason) && !error.message().contains("secret"), "{input}: {error:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn what_is_accepted_is_a_web_url_that_reads_back_the_same(input in r"<?(https?://|file:)?(a\.test|[a:@/?#é 8]){0,8}>?") {
            if let Ok(url) = parse(&input) {
                prop_assert!(url.scheme().starts_with("http") && !url.authority().contains('@'));
                prop_assert_eq!(parse(url.as_str()), Ok(url));
            }
        }
    }
}
