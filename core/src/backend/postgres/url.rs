//! What only a PostgreSQL URL has: libpq's options and its way of naming a socket.

use std::path::PathBuf;

use crate::backend::sql::{Product, Settings};
use crate::error::{Error, Result};
use crate::net::url::{Parsed, ServerUrl, parse_addresses, parse_flag};
use crate::net::{Address, Verify};

pub const PRODUCT: Product = Product {
    schemes: &["postgres", "postgresql", "pgsql", "pdo-pgsql", "pdo_pgsql"],
    port: 5432,
    user: "postgres",
    prefers_tls: true,
    takes_host_list: true,
    fill_in_defaults,
    socket,
};

/// Where the libpq of Linux distributions, and of others, looks for a socket.
const SOCKET_DIRECTORY: &str = if cfg!(target_os = "linux") { "/var/run/postgresql" } else { "/tmp" };

/// Only the primary is ever used, logins by GSSAPI are refused, and a session always has a name.
#[rustfmt::skip]
const IGNORED: &[&str] = &[
    "target_session_attrs", "load_balance_hosts", "krbsrvname", "gsslib", "gssdelegation",
    "fallback_application_name", "sslcompression", "sslnegotiation", "max_protocol_version",
    "tcp_user_timeout", "synchronous_commit",
];

pub struct Options {
    pub application_name: Option<String>,
    /// libpq's `options`, for the server's command line.
    pub server_options: Option<String>,
    /// Where a lock table is.
    pub schema: Option<String>,
    /// A pooler is there even if it hides well.
    pub is_pooled: bool,
}

pub fn parse(server: &[u8]) -> Result<(Settings, Options)> {
    let (mut settings, options) = Settings::parse(server, &PRODUCT, take_options)?;
    settings.database.get_or_insert_with(|| settings.user.clone());
    Ok((settings, options))
}

fn take_options(url: &mut ServerUrl, settings: &mut Settings) -> Parsed<Options> {
    url.ignore(IGNORED);
    url.refuse(&["passfile"], "put the password alone in a file, and name that with password_file")?;
    url.refuse(&["requirepeer", "require_auth"], "the server can be verified only with sslmode=verify-full")?;
    url.take_parsed(&["replication"], "off", |value| (parse_flag(value) == Some(false)).then_some(()))?;
    url.take_parsed(&["min_protocol_version"], "3.0", |value| (value == "3.0").then_some(()))?;
    let is_optional = |value: &str| ["disable", "prefer"].contains(&value);
    url.take_parsed(&["gssencmode"], "disable or prefer", |value| is_optional(value).then_some(()))?;
    let wants_binding = url.take_parsed(&["channel_binding"], "disable, prefer or require", |value| {
        (is_optional(value) || value == "require").then_some(value == "require")
    })?;
    // Channel binding keeps out a man in the middle. We have none, but a verified certificate does that too.
    let is_verified = settings.transport.tls.as_ref().is_some_and(|tls| tls.verify == Verify::ChainAndName);
    if wants_binding == Some(true) && !is_verified {
        return Err("has channel_binding=require, for which only sslmode=verify-full can stand in".into());
    }
    take_host_addresses(url, settings)?;
    let path = ["search_path", "schema"].map(|name| url.take_given(&[name])).into_iter().flatten().next();
    let mut text = |name| url.take_parsed(&[name], "text", |value| Some(value.to_owned()));
    let server_options = text("options")?;
    Ok(Options {
        application_name: text("application_name")?,
        schema: path.or_else(|| search_path(server_options.as_deref()?)).and_then(|path| first_schema(&path)),
        server_options,
        is_pooled: url.take_flag(&["pgbouncer"])? == Some(true),
    })
}

/// From `-c search_path=a,b` or `--search-path=a,b`. The server puts names without quotes in lower case.
fn search_path(server_options: &str) -> Option<String> {
    // A backslash keeps a space within its word.
    let words = server_options.replace(r"\ ", "\0");
    let (_, path) =
        words.split_whitespace().rev().filter_map(|word| word.split_once('=')).find(|(name, _)| {
            let name = name.strip_prefix("--").or(name.strip_prefix("-c")).unwrap_or(name);
            name.replace('-', "_").eq_ignore_ascii_case("search_path")
        })?;
    let fold = |name: &str| if name.contains('"') { name.into() } else { name.to_ascii_lowercase() };
    Some(path.replace('\0', " ").split(',').map(fold).collect::<Vec<_>>().join(","))
}

/// `$user` would give each role locks of its own.
fn first_schema(path: &str) -> Option<String> {
    let mut names = path.split(',').map(|name| name.trim().trim_matches(['"', '\'']));
    names.find(|name| !["", "$user"].contains(name)).map(Into::into)
}

