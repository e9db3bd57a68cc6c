//! etcd, through its JSON gateway.
//!
//! Each holder and each waiter has an entry under `NAME/`, and entries are served in the order of
//! their creation, as in etcd's own mutex. Every read is linearizable, and every change of an entry
//! is a compare-and-swap on its revision, so a request that runs late changes nothing.

mod backend;
mod client;
mod codec;
mod contender;
mod errors;
mod grant;
mod inspection;
mod keep_alive;
mod leases;
mod login;
mod look;
mod messages;
mod queue;
mod records;
mod seats;
mod url;
mod warnings;
mod watch;

use std::sync::Arc;

use super::{Backend, Declaration, Feature, Location};
use crate::net::url::Parsed;

pub const ETCD: Declaration = Declaration {
    code: 9,
    name: "etcd",
    class: "EtcdLock",
    title: "EtcdLock",
    schemes: &["etcd", "etcds"],
    location: Location::Cluster,
    has_table: false,
    default_prefix: "",
    features: &[Feature::Leases, Feature::Fence, Feature::Readers, Feature::Permits, Feature::Records],
};

pub(super) fn open(servers: &[&[u8]]) -> Parsed<Arc<dyn Backend>> {
    Ok(Arc::new(backend::Etcd { kind: &ETCD, client: Arc::new(url::parse(servers)?) }))
}
