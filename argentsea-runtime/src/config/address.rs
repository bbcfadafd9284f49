//! How each dialect spells a server's address.

use std::net::Ipv6Addr;
use std::num::NonZeroU16;

use super::parse::Setting;
use super::resolved::Address;

const POSTGRES_PORT: NonZeroU16 = NonZeroU16::new(5432).unwrap();

/// PostgreSQL's `Host`: a list of `host`, `host:port`, or the folder of a Unix socket. It is
/// never empty.
#[derive(Clone)]
pub(super) struct Hosts(pub Vec<Address>);

impl Setting for Hosts {
    fn parse(text: &str) -> Result<Self, String> {
        let each = text.split(',').map(|text| {
            let text = text.trim();
            match text.rsplit_once(':') {
                _ if text.starts_with('/') => host_or_folder(text, None),
                Some((host, port)) if !host.contains(':') || host.ends_with(']') => {
                    address(host, Some(port), None)
                }
                _ => address(text, None, None),
            }
        });
        let expected = "one server or several with commas between them, each as host, host:port \
            or the folder of a Unix socket";
        Ok(Self(each.collect::<Option<_>>().ok_or(expected)?))
    }
}

impl Hosts {
    /// From libpq's `host` and `port`, which has one port for all hosts or one for each.
    pub fn of_lists(hosts: &str, ports: &str) -> Result<Self, &'static str> {
        let ports = Vec::from_iter(ports.split(','));
        if ports.len() != 1 && ports.len() != hosts.split(',').count() {
            return Err("must have one port, or one for each host");
        }
        let each = hosts.split(',').zip(ports.iter().cycle());
        let each =
            each.map(|(host, &port)| host_or_folder(host, Some(port).filter(|it| !it.is_empty())));
        let problem = "each host must be a name, an address or a socket's folder, and each port \
            a number from 1 to 65535";
        Ok(Self(each.collect::<Option<_>>().ok_or(problem)?))
    }

    /// The `Port` that a URL or connection string with these hosts implies. If all have the same,
    /// it is taken from them, so that a `Port` or `Host` that overrides the string leaves the other.
    pub fn take_port(&mut self) -> NonZeroU16 {
        let first = self.0.first().and_then(|first| first.port);
        if self.0.iter().any(|address| address.port != first) {
            return POSTGRES_PORT;
        }
        self.0.iter_mut().for_each(|address| address.port = None);
        first.and_then(NonZeroU16::new).unwrap_or(POSTGRES_PORT)
    }
}

fn host_or_folder(host: &str, port: Option<&str>) -> Option<Address> {
    if !host.starts_with('/') {
        return address(host, port, None);
    }
    Some(Address {
        host: host.to_owned(),
        port: port.map(NonZeroU16::parse).transpose().ok()?.map(u16::from),
        instance: None,
    })
}

/// SQL Server's `DataSource`: `host`, `host,port` or `host\instance`, after an optional `tcp:`.
#[derive(Clone)]
pub(super) struct DataSource(pub Address);

impl Setting for DataSource {
    fn parse(text: &str) -> Result<Self, String> {
        let text = match text.trim().split_once(':') {
            Some((protocol, rest)) if protocol.eq_ignore_ascii_case("tcp") => rest,
            _ => text,
        };
        let (server, port) = split(text, ',');
        let (host, instance) = split(server, '\\');
        let is_local = host == "." || host.eq_ignore_ascii_case("(local)");
        let host = if is_local { "localhost" } else { host };
        let expected = r"a server that is reached by TCP, as host, host,port or host\instance";
        Ok(Self(
            address(host, port, instance.filter(|_| port.is_none())).ok_or(expected)?,
        ))
    }
}

fn split(text: &str, separator: char) -> (&str, Option<&str>) {
    match text.split_once(separator) {
        Some((before, after)) => (before.trim(), Some(after.trim())),
        None => (text.trim(), None),
    }
}

fn address(host: &str, port: Option<&str>, instance: Option<&str>) -> Option<Address> {
    let host = host
        .strip_prefix('[')
        .and_then(|host| host.strip_suffix(']'))
        .unwrap_or(host);
    let is_name = |name: &str| {
        !name.is_empty()
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || "._-$#".contains(c))
    };
    if !(is_name(host) || host.parse::<Ipv6Addr>().is_ok()) || !instance.is_none_or(is_name) {
        return None;
    }
    Some(Address {
        host: host.to_owned(),
        port: port.map(NonZeroU16::parse).transpose().ok()?.map(u16::from),
        instance: instance.map(str::to_owned),
    })
}
