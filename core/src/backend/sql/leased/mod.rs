//! Locks as leased rows, on the database's clock. Each statement is a transaction of its own.

mod backend;
mod client;
mod contender;
mod dialect;
mod row;

pub use backend::open;
pub use dialect::{RowId, TableDialect};
