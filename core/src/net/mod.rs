//! From a URL to a shared, pipelined connection, and what follows when a request on it fails.

mod clean_up;
mod codec;
mod connect;
mod connection;
mod file;
pub mod idle;
mod listener;
mod password;
mod pool;
mod retry;
mod socket;
mod tls;
mod transport;
pub mod url;

pub use clean_up::{CLEAN_UP_TIME, release_in_doubt};
#[cfg(test)]
pub use codec::assert_parses_in_any_pieces;
pub use codec::{Codec, Frame};
pub use connection::{Connection, PendingReply};
pub use listener::Listener;
pub use password::Password;
pub use pool::{InUse, Pool, Pooled};
pub use retry::{Backoff, Repeat, Retry};
pub use socket::{MAX_REPLY_BYTES, Socket};
pub use tls::{Tls, TlsContext, TlsSession, TlsVersion, Verify, trust_by_default};
pub use transport::{Address, Transport};
