//! Locks that belong to a SQL session: MySQL's named locks and PostgreSQL's advisory locks.
//!
//! A session may take a lock twice, so each name has at most one [`seat::Seat`] on it. Holds of
//! different names share a session. A wait blocks its session, and so moves to an empty one.

mod dialect;
mod pursuit;
mod seat;
mod server;
mod session;
mod waiter;

pub use dialect::{Database, Dialect, Modes, Pinning};
pub use server::Server;
