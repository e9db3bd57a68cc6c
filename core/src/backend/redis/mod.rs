//! Redis and Valkey: one server, Sentinel, Cluster, or the nodes of a RedLock.

mod codec;
mod commands;
mod discovery;
mod errors;
mod login;
#[cfg(test)]
mod model;
mod node;
mod replicas;
mod scan;
mod settings;
mod side_key;
mod subscription;
mod topology;
mod url;

use std::sync::Arc;

use self::topology::Topology;
use super::{Backend, Declaration, Feature, Location, quorum};
use crate::error::{Error, Result};
use crate::net::url::{Parsed, split_lists};

pub const REDIS: Declaration = Declaration {
    code: 3,
    name: "redis",
    class: "RedisLock",
    title: "RedisLock",
    // Predis and Laravel write `tcp` and `tls`.
    schemes: &["redis", "rediss", "valkey", "valkeys", "tcp", "tls"],
    location: Location::Server,
    has_table: false,
    default_prefix: "lock:",
    features: &[Feature::Leases, Feature::Fence, Feature::Readers, Feature::Permits],
    open: |server, _| open(server[0]),
};

pub const REDLOCK: Declaration = Declaration {
    code: 4,
    name: "redlock",
    class: "RedLock",
    title: "RedLock",
    location: Location::Servers,
    features: &[Feature::Leases, Feature::Fence, Feature::Readers],
    open: |servers, _| open_quorum(servers),
    ..REDIS
};

fn open(server: &[u8]) -> Result<Arc<dyn Backend>> {
    let open = || match split_lists(&[server])?[..] {
        [only] => quorum::open(&REDIS, vec![url::parse(only)?]),
        _ => Err("must name one server; use RedLock for a quorum, or redis+cluster:// for a cluster".into()),
    };
    open().map_err(|reason| Error::invalid("server", reason))
}

fn open_quorum(servers: &[&[u8]]) -> Result<Arc<dyn Backend>> {
    let open = || {
        let nodes: Vec<_> = split_lists(servers)?.into_iter().map(url::parse).collect::<Parsed<_>>()?;
        if nodes.iter().any(|node| !matches!(node.topology, Topology::Single(_))) {
            return Err("must be independent servers, not a Sentinel group or a Cluster".into());
        }
        quorum::open(&REDLOCK, nodes)
    };
    open().map_err(|reason| Error::invalid("servers", reason))
}
