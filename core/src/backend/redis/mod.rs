//! Redis and Valkey: one server, Sentinel, Cluster, or the nodes of a RedLock.

mod commands;
mod errors;
mod listener;
#[cfg(test)]
mod model;
mod protocol;
mod side_key;
mod topology;
mod url;

use std::sync::Arc;

use self::topology::Topology;
use super::quorum::Quorum;
use super::{Backend, Kind};
use crate::error::{Error, Result};
use crate::net::url::{Parsed, split_lists};
use crate::net::{Password, Transport};

struct RedisNode {
    name: String,
    topology: Topology,
    transport: Transport,
    user: Option<Vec<u8>>,
    password: Option<Password>,
    database: u32,
    /// How many replicas must have a write before it counts.
    replicas: u32,
}

pub fn open(server: &[u8]) -> Result<Arc<dyn Backend>> {
    let open = || match split_lists(&[server])?[..] {
        [only] => Quorum::open(Kind::Redis, vec![url::parse(only)?]),
        _ => Err("must name one server; use RedLock for a quorum, or redis+cluster:// for a cluster".into()),
    };
    open().map_err(|reason| Error::invalid("server", reason))
}

pub fn open_quorum(servers: &[&[u8]]) -> Result<Arc<dyn Backend>> {
    let open = || {
        let nodes: Vec<_> = split_lists(servers)?.into_iter().map(url::parse).collect::<Parsed<_>>()?;
        if nodes.iter().any(|node| !matches!(node.topology, Topology::Single(_))) {
            return Err("must be independent servers, not a Sentinel group or a Cluster".into());
        }
        Quorum::open(Kind::RedLock, nodes)
    };
    open().map_err(|reason| Error::invalid("servers", reason))
}
