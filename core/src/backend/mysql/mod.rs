//! `MysqlLock`, on MySQL and MariaDB: named locks, or leased rows in a table.

mod errors;
mod login;
mod named;
mod server;
mod table;
mod wire;

use std::sync::Arc;

use super::Backend;
use super::sql::{Product, Settings};
use crate::error::Result;
use crate::net::url::Family;

const PRODUCT: Product = Product {
    family: Family::Mysql,
    scheme: "mysql",
    port: 3306,
    user: "root",
    prefers_tls: false,
    takes_host_list: false,
    socket: |path, _| path,
};

pub fn open(server: &[u8], table: Option<&[u8]>) -> Result<Arc<dyn Backend>> {
    let (settings, ()) = Settings::parse(server, &PRODUCT, |_| Ok(()))?;
    let server = server::Mysql { label: settings.label(&PRODUCT), settings };
    match table {
        Some(table) => table::open(server, table),
        None => Ok(named::open(server)),
    }
}
