//! Server URLs as people write them.
//!
//! They go beyond the standard (several hosts, no scheme, a raw `@` or `/` in a password), so this
//! module finds the parts and the `url` crate checks the hosts. An error continues a sentence that
//! starts with the parameter's name. It never quotes the URL, since any part could be a password.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::percent_decode_str;

use super::{Address, Password, Tls, Transport, Verify};

pub const MAX_SERVERS: usize = 32;
const MAX_URL_BYTES: usize = 16 * 1024;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2);

pub type Parsed<T> = Result<T, String>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Redis,
    Memcached,
    Mysql,
    Postgres,
}

/// The kind of server that a lower-case scheme names, if it names one.
pub fn family(scheme: &str) -> Option<Family> {
    match scheme.split('+').next()? {
        "redis" | "rediss" | "valkey" | "valkeys" => Some(Family::Redis),
        "memcache" | "memcached" | "memcaches" | "memcacheds" => Some(Family::Memcached),
        "mysql" | "mysql2" | "mysqli" | "mariadb" | "pdo-mysql" | "pdo_mysql" => Some(Family::Mysql),
        "postgres" | "postgresql" | "pgsql" | "pdo-pgsql" | "pdo_pgsql" => Some(Family::Postgres),
        _ => None,
    }
}

/// The scheme in lower case, or "" without one, and what follows it.
pub fn split_scheme(url: &str) -> (String, &str) {
    let is_scheme =
        |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-_".contains(&byte));
    match url.split_once(':') {
        Some((scheme, rest)) if is_scheme(scheme) && (rest.starts_with('/') || rest.contains("?host[")) => {
            (scheme.to_ascii_lowercase(), rest.strip_prefix("//").unwrap_or(rest))
        }
        _ => (String::new(), url),
    }
}

/// The URLs in some comma-separated lists; at least one.
pub fn split_lists<'a>(lists: &[&'a [u8]]) -> Parsed<Vec<&'a str>> {
    let mut urls = Vec::new();
    for list in lists {
        let mut rest = as_text(list)?;
        while !rest.is_empty() {
            let (url, others) = rest.split_at(end_of_first(rest));
            urls.extend(Some(url.trim()).filter(|url| !url.is_empty()));
            rest = others.strip_prefix(',').unwrap_or(others).trim_start();
            if urls.len() > MAX_SERVERS {
                return Err(too_many_servers());
            }
        }
    }
    if urls.is_empty() { Err("must name a server".into()) } else { Ok(urls) }
}

/// A comma ends a URL unless it is in a password, a path or a query, or separates the hosts of a cluster.
fn end_of_first(list: &str) -> usize {
    let commas = || list.match_indices(',').map(|(index, _)| index);
    let has_scheme = |text: &str| !split_scheme(text.trim_start()).0.is_empty();
    let next_url = commas().find(|index| has_scheme(&list[index + 1..])).unwrap_or(list.len());
    let scheme = split_scheme(list).0;
    if scheme.contains('+')
        || family(&scheme) == Some(Family::Postgres)
        || ["file", "flock", "memory"].contains(&&*scheme)
    {
        return next_url;
    }
    let host_start = if scheme.is_empty() { 0 } else { list[..next_url].rfind('@').unwrap_or(0) };
    let query = list[host_start..].find('?').map_or(list.len(), |index| host_start + index);
    commas().find(|index| (host_start..query).contains(index)).unwrap_or(next_url)
}

fn as_text(bytes: &[u8]) -> Parsed<&str> {
    if bytes.len() > MAX_URL_BYTES {
        return Err(format!("must be at most {MAX_URL_BYTES} bytes long"));
    }
    let text = str::from_utf8(bytes).map_err(|_| "must be UTF-8 text; percent-encode other bytes")?;
    Ok(text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}'))
}

fn too_many_servers() -> String {
    format!("must name at most {MAX_SERVERS} servers")
}

