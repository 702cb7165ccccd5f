//! The HTTP clients. Each policy has its own, so a connection is never reused under a stricter one.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::OnceLock;
use std::time::Duration;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Certificate, Client, ClientBuilder, Proxy, redirect};
use toolcrib_model::{Config, NetworkConfig, address, expand_tilde};
use url::Url;

/// Well inside a call's deadline, so that a tool can still try its fallback.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Network {
    proxy: Option<Proxy>,
    no_proxy: Vec<String>,
    certificates: Vec<Certificate>,
    /// By route. Built on first use, because loading the system's roots takes milliseconds.
    clients: [OnceLock<Result<Client, String>>; 3],
}

/// Which addresses an allowed request may be dialled to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    PublicOnly,
    /// The operator named this very address, `localhost`, or an intranet name.
    Private,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Route {
    Public,
    Private,
    Proxied,
}

/// A name resolved to no public address.
#[derive(Debug, thiserror::Error)]
#[error("the name has no public address")]
pub struct NotPublic;

impl Network {
    pub fn new(config: &Config) -> anyhow::Result<Self> {
        let NetworkConfig { proxy, no_proxy, certificates: files } = &config.network;
        let proxy = proxy.as_deref().map(|text| {
            let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
            let proxy = url.and_then(|url| Proxy::all(url).ok());
            proxy.ok_or_else(|| config.error_at(&["network", "proxy"], "the proxy must be an http or https URL"))
        });
        let mut certificates = Vec::new();
        for file in files {
            let read = std::fs::read(expand_tilde(file)?).map_err(|error| error.to_string()).and_then(|pem| {
                let found = Certificate::from_pem_bundle(&pem).ok().filter(|found| !found.is_empty());
                found.ok_or_else(|| "it holds no PEM certificate".to_owned())
            });
            let error =
                |reason| config.error_at(&["network", "certificates"], &format!("{}: {reason}", file.display()));
            certificates.extend(read.map_err(error)?);
        }
        let no_proxy = no_proxy.iter().map(|host| host.trim_start_matches(['*', '.']).to_lowercase()).collect();
        Ok(Self { proxy: proxy.transpose()?, no_proxy, certificates, clients: Default::default() })
    }

    /// Fails every request with this reason. Going without a proxy that the operator wanted would be a way around it.
    pub fn unusable(reason: &str) -> Self {
        Self { clients: std::array::from_fn(|_| Err(reason.to_owned()).into()), ..Self::default() }
    }

    /// A client that trusts the system's roots and the configured ones. The operator's own requests use this too.
    pub fn build(&self, configure: impl Fn(ClientBuilder) -> ClientBuilder) -> anyhow::Result<Client> {
        install_cryptography();
        let builder =
            || configure(Client::builder().connect_timeout(CONNECT_TIMEOUT).tls_certs_merge(self.certificates.clone()));
        // A system with no roots at all can still use plain HTTP and the configured ones.
        let built = builder().build().or_else(|_| builder().tls_certs_only([]).build());
        anyhow::Context::context(built, "cannot set up the HTTP client")
    }

    pub(crate) fn route(&self, url: &Url, reach: Reach) -> Route {
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        let below = |parent: &String| {
            host.strip_suffix(parent.as_str()).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        match reach {
            Reach::Private => Route::Private,
            Reach::PublicOnly if self.proxy.is_some() && !self.no_proxy.iter().any(below) => Route::Proxied,
            Reach::PublicOnly => Route::Public,
        }
    }

    pub(crate) fn client(&self, route: Route) -> Result<&Client, String> {
        let configure = |builder: ClientBuilder| {
            // Redirects are left to the guest, so that each hop is checked and carries no secret.
            let builder = builder.redirect(redirect::Policy::none()).no_proxy();
            let builder = builder.dns_resolver(Resolver { public_only: matches!(route, Route::Public) });
            match (route, &self.proxy) {
                (Route::Proxied, Some(proxy)) => builder.proxy(proxy.clone()),
                _ => builder,
            }
        };
        let build = || self.build(configure).map_err(|error| format!("{error:#}"));
        self.clients[route as usize].get_or_init(build).as_ref().map_err(Clone::clone)
    }
}

/// rustls needs this before its first use.
pub fn install_cryptography() {
    // An error means that it is installed already.
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// Filters the addresses that are then dialled, so a name cannot change between check and use.
struct Resolver {
    public_only: bool,
}

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let public_only = self.public_only;
        Box::pin(async move {
            let mut addresses: Vec<SocketAddr> = if address::is_localhost(name.as_str()) {
                vec![(Ipv4Addr::LOCALHOST, 0).into(), (Ipv6Addr::LOCALHOST, 0).into()]
            } else {
                tokio::net::lookup_host((name.as_str(), 0)).await?.collect()
            };
            addresses.retain(|found| !public_only || address::is_public(found.ip()));
            if addresses.is_empty() {
                return Err(NotPublic.into());
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_proxy_carries_all_but_private_addresses_and_its_exceptions() {
        let proxy = Proxy::all("http://proxy.test").ok();
        let network = Network { proxy, no_proxy: vec!["corp.test".into()], ..Network::default() };
        let route = |url: &str, reach| network.route(&url.parse().unwrap(), reach);
        assert_eq!(route("https://notcorp.test", Reach::PublicOnly), Route::Proxied);
        assert_eq!(route("https://corp.test", Reach::PublicOnly), Route::Public);
        assert_eq!(route("https://www.corp.test.", Reach::PublicOnly), Route::Public);
        assert_eq!(route("https://wiki.test", Reach::Private), Route::Private);
    }

    #[tokio::test]
    async fn a_name_is_judged_by_the_address_that_would_be_dialled() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        // `Net::check` refuses this name by its spelling; here it stands for any name that resolves inward.
        let url: Url = format!("http://localhost:{}", listener.local_addr().unwrap().port()).parse().unwrap();
        let error = Network::default().client(Route::Public).unwrap().get(url).send().await.unwrap_err();
        assert!(anyhow::Error::from(error).chain().any(|cause| cause.is::<NotPublic>()));
        assert!(listener.accept().is_err(), "nothing was dialled");
    }
}
