//! Memcached, through its text protocol.

mod errors;
mod promises;
mod protocol;
mod url;
mod wire;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use self::promises::Promises;
use super::quorum::Quorum;
use super::{Backend, Kind};
use crate::error::{Error, Result};
use crate::net::url::{Parsed, split_lists};
use crate::net::{Address, Password, Transport};

struct MemcachedNode {
    name: String,
    address: Address,
    transport: Transport,
    /// The user and the password, for a server started with `--auth-file`.
    credentials: Option<(Vec<u8>, Password)>,
    /// If so, a connection that closes during the probe does not mean a proxy.
    answers_probes: AtomicBool,
    promises: Promises,
}

pub fn open(servers: &[&[u8]]) -> Result<Arc<dyn Backend>> {
    let open = || {
        Quorum::open(
            Kind::Memcached,
            split_lists(servers)?.into_iter().map(url::parse).collect::<Parsed<_>>()?,
        )
    };
    open().map_err(|reason| Error::invalid("server", reason))
}
