//! The order of the waiters on a single server.
//!
//! Memcached cannot wake anyone, so waiters list themselves in an item beside the lock, and only the first
//! attempts. The queue decides only when to attempt, so exclusion never depends on it. Without it, as
//! on a full server, a waiter polls.

mod contender;
mod list;
mod pace;
mod shared;
mod waiter;

pub(super) use contender::QueuedContender;
pub(super) use shared::Queues;
