//! The rules that every backend shares: waiting, holds and their leases, renewal, statistics.

mod acquire;
mod cut;
mod exit;
mod fiber_queue;
mod guarded;
mod handover;
mod held;
mod hold;
mod host;
mod inspection;
mod lock;
mod lookout;
mod multi;
mod notes;
mod options;
mod readers;
mod registry;
mod release;
mod renewal;
mod reporter;
mod retrying;
mod roster;
mod scope;
mod server;
mod sharers;
mod sleep;
pub mod stats;
#[cfg(test)]
mod tests;
mod untold_loss;
mod wait_limit;
mod waiting;
mod watch;

pub use cut::cut_leases_at_signal;
pub use exit::release_at_exit;
pub use guarded::{Guarded, Lockable};
pub use host::{Event, EventKind, Host, Interrupt};
pub use inspection::Scan;
pub use lock::Lock;
pub use multi::{MAX_MEMBERS, MultiLock};
pub use options::{MAX_PERMITS, Options, lease_from_seconds};
pub use registry::take_ended_holds;
pub use scope::{Scope, end_request};
pub use server::{Server, shut_down};
pub use untold_loss::UntoldLoss;
pub use wait_limit::Wait;