/// The parts of a URL, percent-decoded. It has no `Debug`, as it holds the password.
pub struct ServerUrl {
    pub scheme: String,
    pub user: Option<Vec<u8>>,
    pub password: Option<Vec<u8>>,
    /// Tells `user:@host` from `user@host`.
    pub has_empty_password: bool,
    /// Empty if the URL has no host. A path with no host before it is a socket.
    pub addresses: Vec<Address>,
    /// The segments that are not empty.
    pub path: Vec<String>,
    /// Those not yet taken, with names in lower case.
    options: Vec<(String, String)>,
}

impl ServerUrl {
    pub fn parse(url: &[u8], default_port: u16) -> Parsed<Self> {
        let (scheme, rest) = split_scheme(as_text(url)?);
        let (credentials, rest) = split_credentials(rest);
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let given = |text: &str| (!text.is_empty()).then(|| percent_decode_str(text).collect());
        let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, path) = location.split_once('/').unwrap_or((location, ""));
        let (mut addresses, path) = if hosts.is_empty() && !path.is_empty() {
            (vec![socket_address(location)], "")
        } else {
            (parse_addresses(hosts, default_port)?, path)
        };
        // Symfony lists hosts as `?host[a:1]&host[b:2]`.
        let (listed, query): (Vec<_>, Vec<_>) = query.split('&').partition(|pair| pair.starts_with("host["));
        for host in listed.iter().filter_map(|pair| Some(pair["host[".len()..].rsplit_once(']')?.0)) {
            addresses.push(parse_address(host, default_port)?);
        }
        if addresses.len() > MAX_SERVERS {
            return Err(too_many_servers());
        }
        let option = |pair: &str| {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            (decoded(name).trim().to_ascii_lowercase(), decoded(value))
        };
        Ok(Self {
            scheme,
            user: given(user),
            password: given(password),
            has_empty_password: password.is_empty() && credentials.contains(':'),
            addresses,
            path: path.split('/').filter(|segment| !segment.is_empty()).map(decoded).collect(),
            options: query.into_iter().filter(|pair| !pair.is_empty()).map(option).collect(),
        })
    }

    pub fn single_address(&self) -> Parsed<Address> {
        match &self.addresses[..] {
            [only] => Ok(only.clone()),
            [] => Err("must name a host or a socket".into()),
            _ => Err("must name one server, not a list".into()),
        }
    }

    /// Removes the option with one of these names. Of several, the last counts.
    pub fn take(&mut self, names: &[&str]) -> Option<String> {
        self.options.extract_if(.., |(name, _)| names.contains(&&**name)).map(|(_, value)| value).last()
    }

    /// `wanted` describes a good value.
    pub fn take_parsed<T>(
        &mut self,
        names: &[&str],
        wanted: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Parsed<Option<T>> {
        let checked = |value: String| {
            parse(value.trim())
                .ok_or_else(|| format!("has a bad option \"{}\": it must be {wanted}", names[0]))
        };
        self.take(names).map(checked).transpose()
    }

    pub fn take_flag(&mut self, names: &[&str]) -> Parsed<Option<bool>> {
        self.take_parsed(names, "1 or 0", |value| match &*value.to_ascii_lowercase() {
            "1" | "true" | "on" | "yes" | "" => Some(true),
            "0" | "false" | "off" | "no" => Some(false),
            _ => None,
        })
    }

    /// The file that `option` names, or else the password that was `given` in the URL.
    pub fn take_password(&mut self, option: &str, given: Option<Vec<u8>>) -> Parsed<Option<Password>> {
        match (self.take_parsed(&[option], "a path", |path| std::path::absolute(path).ok())?, given) {
            (Some(_), Some(_)) => Err(format!("has both a password and the option \"{option}\"")),
            (file, given) => Ok(file.map(Password::File).or(given.map(Password::Given))),
        }
    }

    /// Takes the timeouts and the TLS options. Any of the latter turns TLS on.
    pub fn take_transport(&mut self, scheme_has_tls: bool) -> Parsed<Transport> {
        let mut seconds = |names: &[&str]| {
            let parse =
                |value: &str| value.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
            self.take_parsed(names, "between 0.001 and 86400 seconds", parse)
                .map(|found| found.map(Duration::from_secs_f64))
        };
        let timeout = seconds(&["timeout", "read_timeout", "read_write_timeout"])?.unwrap_or(DEFAULT_TIMEOUT);
        let connect_timeout = seconds(&["connect_timeout"])?.unwrap_or(timeout);
        let ca = self.take(&["tls_ca", "ssl[cafile]"]).map(PathBuf::from);
        let cert = self.take(&["tls_cert", "ssl[local_cert]"]).map(PathBuf::from);
        let key = self.take(&["tls_key", "ssl[local_pk]"]).map(PathBuf::from);
        let verify = match (
            self.take_flag(&["tls_verify", "ssl[verify_peer]"])?,
            self.take_flag(&["ssl[verify_peer_name]"])?,
        ) {
            (Some(false), _) => Some(Verify::Nothing),
            (_, Some(false)) => Some(Verify::Chain),
            (None, None) => None,
            _ => Some(Verify::ChainAndName),
        };
        if key.is_some() && cert.is_none() {
            return Err("has the option \"tls_key\" without \"tls_cert\"".into());
        }
        let asked =
            self.take_flag(&["tls"])? == Some(true) || ca.is_some() || cert.is_some() || verify.is_some();
        let tls = (scheme_has_tls || asked).then(|| Tls {
            verify: verify.unwrap_or_default(),
            ca,
            cert,
            key,
            ..Tls::default()
        });
        Ok(Transport { timeout, connect_timeout, tls })
    }

    /// Fails on the first option that nobody took.
    pub fn finish(&self) -> Parsed<()> {
        match self.options.first() {
            Some((name, _)) => {
                Err(format!("has an unknown option {}", crate::error::quoted(name.as_bytes())))
            }
            None => Ok(()),
        }
    }
}

