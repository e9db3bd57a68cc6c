//! Memcached, through its text protocol.

mod backend;
mod codec;
mod contender;
mod errors;
mod grant;
mod login;
mod marker;
mod node;
mod queue;
mod records;
mod requested_leases;
mod url;
mod warnings;

use std::sync::Arc;

use self::backend::MemcachedBackend;
use super::quorum::QuorumBackend;
use super::{Backend, Declaration, Feature, Location};
use crate::net::url::{Parsed, split_lists};

pub const MEMCACHED: Declaration = Declaration {
    code: 2,
    name: "memcached",
    class: "MemcacheLock",
    title: "MemcacheLock",
    schemes: url::SCHEMES,
    location: Location::Servers,
    has_table: false,
    default_prefix: "lock:",
    features: &[Feature::Leases, Feature::Records],
};

pub(super) fn open(servers: &[&[u8]]) -> Parsed<Arc<dyn Backend>> {
    let mut nodes: Vec<_> = split_lists(servers)?.into_iter().map(url::parse).collect::<Parsed<_>>()?;
    Ok(match nodes.len() {
        1 => Arc::new(MemcachedBackend::new(&MEMCACHED, nodes.remove(0))),
        _ => Arc::new(QuorumBackend::new(&MEMCACHED, nodes)?),
    })
}
