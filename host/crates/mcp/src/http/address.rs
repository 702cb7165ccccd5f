//! The argument of `--http`.

use std::net::{Ipv4Addr, SocketAddr};
use std::str::FromStr;

#[derive(Clone, Copy, Debug)]
pub struct Address(pub(super) SocketAddr);

impl Address {
    pub(super) fn is_loopback(self) -> bool {
        self.0.ip().to_canonical().is_loopback()
    }
}

impl FromStr for Address {
    type Err = &'static str;

    /// No name is looked up, so what is exposed never depends on a resolver.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let port = text.strip_prefix("localhost:").or(text.strip_prefix(':')).unwrap_or(text);
        let address = port.parse().map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse());
        address.map(Self).map_err(|_| "write a port, or an IP address and a port: 8080, 0.0.0.0:8080 or [::1]:8080")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_spelt_out_address_leaves_loopback() {
        let is_loopback = |text: &str| text.parse::<Address>().map(Address::is_loopback).ok();
        for text in ["80", ":80", "localhost:80", "127.0.0.2:0", "[::1]:80", "[::ffff:127.0.0.1]:80"] {
            assert_eq!(is_loopback(text), Some(true), "{text}");
        }
        for text in ["0.0.0.0:80", "[::]:80", "192.0.2.1:80", "[::ffff:192.0.2.1]:80"] {
            assert_eq!(is_loopback(text), Some(false), "{text}");
        }
        for text in ["", "65536", "127.0.0.1", "example.org:80", "http://127.0.0.1:80"] {
            assert_eq!(is_loopback(text), None, "{text}");
        }
    }
}
