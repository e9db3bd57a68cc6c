//! What only a MySQL URL or DSN has.

use crate::backend::sql::{Product, Settings};
use crate::error::{Error, Result};
use crate::net::Address;
use crate::net::url::{Parsed, ServerUrl, php_path};

pub const PRODUCT: Product = Product {
    schemes: &["mysql", "mysql2", "mysqli", "mariadb", "pdo-mysql", "pdo_mysql"],
    port: 3306,
    user: "root",
    prefers_tls: false,
    takes_host_list: false,
    fill_in_defaults,
    socket: |path, _| path,
};

pub fn parse(server: &[u8]) -> Result<Settings> {
    Settings::parse(server, &PRODUCT, |_, _| Ok(())).map(|(settings, ())| settings)
}

/// PDO uses a socket if, and only if, the host is `localhost` or missing.
fn fill_in_defaults(url: &mut ServerUrl) -> Parsed<()> {
    url.ignore(&["schema", "search_path"]);
    if !url.is_dsn {
        return Ok(());
    }
    let socket = url.take_path_as_written(&["unix_socket"]);
    if url.peek(&["host"]).is_none_or(|(_, host)| host.is_empty() || host.eq_ignore_ascii_case("localhost")) {
        url.ignore(&["host"]);
        let socket = socket.or_else(|| php_path("pdo_mysql.default_socket"));
        let socket = socket.ok_or("means a socket, as localhost does to PDO, but has no \"unix_socket\"")?;
        url.addresses = vec![Address::Unix(socket)];
    }
    Ok(())
}

/// In quotes, for a statement.
pub fn table_name(table: &[u8], settings: &Settings) -> Result<String> {
    let is_legal = |name: &&str| {
        (1..=64).contains(&name.chars().count())
            && !name.ends_with(' ')
            && name.chars().all(|letter| !letter.is_control() && letter <= '\u{ffff}')
    };
    let reason =
        "must be a table's name: 1 to 64 characters, with no control character, emoji or final space";
    let name = str::from_utf8(table).ok().filter(is_legal).ok_or_else(|| Error::invalid("table", reason))?;
    if settings.database.is_none() {
        return Err(Error::invalid("server", "must name a database for the table, as in mysql://host/app"));
    }
    Ok(format!("`{}`", name.replace('`', "``")))
}