/// Credentials end at the last `@` that is in neither a socket's path nor the query.
fn split_credentials(text: &str) -> (&str, &str) {
    let is_name =
        |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_[]-".contains(&byte));
    let starts_query = |index: &usize| {
        text[index + 1..].split_once('=').is_some_and(|(name, _)| !name.is_empty() && is_name(name))
    };
    // In `user:pa?x=y@host` the `?` is part of the password: what precedes it is no host.
    let follows_host = |index: &usize| {
        let location = text[..*index].rsplit('@').next().unwrap_or_default();
        let last_host =
            location.split('/').next().and_then(|hosts| hosts.rsplit(',').next()).unwrap_or_default();
        last_host.is_empty() || parse_address(last_host.trim(), 1).is_ok()
    };
    let query = text.match_indices('?').map(|(index, _)| index).filter(starts_query).find(follows_host);
    match text[..query.unwrap_or(text.len())].rfind('@') {
        Some(index) if !text.starts_with('/') => (&text[..index], &text[index + 1..]),
        _ => ("", text),
    }
}

/// Addresses with commas between them.
pub fn parse_addresses(list: &str, default_port: u16) -> Parsed<Vec<Address>> {
    let hosts: Vec<_> = list.split(',').map(str::trim).filter(|host| !host.is_empty()).collect();
    if hosts.len() > MAX_SERVERS {
        return Err(too_many_servers());
    }
    hosts.iter().map(|host| parse_address(host, default_port)).collect()
}

/// `host`, `host:port`, `[::1]:port`, a bare IPv6 address, or a percent-encoded socket path.
pub fn parse_address(text: &str, default_port: u16) -> Parsed<Address> {
    if decoded(text).starts_with('/') {
        return Ok(socket_address(text));
    }
    if let Ok(ip) = text.parse::<std::net::Ipv6Addr>() {
        return Ok(Address::Tcp { host: ip.to_string(), port: default_port });
    }
    let (host, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
        Some((host, port)) => (host, port.trim().parse().ok().filter(|port| *port > 0)),
        None => (text, Some(default_port)),
    };
    let port = port.ok_or("has a bad port: it must be a number between 1 and 65535")?;
    let host = match url::Host::parse(host.trim()).map_err(|cause| format!("has a bad host: {cause}"))? {
        url::Host::Ipv6(ip) => ip.to_string(),
        other => other.to_string(),
    };
    Ok(Address::Tcp { host, port })
}

fn socket_address(path: &str) -> Address {
    Address::Unix(OsStr::from_bytes(&percent_decode_str(path).collect::<Vec<_>>()).into())
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests;
