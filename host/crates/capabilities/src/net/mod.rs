//! The `net` grant: outgoing `wasi:http`, to the origins that the operator listed.

mod secret;
mod send;
mod stand_in;

use std::collections::BTreeMap;
use std::sync::Arc;

use toolcrib_model::{Access, ComponentConfig, Denial, Form, GrantKey, Origin, Permission, Requests, Rule, address};
use toolcrib_sandbox::{Grant, State};
use url::{Host, Url};
use wasmtime::component::Linker;
use wasmtime_wasi_http::p2::bindings::LinkOptions;
use wasmtime_wasi_http::p2::bindings::http::{outgoing_handler, types};
use wasmtime_wasi_http::{WasiHttp, WasiHttpCtx, WasiHttpCtxView};

use self::secret::Secret;
use self::send::Sender;
use self::stand_in::Binding;
pub(crate) use self::stand_in::variables as stand_in_variables;
use crate::capability::{Capability, GrantContext, GrantError, View, view};
use crate::network::{Network, Reach};
use crate::settings::ENV;

pub const NET: &GrantKey = &GrantKey {
    parse: |text| text.parse().map(|rule: Rule| rule.to_string()),
    meaning: |text, _| match text.parse() {
        Ok(Rule::Public) => "any public address".into(),
        Ok(Rule::Subdomains(_)) => "every name below that one".into(),
        Ok(Rule::Origin(origin)) if origin.is_private() => "on this machine or a private network".into(),
        _ => String::new(),
    },
    ..GrantKey::new(
        "net",
        Form::List("ORIGIN"),
        "An origin such as https://api.example.org or https://*.example.org, or `public`",
    )
};

pub const INTRANET: &GrantKey = &GrantKey {
    askable: false,
    ..GrantKey::new(
        "intranet",
        Form::List("HOST"),
        "A host name that may resolve to a private address; it needs --net as well",
    )
};

pub const SECRETS: &GrantKey = &GrantKey::new("secrets", Form::Headers, "");

/// An origin that is spelt as a non-public address.
const PRIVATE_ADDRESS: Access = Access {
    name: "private_address",
    key: Some(NET),
    reason: Some("has no `net` grant for {}, which is a private, non-public address"),
};

/// A host name that resolved to a non-public address.
const PRIVATE_NAME: Access = Access {
    name: "intranet",
    key: Some(INTRANET),
    reason: Some("has no `intranet` grant for {}, which has a private, non-public address"),
};

/// A stand-in on its way to an origin that its secret is not bound to. The target is `SECRET at ORIGIN`.
const STAND_IN: Access = Access {
    name: "stand_in",
    key: Some(SECRETS),
    reason: Some("has no grant to use the secret {}, so the request with its stand-in was not sent"),
};

/// One set of HTTP headers.
const LARGEST_HEADERS: usize = 64 << 10;

#[derive(Default)]
pub struct Net {
    rules: Vec<Rule>,
    intranet: Vec<String>,
    secrets: Vec<Secret>,
    bindings: Vec<Binding>,
    network: Arc<Network>,
}

impl Capability for Net {
    const KEYS: &[&GrantKey] = &[NET, INTRANET, SECRETS];
    const DENIALS: &[Access] = &[PRIVATE_ADDRESS, PRIVATE_NAME, STAND_IN];
    /// Dropping the guard ends the requests that are still on their way.
    type State = Option<(WasiHttpCtx, Sender, tokio_util::sync::DropGuard)>;

    fn resolve(_: &str, table: &ComponentConfig, context: &GrantContext) -> Result<Self, GrantError> {
        let intranet = table.values(INTRANET).map(|name| match Host::parse(name) {
            Ok(Host::Domain(name)) if !name.contains('*') => Ok(name.trim_end_matches('.').to_owned()),
            _ => Err(GrantError::at(INTRANET)(format!("`{name}` is not one host name, such as wiki.corp.example"))),
        });
        let secrets = table.entries(SECRETS).filter_map(|entry| Secret::resolve(entry, &context.secrets).transpose());
        Ok(Self {
            rules: table.values(NET).flat_map(str::parse).collect(),
            intranet: intranet.collect::<Result<_, _>>()?,
            secrets: secrets.collect::<Result<_, _>>()?,
            bindings: stand_in::resolve(table, &context.secrets)?.1,
            network: Arc::clone(&context.network),
        })
    }

    fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
        outgoing_handler::add_to_linker::<_, WasiHttp>(linker, http)?;
        types::add_to_linker::<_, WasiHttp>(linker, &LinkOptions::default().into(), http)
    }
}

fn http(state: &mut State) -> WasiHttpCtxView<'_> {
    let View { call, state, table, .. } = view::<Net>(state);
    let (ctx, hooks, _) = state.get_or_insert_with(|| {
        let ended = call.stop.child_token();
        (WasiHttpCtx::new(), Sender::new(Arc::clone(call), ended.clone()), ended.drop_guard())
    });
    ctx.set_field_size_limit(LARGEST_HEADERS);
    WasiHttpCtxView { ctx, table, hooks }
}

