//! `MysqlLock`, on MySQL and MariaDB: named locks, or leased rows in a table.

mod declaration;
mod errors;
mod login;
mod named;
mod queue;
mod server;
mod table;
mod url;
mod wire;

use std::sync::Arc;

pub use self::declaration::*;
use super::Backend;
use crate::error::Result;

fn open(server: &[u8], table: Option<&[u8]>) -> Result<Arc<dyn Backend>> {
    let settings = url::parse(server)?;
    let server = server::Mysql { label: settings.label(&url::PRODUCT), settings };
    match table {
        Some(table) => table::open(server, table),
        None => Ok(named::open(server)),
    }
}
