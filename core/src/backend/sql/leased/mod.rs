//! Locks as leased rows, on the database's clock. Each statement is a transaction of its own.

mod backend;
mod client;
mod contender;
mod dialect;
mod inspection;
mod queue;
mod row;

pub use backend::open;
pub use client::Session;
pub use dialect::{RowId, TableDialect, fence_id, rows_near};
pub use queue::{QUEUED_SILENCE, QueueDialect};
