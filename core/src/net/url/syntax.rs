//! Splitting a list into URLs, and a URL into its parts.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use percent_encoding::percent_decode_str;

use super::dsn;
use super::server_url::{Parsed, QUOTING_ADVICE, ServerUrl, UrlOption, hide_names_after_secrets, parse_port};
use crate::net::Address;

pub const MAX_SERVERS: usize = 32;
const MAX_URL_BYTES: usize = 16 * 1024;
/// How Symfony's DSNs, which need no `//`, begin a list of hosts.
const HOST_LISTS: [&str; 4] = ["?host[", "&host[", "?host%5B", "&host%5B"];

/// The scheme in lower case, or "" without one, and what follows it.
pub fn split_scheme(url: &str) -> (String, &str) {
    let is_scheme =
        |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-_".contains(&byte));
    let follows_scheme = |scheme: &str, rest: &str| {
        rest.starts_with('/')
            || HOST_LISTS.iter().any(|start| rest.contains(start))
            || dsn::is_dsn(&scheme.to_ascii_lowercase(), rest)
    };
    match url.split_once(':') {
        Some((scheme, rest)) if is_scheme(scheme) && follows_scheme(scheme, rest) => {
            (scheme.to_ascii_lowercase(), rest.strip_prefix("//").unwrap_or(rest))
        }
        _ => (String::new(), url),
    }
}

/// The URLs in some comma-separated lists; at least one.
pub fn split_lists<'a>(lists: &[&'a [u8]]) -> Parsed<Vec<&'a str>> {
    split_lists_except(lists, |_| false)
}

/// A URL whose scheme `keeps_commas` ends only where the next one starts.
pub fn split_lists_except<'a>(
    lists: &[&'a [u8]],
    keeps_commas: impl Fn(&str) -> bool,
) -> Parsed<Vec<&'a str>> {
    let mut urls = Vec::new();
    for list in lists {
        let mut rest = as_text(list)?;
        while !rest.is_empty() {
            let (url, others) = rest.split_at(end_of_first(rest, &keeps_commas));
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
fn end_of_first(list: &str, keeps_commas: impl Fn(&str) -> bool) -> usize {
    let commas = || list.match_indices(',').map(|(index, _)| index);
    let has_scheme = |text: &str| !split_scheme(text.trim_start()).0.is_empty();
    let next_url = commas().find(|index| has_scheme(&list[index + 1..])).unwrap_or(list.len());
    let (scheme, rest) = split_scheme(list);
    if dsn::is_dsn(&scheme, rest) {
        return list.len();
    }
    if scheme.contains('+') || keeps_commas(&scheme) {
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
    let text = text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
    refuse_quotes(text.as_bytes()).map(|()| text)
}

/// Docker's `--env-file`, among others, leaves the quotes around a value.
pub fn refuse_quotes(text: &[u8]) -> Parsed<()> {
    match ["\"", "'", "`", "\u{201c}", "\u{2018}"].iter().any(|quote| text.starts_with(quote.as_bytes())) {
        true => Err("starts with a quotation mark; remove the quotes around it".into()),
        false => Ok(()),
    }
}

pub(super) fn too_many_servers() -> String {
    format!("must name at most {MAX_SERVERS} servers")
}

impl ServerUrl {
    pub fn parse(url: &[u8], default_port: u16) -> Parsed<Self> {
        let (scheme, rest) = split_scheme(as_text(url)?);
        if dsn::is_dsn(&scheme, rest) {
            let options = hide_names_after_secrets(dsn::parse(&scheme, rest)?);
            return Ok(Self { options, scheme, is_dsn: true, ..Self::default() });
        }
        let (credentials, rest) = split_credentials(rest);
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let given = |text: &str| (!text.is_empty()).then(|| percent_decode_str(text).collect());
        let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, path) = location.split_once('/').unwrap_or((location, ""));
        let has_socket_in_path = hosts.is_empty() && !path.is_empty();
        let (mut addresses, path) = if has_socket_in_path {
            (vec![socket_address(location)], "")
        } else {
            (parse_addresses(hosts, default_port)?, path)
        };
        let mut options = Vec::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            // Symfony lists hosts as `?host[a:1]&host[/a.sock:]`.
            match decoded(name).strip_prefix("host[").and_then(|host| host.strip_suffix(']')) {
                Some(host) => {
                    let socket = host.strip_suffix(':').filter(|path| path.starts_with('/'));
                    addresses.push(socket.map_or_else(
                        || parse_address(host, default_port),
                        |path| Ok(Address::Unix(path.into())),
                    )?);
                    options.extend(options_of_host(&decoded(value)));
                }
                None if query == name => options.push(UrlOption::without_value(&decoded(name))),
                None => options.push(UrlOption::new(&decoded(name), percent_decode_str(value).collect())),
            }
        }
        if addresses.len() > MAX_SERVERS {
            return Err(too_many_servers());
        }
        Ok(Self {
            scheme,
            user: given(user),
            password: given(password),
            has_empty_password: password.is_empty() && credentials.contains(':'),
            addresses,
            has_socket_in_path,
            path: path.split('/').filter(|segment| !segment.is_empty()).map(decoded).collect(),
            options: hide_names_after_secrets(options),
            is_dsn: false,
        })
    }

    pub fn single_address(&self) -> Parsed<Address> {
        match &self.addresses[..] {
            [only] => Ok(only.clone()),
            [] => Err("must name a host or a socket".into()),
            _ => Err("must name one server, not a list".into()),
        }
    }

    /// Symfony writes a database or a weight after a socket, as in `/run/redis.sock/2`. It moves to the path.
    pub fn split_number_off_socket(&mut self) {
        if let [Address::Unix(socket)] = &mut self.addresses[..]
            && let Some(number) = socket.file_name().and_then(|name| name.to_str()?.parse::<u32>().ok())
        {
            socket.pop();
            self.path.push(number.to_string());
        }
    }
}

/// What Symfony passes to Predis for one host, as in `host[a]=alias%3Dmaster`. All hosts share their
/// settings here, so any but a label is left for `finish` to refuse.
fn options_of_host(query: &str) -> impl Iterator<Item = UrlOption> {
    let names = query.split('&').filter_map(|pair| Some(pair.split_once('=')?.0));
    let settings = names.filter(|name| !["alias", "role", "weight"].contains(name));
    settings.map(|name| UrlOption::new(&format!("host[...]={name}"), Vec::new()))
}

/// Credentials end at the last `@` that is in neither a socket's path nor the query.
fn split_credentials(text: &str) -> (&str, &str) {
    let is_name =
        |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_[]-%".contains(&byte));
    let starts_query = |index: &usize| {
        text[*index..].starts_with("?host[")
            || text[index + 1..].split_once('=').is_some_and(|(name, _)| !name.is_empty() && is_name(name))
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
        Some((host, port)) => (host, parse_port(port)),
        None => (text, Some(default_port)),
    };
    let bad = |fault: &str| format!("has a bad {fault}; {QUOTING_ADVICE}");
    let port = port.ok_or_else(|| bad("port: it must be a number between 1 and 65535"))?;
    // The URL standard would read `0` as the address 0.0.0.0, which is this machine.
    if decoded(host).trim().parse::<i64>().is_ok() {
        return Err(bad("host: it is only a number"));
    }
    let host = match url::Host::parse(host.trim()).map_err(|cause| bad(&format!("host: {cause}")))? {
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
