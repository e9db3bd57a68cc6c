//! Redis and Valkey: one server, Sentinel, Cluster, or the nodes of a RedLock.

mod backend;
mod codec;
mod commands;
mod contender;
mod direct;
mod discovery;
mod errors;
mod grant;
mod inspection;
mod login;
mod look;
mod marker;
mod node;
mod operations;
mod packer;
mod queue;
mod reader;
mod records;
mod redlock;
mod replicas;
mod replies;
mod sentinel;
mod side_key;
mod subscription;
mod topology;
mod url;
mod warnings;

use std::sync::Arc;

use self::backend::RedisBackend;
use self::redlock::RedLock;
use self::topology::Topology;
use super::quorum::QuorumBackend;
use super::{Backend, Declaration, Feature, Location};
use crate::net::url::{Parsed, split_lists};

pub const REDIS: Declaration = Declaration {
    code: 3,
    name: "redis",
    class: "RedisLock",
    title: "RedisLock",
    schemes: url::SCHEMES,
    location: Location::Server,
    has_table: false,
    default_prefix: "lock:",
    features: &[Feature::Leases, Feature::Fence, Feature::Readers, Feature::Permits, Feature::Records],
};

pub const REDLOCK: Declaration = Declaration {
    code: 4,
    name: "redlock",
    class: "RedLock",
    title: "RedLock",
    location: Location::Servers,
    features: &[Feature::Leases, Feature::Fence, Feature::Readers, Feature::Records],
    ..REDIS
};

pub(super) fn open(server: &[&[u8]]) -> Parsed<Arc<dyn Backend>> {
    match split_lists(server)?[..] {
        [only] => Ok(Arc::new(RedisBackend { kind: &REDIS, node: Arc::new(url::parse(only)?) })),
        _ => Err("must name one server; use RedLock for a quorum, or redis+cluster:// for a cluster".into()),
    }
}

pub(super) fn open_redlock(servers: &[&[u8]]) -> Parsed<Arc<dyn Backend>> {
    let mut nodes: Vec<_> = split_lists(servers)?.into_iter().map(url::parse).collect::<Parsed<_>>()?;
    if nodes.iter().any(|node| !matches!(node.topology, Topology::Single(_))) {
        return Err("must be independent servers, not a Sentinel group or a Cluster".into());
    }
    Ok(match nodes.len() {
        1 => Arc::new(RedisBackend { kind: &REDLOCK, node: Arc::new(nodes.remove(0)) }),
        _ => Arc::new(RedLock(QuorumBackend::new(&REDLOCK, nodes)?)),
    })
}
