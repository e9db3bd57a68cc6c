//! `MysqlLock`, on MySQL and MariaDB: named locks, or leased rows in a table.

mod advisory;
mod codec;
mod epoch;
mod errors;
mod login;
mod queue;
mod records;
mod server;
mod table;
mod url;

use std::sync::Arc;

use super::{Backend, Declaration, Feature, Location, sql};
use crate::error::Result;

pub const NAMED: Declaration = Declaration {
    code: 5,
    name: "mysql",
    class: "MysqlLock",
    title: "MysqlLock without a table",
    schemes: url::PRODUCT.schemes,
    location: Location::Server,
    has_table: false,
    default_prefix: "",
    features: &[Feature::Records],
};

pub const TABLE: Declaration = Declaration {
    code: 6,
    name: "mysql-table",
    title: "MysqlLock with a table",
    has_table: true,
    features: &[Feature::Leases, Feature::Fence, Feature::Records],
    ..NAMED
};

pub(super) fn open(server: &[&[u8]], table: Option<&[u8]>) -> Result<Arc<dyn Backend>> {
    let settings = url::parse(server[0])?;
    let label = settings.label(&url::PRODUCT);
    let Some(table) = table else { return Ok(sql::advisory::open(&NAMED, advisory::Named(settings), label)) };
    let table = url::table_name(table, &settings)?;
    let label = format!("{label} (table {table})");
    Ok(sql::leased::open(
        &TABLE,
        table::MysqlTable { settings, table, is_semi_synchronous: false.into() },
        label,
    ))
}
