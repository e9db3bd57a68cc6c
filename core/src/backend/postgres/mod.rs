//! `PostgresLock`: advisory locks, or leased rows in a table.

mod advisory;
mod declaration;
mod dialect;
mod errors;
mod login;
mod queue;
mod server;
mod table;
mod table_name;
mod url;
mod wire;

use std::sync::Arc;

pub use self::declaration::*;
use super::{Backend, sql};
use crate::error::Result;

fn open(server: &[u8], table: Option<&[u8]>) -> Result<Arc<dyn Backend>> {
    let (settings, options) = url::parse(server)?;
    let label = settings.label(&url::PRODUCT);
    let server = server::Postgres::new(settings, options);
    match table {
        Some(table) => table::open(server, &label, table),
        None => Ok(sql::advisory::open(server, label)),
    }
}
