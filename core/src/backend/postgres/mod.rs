//! `PostgresLock`: advisory locks, or leased rows in a table.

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

pub const ADVISORY: Declaration = Declaration {
    code: 7,
    name: "postgres",
    class: "PostgresLock",
    title: "PostgresLock without a table",
    schemes: url::PRODUCT.schemes,
    location: Location::Hosts,
    has_table: false,
    default_prefix: "",
    features: &[Feature::Fence, Feature::Readers, Feature::Records],
};

pub const TABLE: Declaration = Declaration {
    code: 8,
    name: "postgres-table",
    title: "PostgresLock with a table",
    has_table: true,
    features: &[Feature::Leases, Feature::Fence, Feature::Records],
    ..ADVISORY
};

pub(super) fn open(server: &[&[u8]], table: Option<&[u8]>) -> Result<Arc<dyn Backend>> {
    let (settings, options) = url::parse(server[0])?;
    let label = settings.label(&url::PRODUCT);
    let server = server::Postgres::new(settings, options);
    let Some(table) = table else { return Ok(sql::advisory::open(&ADVISORY, server, label)) };
    let table = url::table_name(table, server.options.schema.as_deref())?;
    let label = format!("{label} (table {table})");
    Ok(sql::leased::open(&TABLE, table::PostgresTable { server, table }, label))
}
