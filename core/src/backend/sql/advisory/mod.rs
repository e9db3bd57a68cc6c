//! Locks that belong to a SQL session: MySQL's named locks and PostgreSQL's advisory locks.
//!
//! - A session may take a lock twice, so each name has at most one owner on it.
//! - Holds of different names share a session, but only within one thread.
//! - A wait blocks its session, and so moves to an empty one. It never blocks another Fiber's.

mod backend;
mod client;
mod contender;
mod dialect;
mod epoch;
mod grant;
mod lock;
mod queue;
mod reclaim;
mod session;

pub use backend::open;
pub use dialect::{Cancel, Database, Dialect, Modes, Pinning};
pub use epoch::{Epoch, Marker, unless_hidden};
