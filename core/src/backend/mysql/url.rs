//! What only a MySQL URL or DSN has.

use crate::backend::sql::{Product, Settings};
use crate::error::Result;
use crate::net::Address;
use crate::net::url::{Parsed, ServerUrl, php_path};

pub const PRODUCT: Product = Product {
    kind: &super::NAMED,
    scheme: "mysql",
    port: 3306,
    user: "root",
    prefers_tls: false,
    takes_host_list: false,
    fill_in_defaults: fill_in_address,
    socket: |path, _| path,
};

pub fn parse(server: &[u8]) -> Result<Settings> {
    Ok(Settings::parse(server, &PRODUCT, |url, _| {
        url.ignore(&["schema", "search_path"]);
        Ok(())
    })?
    .0)
}

/// PDO uses a socket if, and only if, the host is `localhost` or missing.
fn fill_in_address(url: &mut ServerUrl) -> Parsed<()> {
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
