//! Stand-ins: text that a component holds in place of a secret, and that the host swaps in its requests.
//!
//! One spells the secret's name and is worth nothing elsewhere. It has only letters and digits, so no escaping changes it.

const OPENING: &str = "toolcribStandIn";
const CLOSING: char = 'X';
/// A key this long can spare its first few letters, which only name its vendor.
const SHORTEST_WITH_PREFIX: usize = 20;
const LONGEST_PREFIX: usize = 8;

/// The stand-in for the secret with this name.
pub fn of(secret: &str) -> String {
    format!("{OPENING}{}{CLOSING}", hex::encode(secret))
}

/// The start of a key such as `ghp_…` or `sk-…`, which programs check, and so is put before its stand-in.
pub fn vendor_prefix(value: &str) -> &str {
    let end = value.find(['_', '-']).filter(|end| (1..=LONGEST_PREFIX).contains(end));
    let end = end
        .filter(|end| value.len() >= SHORTEST_WITH_PREFIX && value[..*end].bytes().all(|it| it.is_ascii_lowercase()));
    end.map_or("", |end| &value[..=end])
}

/// The names of the secrets whose stand-ins are in `text`.
pub fn find(text: &str) -> impl Iterator<Item = String> {
    let names = text.split(OPENING).skip(1).filter_map(|rest| hex::decode(rest.split_once(CLOSING)?.0).ok());
    names.filter_map(|name| String::from_utf8(name).ok()).filter(|name| crate::secrets::check_name(name).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stand_in_names_its_secret() {
        assert_eq!(Vec::from_iter(find(&format!("Bearer {}&{}", of("A_KEY"), of("b.2")))), ["A_KEY", "b.2"]);
        assert_eq!(find("toolcribStandInzzX").count(), 0);
    }

    #[test]
    fn only_a_vendors_prefix_is_shown() {
        assert_eq!(vendor_prefix("ghp_0123456789abcdefghij"), "ghp_");
        for value in ["hunter-2", "0a1b2c3d-0000-4000-8000-000000000000", "correcthorse-battery-staple"] {
            assert_eq!(vendor_prefix(value), "");
        }
    }
}