impl Grant for Net {
    fn end_call(&self, state: &mut State) -> bool {
        *view::<Self>(state).state = None;
        true
    }

    fn may_change(&self) -> bool {
        !self.rules.is_empty()
    }

    fn may_block(&self) -> bool {
        !self.rules.is_empty()
    }

    fn summary(&self) -> Vec<String> {
        let rules = self.rules.iter().map(|rule| format!("net {rule}"));
        rules.chain(self.intranet.iter().map(|name| format!("intranet {name}"))).collect()
    }
}

impl Net {
    /// The rule that allows a URL and the addresses that it may reach, or the denial.
    pub fn check(&self, url: &Url) -> Result<(&Rule, Reach), Denial> {
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Denial::new(Access::FORBIDDEN, "request a URL with a user name or password in it"));
        }
        let origin =
            Origin::of(url).ok_or_else(|| Denial::new(Access::FORBIDDEN, "request anything but http and https"))?;
        let deny = |access: Access| Denial::new(access, &origin.to_string());
        if address::is_spelt_as_private(&origin.host) {
            let exact = self.rules.iter().find(|rule| matches!(rule, Rule::Origin(named) if *named == origin));
            return exact.map(|rule| (rule, Reach::Private)).ok_or_else(|| deny(PRIVATE_ADDRESS));
        }
        let rule = self.rules.iter().find(|rule| rule.matches(&origin)).ok_or_else(|| deny(NET.into()))?;
        let opted_in = matches!(&origin.host, Host::Domain(name) if self.intranet.contains(name));
        Ok((rule, if opted_in { Reach::Private } else { Reach::PublicOnly }))
    }
}

/// The origins that a standard component's endpoint settings grant. The secrets in `requests` move with them.
pub(crate) fn follow_endpoints(table: &ComponentConfig, requests: &mut Requests) -> Result<Vec<Permission>, String> {
    let mut endpoints = BTreeMap::new();
    for (name, url) in table.named(ENV) {
        if requests.settings.get(name).is_some_and(|setting| setting.endpoint) && !url.is_empty() {
            endpoints.insert(name, Origin::of_url(url).map_err(|reason| format!("{name}: {reason}"))?);
        }
    }
    for secret in &mut requests.secrets {
        if let Some(origin) = secret.origin_setting.as_deref().and_then(|name| endpoints.get(name)) {
            secret.origin = origin.clone();
        }
    }
    Ok(endpoints.values().map(|origin| Permission::value(NET, origin)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(rules: &[&str], url: &str) -> Result<Reach, Access> {
        let rules = rules.iter().map(|rule| rule.parse().unwrap()).collect();
        let grant = Net { rules, intranet: vec!["wiki.corp.test".into()], ..Net::default() };
        grant.check(&url.parse().unwrap()).map(|(_, reach)| reach).map_err(|denial| denial.access)
    }

    #[test]
    fn scheme_host_and_port_must_all_match() {
        let rules = ["https://api.example.test"];
        assert_eq!(verdict(&rules, "https://API.example.test.:443/x"), Ok(Reach::PublicOnly));
        for url in ["http://api.example.test", "https://api.example.test:444", "https://api.example.test.evil.test"] {
            assert_eq!(verdict(&rules, url), Err(NET.into()), "{url}");
        }
    }

    #[test]
    fn wildcard_covers_subdomains_and_nothing_else() {
        let rules = ["https://*.example.test"];
        assert_eq!(verdict(&rules, "https://a.b.example.test"), Ok(Reach::PublicOnly));
        assert_eq!(verdict(&rules, "https://example.test"), Err(NET.into()));
        assert_eq!(verdict(&rules, "https://badexample.test"), Err(NET.into()));
    }

    #[test]
    fn public_never_covers_a_private_address_however_it_is_spelt() {
        let hosts =
            ["127.0.0.1", "2130706433", "0x7f.1", "[::1]", "[::ffff:10.0.0.1]", "LOCALHOST.", "a.localhost", "0"];
        for host in hosts {
            assert_eq!(verdict(&["public"], &format!("http://{host}/")), Err(PRIVATE_ADDRESS), "{host}");
        }
    }

    #[test]
    fn private_addresses_need_their_own_entry_or_an_intranet_name() {
        assert_eq!(verdict(&["http://127.0.0.1:8080"], "http://127.0.0.1:8080/a"), Ok(Reach::Private));
        assert_eq!(verdict(&["http://127.0.0.1:8080"], "http://127.0.0.1:8081/a"), Err(PRIVATE_ADDRESS));
        assert_eq!(verdict(&["public"], "https://wiki.corp.test"), Ok(Reach::Private));
        assert_eq!(verdict(&["public"], "https://mail.corp.test"), Ok(Reach::PublicOnly));
        assert_eq!(verdict(&[], "https://wiki.corp.test"), Err(NET.into()));
    }

    #[test]
    fn user_info_is_refused() {
        assert_eq!(verdict(&["public"], "https://a.test@b.test/"), Err(Access::FORBIDDEN));
    }
}
