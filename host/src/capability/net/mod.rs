//! The `net` grant: outgoing `wasi:http`, to the origins that the operator listed.

mod address;
mod client;
mod rule;
mod secret;
mod send;

use std::sync::Arc;

use url::{Host, Url};
use wasmtime::component::Linker;

pub use self::client::{Network, NetworkConfig, install_cryptography};
pub use self::rule::{Origin, Rule};
use self::secret::Secret;
pub use self::send::Sender;
use super::{Access, Denial, Refusal, Surroundings};
use crate::config::ComponentConfig;
use crate::sandbox::State;

#[derive(Default)]
pub struct Grant {
    rules: Vec<Rule>,
    intranet: Vec<String>,
    secrets: Vec<Secret>,
    network: Arc<Network>,
}

/// Which addresses an allowed request may be dialled to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    PublicOnly,
    /// The operator named this very address, `localhost`, or an intranet name.
    Private,
}

impl Grant {
    pub fn resolve(config: &ComponentConfig, around: &Surroundings) -> Result<Self, Refusal> {
        let rules = config.net.clone().unwrap_or_default();
        let mut intranet = Vec::new();
        for name in &config.intranet {
            match Host::parse(name) {
                Ok(Host::Domain(name)) if !name.contains('*') => intranet.push(name.trim_end_matches('.').to_owned()),
                _ => {
                    return Err(Refusal::at("intranet")(format!(
                        "`{name}` is not one host name, such as wiki.corp.example"
                    )));
                }
            }
        }
        let secrets =
            config.secrets.iter().flatten().filter_map(|secret| Secret::resolve(secret, &around.secrets).transpose());
        Ok(Self { rules, intranet, secrets: secrets.collect::<Result<_, _>>()?, network: Arc::clone(&around.network) })
    }

    pub fn summary(&self) -> Vec<String> {
        let rules = self.rules.iter().map(|rule| format!("net {rule}"));
        rules.chain(self.intranet.iter().map(|name| format!("intranet {name}"))).collect()
    }

    /// The rule that allows a URL and the addresses that it may reach, or the denial.
    pub fn check(&self, url: &Url) -> Result<(&Rule, Reach), Denial> {
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Denial::new(Access::Forbidden, "request a URL with a user name or password in it"));
        }
        let origin =
            Origin::of(url).ok_or_else(|| Denial::new(Access::Forbidden, "request anything but http and https"))?;
        let deny = |access| Denial::new(access, &origin.to_string());
        if address::is_spelt_as_private(&origin.host) {
            let exact = self.rules.iter().find(|rule| matches!(rule, Rule::Origin(named) if *named == origin));
            return exact.map(|rule| (rule, Reach::Private)).ok_or_else(|| deny(Access::PrivateAddress));
        }
        let rule = self.rules.iter().find(|rule| rule.matches(&origin)).ok_or_else(|| deny(Access::Net))?;
        let opted_in = matches!(&origin.host, Host::Domain(name) if self.intranet.contains(name));
        Ok((rule, if opted_in { Reach::Private } else { Reach::PublicOnly }))
    }
}

pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(linker)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(rules: &[&str], url: &str) -> Result<Reach, Access> {
        let rules = rules.iter().map(|rule| rule.parse().unwrap()).collect();
        let grant = Grant { rules, intranet: vec!["wiki.corp.test".into()], ..Grant::default() };
        grant.check(&url.parse().unwrap()).map(|(_, reach)| reach).map_err(|denial| denial.access)
    }

    #[test]
    fn scheme_host_and_port_must_all_match() {
        let rules = ["https://api.example.test"];
        assert_eq!(verdict(&rules, "https://API.example.test.:443/x"), Ok(Reach::PublicOnly));
        for url in ["http://api.example.test", "https://api.example.test:444", "https://api.example.test.evil.test"] {
            assert_eq!(verdict(&rules, url), Err(Access::Net), "{url}");
        }
    }

    #[test]
    fn wildcard_covers_subdomains_and_nothing_else() {
        let rules = ["https://*.example.test"];
        assert_eq!(verdict(&rules, "https://a.b.example.test"), Ok(Reach::PublicOnly));
        assert_eq!(verdict(&rules, "https://example.test"), Err(Access::Net));
        assert_eq!(verdict(&rules, "https://badexample.test"), Err(Access::Net));
    }

    #[test]
    fn public_never_covers_a_private_address_however_it_is_spelt() {
        let hosts =
            ["127.0.0.1", "2130706433", "0x7f.1", "[::1]", "[::ffff:10.0.0.1]", "LOCALHOST.", "a.localhost", "0"];
        for host in hosts {
            assert_eq!(verdict(&["public"], &format!("http://{host}/")), Err(Access::PrivateAddress), "{host}");
        }
    }

    #[test]
    fn private_addresses_need_their_own_entry_or_an_intranet_name() {
        assert_eq!(verdict(&["http://127.0.0.1:8080"], "http://127.0.0.1:8080/a"), Ok(Reach::Private));
        assert_eq!(verdict(&["http://127.0.0.1:8080"], "http://127.0.0.1:8081/a"), Err(Access::PrivateAddress));
        assert_eq!(verdict(&["public"], "https://wiki.corp.test"), Ok(Reach::Private));
        assert_eq!(verdict(&["public"], "https://mail.corp.test"), Ok(Reach::PublicOnly));
        assert_eq!(verdict(&[], "https://wiki.corp.test"), Err(Access::Net));
    }

    #[test]
    fn user_info_is_refused() {
        assert_eq!(verdict(&["public"], "https://a.test@b.test/"), Err(Access::Forbidden));
    }
}
