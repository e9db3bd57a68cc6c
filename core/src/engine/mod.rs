//! The rules that every backend shares: waiting, holds and their leases, renewal, statistics.

mod acquire;
mod guarded;
mod handover;
mod hold;
mod host;
mod listing;
mod lock;
mod multi;
mod options;
mod readers;
mod registry;
mod renewal;
mod server;
pub mod stats;
#[cfg(test)]
mod tests;
mod waiting;

pub use guarded::{Guarded, Lockable};
pub use host::{Event, EventKind, Host};
pub use lock::Lock;
pub use multi::{MAX_MEMBERS, MultiLock};
pub use options::{MAX_PERMITS, Options, lease_from_seconds};
pub use registry::{end_request, take_ended_holds};
pub use server::Server;
pub use waiting::Wait;
