//! URLs, sockets that never block, and the pool of idle connections.

mod connect;
mod poll;
mod pool;
mod socket;
mod tls;
mod transport;
pub mod url;

pub use poll::{Interest, Ready, poll};
pub use pool::Pool;
pub use socket::{MAX_REPLY_BYTES, Socket};
pub use tls::{Tls, Verify};
pub use transport::{Address, Transport};
