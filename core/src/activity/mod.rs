//! The activity table: every hold, wait and total of this machine, in one shared file for each user.
//!
//! Exclusion never depends on it. Whatever fails here, the lock works and merely has no entry.

mod counters;
mod entry;
mod file;
mod layout;
mod metrics;
mod pad;
mod publisher;
mod slot;
mod snapshot;
#[cfg(test)]
mod tests;
mod writer;

pub use counters::{EVENTS, Tally, bucket_of};
pub use entry::{AcquireEntry, HoldEntry};
pub use publisher::{Publisher, end_request};
pub use slot::{Activity, Origin, Subject, lock_id, server_id};
pub use snapshot::Snapshot;
