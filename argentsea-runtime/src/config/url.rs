//! Reads a `postgres://` URL as libpq does. That is not as RFC 3986 has it: there can be several
//! hosts, `+` is no space, and `#` starts no fragment.

use percent_encoding::percent_decode_str;

use super::address::Hosts;
use super::error::{advice, closest};
use super::parse::Keyword;

const SCHEMES: [&str; 2] = ["postgres", "postgresql"];
pub(super) const OTHER_SCHEME: &str = "must start with postgres:// or postgresql://; SQL Server \
    takes a connection string, such as Server=host;Database=name";

/// libpq's parameters, with the key that each stands for.
const KEYS: [(&str, &str); 16] = [
    ("application_name", "ApplicationName"),
    ("channel_binding", "ChannelBinding"),
    ("connect_timeout", "Timeout"),
    ("dbname", "Database"),
    ("fallback_application_name", "ApplicationName"),
    ("keepalives", "TcpKeepAlive"),
    ("keepalives_idle", "TcpKeepAliveTime"),
    ("keepalives_interval", "TcpKeepAliveInterval"),
    ("options", "Options"),
    ("passfile", "Passfile"),
    ("password", "Password"),
    ("sslcert", "ClientCertificate"),
    ("sslkey", "ClientCertificateKey"),
    ("sslmode", "SslMode"),
    ("target_session_attrs", "TargetSessionAttributes"),
    ("user", "UserName"),
];

/// Those that are read together with others.
const COMBINED: [&str; 3] = ["host", "port", "sslrootcert"];

/// libpq's other parameters, with the values that ask for what the driver does anyway.
const FIXED: [(&str, &[&str]); 31] = [
    ("client_encoding", &["UTF8", "UTF-8", "unicode", "auto"]),
    ("gssdelegation", &["0"]),
    ("gssencmode", &["disable", "prefer"]),
    ("gsslib", &[]),
    ("hostaddr", &[]),
    ("keepalives_count", &[]),
    ("krbsrvname", &[]),
    ("load_balance_hosts", &["disable"]),
    ("max_protocol_version", &["3.0"]),
    ("min_protocol_version", &["3.0"]),
    ("oauth_client_id", &[]),
    ("oauth_client_secret", &[]),
    ("oauth_issuer", &[]),
    ("oauth_scope", &[]),
    ("replication", &[]),
    ("require_auth", &[]),
    ("requirepeer", &[]),
    ("requiressl", &[]),
    ("scram_client_key", &[]),
    ("scram_server_key", &[]),
    ("service", &[]),
    ("ssl_max_protocol_version", &["TLSv1.3"]),
    ("ssl_min_protocol_version", &["TLSv1.2"]),
    ("sslcertmode", &["allow"]),
    ("sslcompression", &["0"]),
    ("sslcrl", &[]),
    ("sslcrldir", &[]),
    ("sslnegotiation", &["postgres"]),
    ("sslpassword", &[]),
    ("sslsni", &["1"]),
    ("tcp_user_timeout", &["0"]),
];

/// A `/` or `?` in a password ends the login early, and the rest would pass for names.
const UNESCAPED: &str = "has an @ in an unexpected place: in a name or password, write @ as %40, \
    / as %2F and ? as %3F";

/// What a URL sets. No error quotes a value, or a name that could be a part of the password.
pub(super) struct Url {
    pub hosts: Option<Hosts>,
    pub keywords: Vec<Keyword>,
    /// `Some(None)` asks for the system's roots.
    pub root_certificate: Option<Option<String>>,
}

impl Url {
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        // Some readers of .env files leave the quotes in a value.
        let unquoted = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
        let text = ['"', '\''].into_iter().find_map(unquoted).unwrap_or(text);
        let is_ours = |scheme: &str| SCHEMES.iter().any(|it| it.eq_ignore_ascii_case(scheme));
        let parts = text.split_once("://").filter(|it| is_ours(it.0));
        let mut given = Parameters::of(parts.ok_or(OTHER_SCHEME)?.1)?;
        given.0.retain(|(_, value)| !value.is_empty());
        given.refuse_unsupported()?;

        let root_certificate = given.get("sslrootcert");
        let root_certificate = root_certificate.map(|it| (it != "system").then(|| it.to_owned()));
        if root_certificate == Some(None) {
            // Anyone can get a certificate from those issuers, so only its name proves anything.
            if given.get("sslmode").is_some_and(|it| it != "verify-full") {
                return Err("sslrootcert=system needs sslmode=verify-full".into());
            }
            given.set("sslmode", "verify-full");
        }
        if given.get("application_name").is_some() {
            given.remove("fallback_application_name");
        }
        if given.get("keepalives") == Some("0") {
            given.set("keepalives_idle", "0");
            given.set("keepalives", "false");
        } else if given.get("keepalives") == Some("1") {
            given.set("keepalives", "true");
        }

