//! Locks as leased rows, on the database's clock. Each statement is a transaction of its own.

mod backend;
mod client;
mod contender;
mod dialect;
mod grant;
mod inspection;
mod queue;
mod warnings;

pub use backend::open;
pub use dialect::{
    Confirmation, QUEUED_SILENCE, QueueDialect, RowId, TableConnection, TableDialect, fence_id, rows_near,
};
