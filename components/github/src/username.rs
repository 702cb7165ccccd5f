//! Reads a login as people write it.

use toolcrib_sdk::{Result, fail};

/// The login in `name`, `@name` or a profile's URL. It holds nothing that could change a request's path.
pub fn parse(input: &str) -> Result<&str> {
    let prefixes = ["https://", "http://", "www.", "github.com/", "@"];
    let login = prefixes.iter().fold(input.trim(), |rest, prefix| rest.strip_prefix(prefix).unwrap_or(rest));
    let login = login.trim_end_matches('/');
    // Enterprise accounts have an underscore.
    let is_login =
        |text: &str| !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
    match login.split_once('/') {
        None if is_login(login) => Ok(login),
        Some((owner, name)) if is_login(owner) && !name.contains('/') => {
            fail!("`username` takes only the owner. Use username={owner:?} and query={name:?}.")
        }
        _ => fail!(
            "{input:?} is not a GitHub username, which has only letters, digits and hyphens, such as \"rust-lang\"."
        ),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::parse;

    #[test]
    fn mentions_and_profile_links_give_the_login() {
        for input in ["Some-one", " @Some-one ", "https://github.com/Some-one/", "www.github.com/Some-one"] {
            assert_eq!(parse(input), Ok("Some-one"));
        }
    }

    #[test]
    fn anything_else_is_refused_with_advice() {
        assert!(parse("owner/tool").unwrap_err().message().contains(r#"username="owner" and query="tool""#));
        for input in ["", "@", "..", "../user", "a?b=c", "a#", "a%2Fb", "two words", "é"] {
            assert!(parse(input).unwrap_err().message().contains("not a GitHub username"), "{input}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn a_login_is_always_one_plain_path_segment(input in r"(https://|github\.com/|[@a1_/.?%é -]){0,6}") {
            if let Ok(login) = parse(&input) {
                prop_assert!(!login.is_empty() && !login.contains(['/', '.', '?', '%', ' ', '@']) && login.is_ascii());
            }
        }
    }
}
