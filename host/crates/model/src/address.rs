//! Which addresses are public, after IANA's special-purpose registries.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use url::{Host, Url};

const NON_PUBLIC_V4: [([u8; 4], u32); 15] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    // Azure's platform address is in public space, but reaches the machine's own hypervisor.
    ([168, 63, 129, 16], 32),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 88, 99, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

pub fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address.to_bits()),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(bits: u32) -> bool {
    !NON_PUBLIC_V4.iter().any(|(network, length)| (bits ^ Ipv4Addr::from(*network).to_bits()) >> (32 - length) == 0)
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // Mapped, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
        [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_public_v4(u32::from(high) << 16 | u32::from(low))
        }
        // Protocol assignments such as Teredo, and the two documentation ranges.
        [0x2001, 0..0x200 | 0xdb8, ..] | [0x3fff, 0..0x1000, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

/// Whether a host is non-public by its spelling alone, with no lookup.
pub fn is_spelt_as_private(host: &Host) -> bool {
    match host {
        Host::Domain(name) => is_localhost(name),
        Host::Ipv4(address) => !is_public((*address).into()),
        Host::Ipv6(address) => !is_public((*address).into()),
    }
}

/// Whether a URL is for this machine, by its spelling.
pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

pub fn is_localhost(name: &str) -> bool {
    name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
}

/// Whether a name can exist only on a private network. Behind a proxy, the name is all there is to judge by.
pub fn is_internal_name(name: &str) -> bool {
    let name = name.trim_end_matches('.');
    let suffixes = [".internal", ".local", ".localdomain", ".lan", ".corp", ".home", ".home.arpa"];
    !name.contains('.') || suffixes.iter().any(|suffix| name.ends_with(suffix))
}

#[cfg(test)]
mod tests {
    use super::{is_internal_name, is_public};

    #[test]
    fn names_outside_the_public_tree_are_internal() {
        assert!(["wiki", "wiki.", "a.b.internal", "printer.local."].into_iter().all(is_internal_name));
        assert!(!["a.test", "internal.a.test", "a.notlocal"].into_iter().any(is_internal_name));
    }

    #[test]
    fn special_ranges_are_not_public() {
        let addresses = "0.0.0.0 10.1.2.3 100.127.0.1 127.9.9.9 169.254.169.254 172.31.255.255 192.168.0.1 198.19.0.1 \
            224.0.0.1 255.255.255.255 :: ::1 ::7f00:1 ::ffff:127.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:c0a8:1:: \
            2001::1 2001:db8::1 fc00::1 fd00:ec2::254 fe80::1 fec0::1 ff02::1";
        for address in addresses.split_whitespace() {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
    }

    #[test]
    fn their_neighbours_are_public() {
        for address in
            "9.255.255.255 11.0.0.0 100.128.0.0 172.32.0.0 223.1.1.1 2600::1 2001:200::1 64:ff9b::b00:1".split(' ')
        {
            assert!(is_public(address.parse().unwrap()), "{address}");
        }
    }
}