/// `hostaddr` says where to connect; the host's name is then only for its certificate.
fn take_host_addresses(url: &mut ServerUrl, settings: &mut Settings) -> Parsed<()> {
    let Some(list) = url.take_given(&["hostaddr"]) else { return Ok(()) };
    let given = parse_addresses(&list, PRODUCT.port)?;
    let bad = || "has a bad option \"hostaddr\": it must be an IP address for each host".to_owned();
    if given.len() != settings.addresses.len() {
        return Err(bad());
    }
    for (address, given) in settings.addresses.iter_mut().zip(&given) {
        let (Address::Tcp { host, .. }, Some(ip)) = (address, given.host()) else { return Err(bad()) };
        let name = std::mem::replace(host, ip.into());
        settings.transport.tls.iter_mut().for_each(|tls| tls.seed_names.push(name.clone()));
    }
    Ok(())
}

/// What libpq takes from outside the URL, as far as it cannot lead to other locks.
fn fill_in_defaults(url: &mut ServerUrl) -> Parsed<()> {
    fill_in_tls(url);
    fill_in_address(url)
}

/// An application that has libpq verify its server must not send the same password to an unverified one here.
fn fill_in_tls(url: &mut ServerUrl) {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let requires_tls = |mode: &str| mode == "require" || mode.starts_with("verify");
    if let Some(mode) = variable("PGSSLMODE").filter(|mode| mode.to_str().is_some_and(requires_tls)) {
        url.set_default("sslmode", &mode);
    }
    let in_home = || Some(std::env::home_dir()?.join(".postgresql/root.crt")).filter(|file| file.exists());
    if url.peek(&["sslmode"]).is_some_and(|(_, mode)| requires_tls(&mode))
        && let Some(file) = variable("PGSSLROOTCERT").or_else(|| Some(in_home()?.into()))
    {
        url.set_default("sslrootcert", &file);
    }
}

/// Without a host, libpq uses its default socket.
fn fill_in_address(url: &mut ServerUrl) -> Parsed<()> {
    url.refuse(&["service"], "write out the settings of the service")?;
    if url.peek(&["host", "unix_socket", "socket"]).is_some_and(|(_, host)| !host.is_empty()) {
        return Ok(());
    }
    // `postgresql:///shop` names a database, as for libpq, unless `/shop` exists: then it holds the socket.
    if let [Address::Unix(path)] = &url.addresses[..]
        && let Some(name) = path.to_str().and_then(|path| path.strip_prefix('/'))
        && !name.contains(['/', ':'])
        && !["", "unix"].contains(&&*url.scheme)
        && url.has_socket_in_path
        && url.peek(&["dbname", "database", "db"]).is_none()
        && !path.exists()
    {
        url.path.push(name.into());
        url.addresses.clear();
    }
    let names_database = !url.path.is_empty() || url.peek(&["dbname"]).is_some();
    match url.peek(&["hostaddr"]) {
        _ if !url.addresses.is_empty() => (),
        Some((_, list)) => url.addresses = parse_addresses(&list, PRODUCT.port)?,
        // Cron and PHP-FPM seldom have the same variables, and would lock on different servers.
        None if ["PGHOST", "PGHOSTADDR", "PGPORT", "PGSERVICE"]
            .iter()
            .any(|name| std::env::var_os(name).is_some()) =>
        {
            return Err(
                "must name a host or a socket: PGHOST and libpq's other variables are not read".into()
            );
        }
        None if names_database => url.addresses.push(Address::Unix(SOCKET_DIRECTORY.into())),
        None => (),
    }
    Ok(())
}

/// libpq names the socket's directory, with or without `:port`; the file itself is welcome too.
fn socket(path: PathBuf, port: u16) -> PathBuf {
    const FILE: &str = ".s.PGSQL.";
    if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(FILE.as_bytes())) {
        return path;
    }
    let with_port = path.to_str().and_then(|text| text.rsplit_once(':'));
    match with_port.filter(|(_, port)| port.parse::<u16>().is_ok()) {
        Some((directory, port)) => format!("{directory}/{FILE}{port}").into(),
        None => path.join(format!("{FILE}{port}")),
    }
}

/// In quotes, for a statement. `given` is `table` or `schema.table`. The result always has a schema, since the
/// server's `search_path` differs between roles, and each would get its own locks.
pub fn table_name(given: &[u8], url_schema: Option<&str>) -> Result<String> {
    // The server cuts a longer name, which could make two tables one.
    let is_legal = |name: &str| {
        (1..=63).contains(&name.len()) && !name.contains(|letter: char| letter.is_control() || letter == '"')
    };
    let rule = "1 to 63 bytes, with no control character or quotation mark";
    let bad_table =
        || Error::invalid("table", format!("must be a table's name or schema.table, each {rule}"));
    let given = str::from_utf8(given).map_err(|_| bad_table())?;
    let (schema, table) = given.split_once('.').map_or((None, given), |(one, other)| (Some(one), other));
    if table.contains('.') || !is_legal(table) || !schema.is_none_or(is_legal) {
        return Err(bad_table());
    }
    let schema = schema.or(url_schema).unwrap_or("public");
    if !is_legal(schema) {
        return Err(Error::invalid("server", format!("must name a schema of {rule}")));
    }
    Ok(format!(r#""{schema}"."{table}""#))
}
