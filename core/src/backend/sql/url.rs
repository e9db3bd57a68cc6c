//! A database URL, in the spellings of Doctrine, Laravel, libpq and the MySQL client.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::tls_options;
use crate::error::{Error, Result};
use crate::net::url::{self, Parsed, ServerUrl};
use crate::net::{Address, Password, Transport};

/// Options for the application's own driver, pool, session and tables, which mean nothing to a lock.
#[rustfmt::skip]
const IGNORED: &[&str] = &[
    "driver", "driverclass", "wrapperclass", "serverversion", "server_version", "version", "default_dbname",
    "reconnect", "persistent", "sticky", "pool", "pool_timeout", "connection_limit", "statement_cache_size",
    "keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "supa", "workaround",
    "charset", "client_encoding", "encoding", "collation", "timezone", "strict", "modes[", "isolation_level",
    "engine", "prefix", "prefix_indexes", "defaulttableoptions[",
];

pub struct Product {
    /// The usual one first.
    pub schemes: &'static [&'static str],
    pub port: u16,
    pub user: &'static str,
    /// Whether the vendor's client, as PHP has it, takes a URL without `sslmode` as `prefer`.
    pub prefers_tls: bool,
    /// Whether a URL may list several servers, of which one is the primary.
    pub takes_host_list: bool,
    /// Adds what the vendor's client assumes where a URL is silent.
    pub fill_in_defaults: fn(&mut ServerUrl) -> Parsed<()>,
    /// From the path in the URL, and the port, to the socket's file.
    pub socket: fn(PathBuf, u16) -> PathBuf,
}

/// It holds the password, so it has no `Debug`.
pub struct Settings {
    /// At least one, in the order in which to try them.
    pub addresses: Vec<Address>,
    pub transport: Transport,
    /// `sslmode=prefer`: encrypt if the server can.
    pub tls_is_optional: bool,
    pub user: String,
    pub password: Password,
    pub database: Option<String>,
    /// A table needs none, since a restart keeps its rows.
    pub grace: Duration,
}

impl Settings {
    /// `take_own` takes the options that only this product has.
    pub fn parse<T>(
        server: &[u8],
        product: &Product,
        take_own: impl FnOnce(&mut ServerUrl, &mut Self) -> Parsed<T>,
    ) -> Result<(Self, T)> {
        let parse = || {
            let mut url = ServerUrl::parse(server, product.port)?;
            let mut settings = Self::take(&mut url, product)?;
            let own = take_own(&mut url, &mut settings)?;
            url.finish().map(|()| (settings, own))
        };
        parse().map_err(|reason| Error::invalid("server", reason))
    }

    /// Names the database in one spelling, without secrets.
    pub fn label(&self, product: &Product) -> String {
        let database = self.database.as_deref().unwrap_or_default().escape_debug();
        let hosts: BTreeSet<_> = self.addresses.iter().map(Address::canonical).collect();
        format!("{}://{}/{database}", product.schemes[0], Vec::from_iter(hosts).join(","))
    }

    pub fn hosts(&self) -> String {
        self.addresses.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
    }

    fn take(url: &mut ServerUrl, product: &Product) -> Parsed<Self> {
        let scheme = url.scheme.split('+').next().unwrap_or_default();
        if !["", "tcp", "unix"].contains(&&*url.scheme) && !product.schemes.contains(&scheme) {
            return Err(format!("must be a {}:// URL", product.schemes[0]));
        }
        url.ignore(IGNORED);
        let advice =
            "PDO's numbers differ between versions of PHP, so use a name such as ssl-ca or connect_timeout";
        url.refuse(&["driveroptions[", "options["], advice)?;
        (product.fill_in_defaults)(url)?;
        let addresses = take_addresses(url, product)?;
        if url.path.len() > 1 {
            return Err("must have only the database in its path".into());
        }
        let database = url.take_given(&["dbname", "database", "db"]).or(url.path.pop());
        let user = match url.take_given(&["user", "username"]) {
            Some(user) => user,
            None => String::from_utf8(url.user.take().unwrap_or(product.user.into()))
                .map_err(|_| "must have a user name in UTF-8")?,
        };
        let password = url.take_bytes(&["password"]).or(url.password.take());
        if user.contains('\0')
            || password.iter().any(|password| password.contains(&0))
            || database.iter().any(|name| name.contains('\0'))
        {
            return Err("must have no NUL byte in its user, password or database".into());
        }
        let password = url.take_password("password_file", password)?.unwrap_or_default();
        let mut transport = url.take_transport(false)?;
        let tls_is_optional = tls_options::take(url, product.prefers_tls, &mut transport.tls)?;
        Ok(Self { addresses, transport, tls_is_optional, user, password, database, grace: url.take_grace()? })
    }
}

/// Options override the hosts and ports before the path.
fn take_addresses(url: &mut ServerUrl, product: &Product) -> Parsed<Vec<Address>> {
    let ports = url.take_parsed(&["port"], "a number between 1 and 65535", |list| {
        let port = |port: &str| match port.trim() {
            "" => Some(product.port),
            port => url::parse_port(port),
        };
        list.split(',').map(port).collect::<Option<Vec<_>>>()
    })?;
    let url_port = match url.addresses.first() {
        Some(Address::Tcp { port, .. }) => *port,
        _ => product.port,
    };
    let hosts = url.take_given(&["host"]);
    let addresses = match (url.take_given(&["unix_socket", "socket"]), hosts) {
        (None, None) => url.addresses.clone(),
        (socket, hosts) => {
            // In `postgres:///app?host=/run/postgresql` the path is the database after all.
            if let ([Address::Unix(path)], []) = (&url.addresses[..], &url.path[..]) {
                url.path = path.iter().skip(1).map(|part| part.to_string_lossy().into_owned()).collect();
            }
            // A comma may be part of a socket's path.
            let is_one_path = |host: &String| {
                host.starts_with('/') && (!product.takes_host_list || Path::new(host).exists())
            };
            match socket.or(hosts.clone().filter(|host| host.contains(',') && is_one_path(host))) {
                Some(path) => vec![Address::Unix(path.into())],
                None => url::parse_addresses(&hosts.unwrap_or_default(), url_port)?,
            }
        }
    };
    let ports = ports.unwrap_or_default();
    match addresses.len() {
        0 => return Err("must name a host or a socket".into()),
        2.. if !product.takes_host_list => return Err("must name one server, not a list".into()),
        count if ports.len() > 1 && ports.len() != count => {
            return Err("has a bad option \"port\": it must be one port, or one for each host".into());
        }
        _ => (),
    }
    let with_port = |(index, address)| {
        let port = ports.get(index).or(ports.first()).copied();
        match address {
            Address::Tcp { host, port: own } => Address::Tcp { host, port: port.unwrap_or(own) },
            Address::Unix(path) => Address::Unix((product.socket)(path, port.unwrap_or(url_port))),
        }
    };
    Ok(addresses.into_iter().enumerate().map(with_port).collect())
}
