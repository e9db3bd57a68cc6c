//! Memcached, through its text protocol.

mod codec;
mod errors;
mod login;
mod node;
mod queue;
mod requested_leases;
mod settings;
mod url;
mod wire;

use std::sync::Arc;

use super::{Backend, Declaration, Feature, Location, quorum};
use crate::error::{Error, Result};
use crate::net::url::{Parsed, split_lists};

pub const MEMCACHED: Declaration = Declaration {
    code: 2,
    name: "memcached",
    class: "MemcacheLock",
    title: "MemcacheLock",
    schemes: &["memcache", "memcached", "memcaches", "memcacheds"],
    location: Location::Servers,
    has_table: false,
    default_prefix: "lock:",
    features: &[Feature::Leases],
    open: |servers, _| open(servers),
};

fn open(servers: &[&[u8]]) -> Result<Arc<dyn Backend>> {
    let open = || {
        quorum::open(&MEMCACHED, split_lists(servers)?.into_iter().map(url::parse).collect::<Parsed<_>>()?)
    };
    open().map_err(|reason| Error::invalid("server", reason))
}
