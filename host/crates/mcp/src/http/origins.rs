//! Keeps web pages out. `Host` gives away a name that was rebound to this machine, and `Origin` a page from elsewhere.

use std::net::IpAddr;

use http::HeaderValue;
use http::header::{HOST, ORIGIN};
use http::request::Parts;
use http::uri::Authority;
use toolcrib_model::{HttpConfig, Origin, text};

use super::rejection::Rejection;

/// Of a header that is quoted in a rejection. No real name is longer.
const LONGEST_QUOTE: usize = 260;

/// `local` is the address that the client dialled.
pub fn check(request: &Parts, local: IpAddr, config: &HttpConfig) -> Result<(), Rejection> {
    let mut hosts = request.headers.get_all(HOST).iter();
    let (named, is_repeated) = (hosts.next(), hosts.next().is_some());
    let allowed = |host: &Authority| {
        !is_repeated
            && !host.as_str().contains('@')
            && (is_this_machine(host.host(), local) || config.allowed_hosts.iter().any(|entry| entry.matches(host)))
    };
    let host = named.and_then(|host| Authority::try_from(host.as_bytes()).ok()).filter(allowed);
    let host = host.ok_or_else(|| Rejection::Host(named.map(quoted).unwrap_or_default()))?;

    // Other pages on loopback are not foreign, though a browser stops them too unless they are listed.
    let welcome = |origin: Origin| {
        let name = origin.host.to_string();
        let own_port = host.port_u16().unwrap_or(if origin.https { 443 } else { 80 });
        config.allowed_origins.contains(&origin)
            || is_loopback(&name)
            || (name.eq_ignore_ascii_case(host.host()) && origin.port == own_port)
    };
    let foreign = request.headers.get_all(ORIGIN).iter().find(|origin| !parsed(origin).is_some_and(welcome));
    foreign.map_or(Ok(()), |origin| Err(Rejection::Origin(quoted(origin))))
}

/// Whether a browser may let a page from this origin send requests and read the responses.
pub fn is_listed(origin: &HeaderValue, config: &HttpConfig) -> bool {
    parsed(origin).is_some_and(|origin| config.allowed_origins.contains(&origin))
}

/// An address, unlike a name, cannot be rebound.
fn is_this_machine(host: &str, local: IpAddr) -> bool {
    is_loopback(host) || address(host).is_some_and(|address| address == local.to_canonical())
}

fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost") || address(host).is_some_and(|address| address.is_loopback())
}

fn address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok().as_ref().map(IpAddr::to_canonical)
}

fn parsed(origin: &HeaderValue) -> Option<Origin> {
    origin.to_str().ok()?.parse().ok()
}

fn quoted(value: &HeaderValue) -> String {
    text::one_line(&text::shorten(&String::from_utf8_lossy(value.as_bytes()), LONGEST_QUOTE)).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_address_that_was_dialled_is_an_allowed_host_and_no_other_is() {
        let allows = |host: &str| {
            let (request, ()) = http::Request::builder().header(HOST, host).body(()).unwrap().into_parts();
            check(&request, "::ffff:192.0.2.7".parse().unwrap(), &HttpConfig::default()).is_ok()
        };
        assert!(allows("192.0.2.7:8080"));
        assert!(!allows("192.0.2.8:8080") && !allows("0.0.0.0:8080"));
    }
}
