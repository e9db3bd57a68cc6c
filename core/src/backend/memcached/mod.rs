//! Memcached, through its text protocol.

mod codec;
mod errors;
mod login;
mod node;
mod promises;
mod url;
mod wire;

use std::sync::Arc;

use super::{Backend, Kind, quorum};
use crate::error::{Error, Result};
use crate::net::url::{Parsed, split_lists};

pub fn open(servers: &[&[u8]]) -> Result<Arc<dyn Backend>> {
    let open = || {
        quorum::open(
            Kind::Memcached,
            split_lists(servers)?.into_iter().map(url::parse).collect::<Parsed<_>>()?,
        )
    };
    open().map_err(|reason| Error::invalid("server", reason))
}