        let hosts = given.get("host");
        let hosts = hosts.map(|hosts| Hosts::of_lists(hosts, given.get("port").unwrap_or("")));
        let port = hosts.is_none().then_some(("port", "Port"));
        let keywords = KEYS.into_iter().chain(port).filter_map(|(name, key)| {
            Some(Keyword {
                written: name.to_owned(),
                key: key.to_owned(),
                value: given.get(name)?.to_owned(),
                may_be_secret: false,
            })
        });
        Ok(Self {
            keywords: keywords.collect(),
            hosts: hosts.transpose()?,
            root_certificate,
        })
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        let found = self.keywords.iter().find(|keyword| keyword.key == key);
        found.map(|keyword| &*keyword.value)
    }
}

/// Decoded names and values. The parts before the `?` are among them, under libpq's names.
#[derive(Default)]
struct Parameters(Vec<(String, String)>);

impl Parameters {
    fn of(url: &str) -> Result<Self, String> {
        let mut given = Self::default();
        let rest = match url.split_once('@') {
            Some((login, rest)) if !login.contains('/') => {
                if login.contains("password=") {
                    return Err(UNESCAPED.into());
                }
                let (user, password) = login.split_once(':').unwrap_or((login, ""));
                given.set("user", &decode(user)?);
                given.set("password", &decode(password)?);
                rest
            }
            _ => url,
        };
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        if place.contains('@') {
            return Err(UNESCAPED.into());
        }
        let (servers, database) = place.split_once('/').unwrap_or((place, ""));
        let servers: Result<Vec<_>, _> = servers.split(',').map(host_and_port).collect();
        let (hosts, ports): (Vec<_>, Vec<_>) = servers?.into_iter().unzip();
        given.set("host", &decode(&hosts.join(","))?);
        given.set("port", &decode(&ports.join(","))?);
        given.set("dbname", &decode(database)?);
        given.add_query(query)?;
        Ok(given)
    }

    fn add_query(&mut self, query: &str) -> Result<(), String> {
        let known = KEYS.map(|(name, _)| name).into_iter().chain(COMBINED);
        let known = Vec::from_iter(known.chain(FIXED.map(|(name, _)| name)));
        let (mut rest, mut follows_password) = (query, false);
        while !rest.is_empty() {
            let (pair, later) = rest.split_once('&').unwrap_or((rest, ""));
            let (name, value) = pair.split_once('=').unwrap_or((pair, "="));
            let name = decode(name)?;
            if name == "ssl" && value == "true" {
                self.set("sslmode", "require");
            } else if known.contains(&&*name) {
                if value.contains('=') {
                    return Err(format!(
                        "the parameter {name} needs one =, and any in its value written as %3D"
                    ));
                }
                self.set(&name, &decode(value)?);
            } else if rest.contains('@') {
                return Err(UNESCAPED.into());
            } else if follows_password && closest(&name, known.iter().copied()).is_none() {
                let problem = "the parameter after password is unknown; write & in a value as %26";
                return Err(problem.into());
            } else {
                return Err(format!("unknown parameter {name}{}", advice(&name, &known)));
            }
            (rest, follows_password) = (later, name == "password");
        }
        Ok(())
    }

    fn refuse_unsupported(&self) -> Result<(), String> {
        for (name, allowed) in FIXED {
            let is_allowed = |value: &str| allowed.iter().any(|it| it.eq_ignore_ascii_case(value));
            if !self.get(name).is_none_or(is_allowed) {
                return Err(match allowed {
                    [] => format!("the parameter {name} is not supported"),
                    _ => format!(
                        "the parameter {name} is supported only as {}",
                        allowed.join(" or ")
                    ),
                });
            }
        }
        Ok(())
    }

    fn get(&self, name: &str) -> Option<&str> {
        let found = self.0.iter().find(|(own, _)| own == name);
        found.map(|(_, value)| &**value)
    }

    fn set(&mut self, name: &str, value: &str) {
        self.remove(name);
        self.0.push((name.to_owned(), value.to_owned()));
    }

    fn remove(&mut self, name: &str) {
        self.0.retain(|(own, _)| own != name);
    }
}

fn host_and_port(server: &str) -> Result<(&str, &str), &'static str> {
    let Some(bracketed) = server.strip_prefix('[') else {
        return Ok(server.split_once(':').unwrap_or((server, "")));
    };
    match bracketed.split_once(']') {
        Some((host, "")) if !host.is_empty() => Some((host, "")),
        Some((host, after)) if !host.is_empty() => after.strip_prefix(':').map(|port| (host, port)),
        _ => None,
    }
    .ok_or("an IPv6 address must be written as [address] or [address]:port")
}

fn decode(text: &str) -> Result<String, &'static str> {
    let is_escape = |after: &str| {
        let digits = after.as_bytes().get(..2);
        digits.is_some_and(|it| it.iter().all(u8::is_ascii_hexdigit) && it != b"00")
    };
    if !text.split('%').skip(1).all(is_escape) {
        return Err("has a % that starts no escape, or %00; write % itself as %25");
    }
    let decoded = percent_decode_str(text).decode_utf8();
    Ok(decoded.or(Err("has escapes that are not UTF-8"))?.into())
}
