//! URLs, sockets that never block, and the pool of idle connections.

mod connect;
mod file;
mod password;
mod poll;
mod pool;
mod socket;
mod tls;
mod transport;
pub mod url;

pub use password::Password;
pub use poll::{Interest, Ready, poll};
pub use pool::Pool;
pub use socket::{MAX_REPLY_BYTES, Socket};
pub use tls::{Tls, TlsContext, TlsError, TlsErrorKind, TlsSession, TlsVersion, Verify, trust_by_default};
pub use transport::{Address, Transport};
