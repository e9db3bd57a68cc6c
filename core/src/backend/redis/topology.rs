//! Finding the server that has a key.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use redis::{Value, cmd, from_redis_value};

use super::discovery::Discovered;
use super::errors::unexpected;
use super::login::Connections;
use super::sentinel::Sentinel;
use super::side_key::slot;
use crate::clock::Deadline;
use crate::failure::{Cause, Failure, Outcome};
use crate::key::Key;
use crate::net::Address;

pub(super) enum Topology {
    Single(Address),
    Sentinel(Arc<Sentinel>),
    Cluster(Arc<Cluster>),
}

pub(super) struct Cluster {
    pub seeds: Vec<Address>,
    slots: Discovered<Arc<Slots>>,
}

/// In the order of the slots.
type Slots = Vec<(RangeInclusive<u16>, Address)>;

impl Topology {
    pub fn cluster(seeds: Vec<Address>) -> Self {
        Self::Cluster(Arc::new(Cluster { seeds, slots: Discovered::new() }))
    }

    pub async fn route(
        &self,
        connections: &Arc<Connections>,
        key: &Key,
        deadline: Deadline,
    ) -> Outcome<Address> {
        match self {
            Self::Single(address) => Ok(address.clone()),
            Self::Sentinel(group) => group.master(deadline).await,
            Self::Cluster(cluster) => {
                let slots = cluster.slots(connections, deadline).await?;
                let slot = slot(key.name());
                // Any member will say what is wrong with a slot that has no owner.
                let next = slots.get(slots.partition_point(|(range, _)| *range.end() < slot));
                let owner = next.filter(|(range, _)| range.contains(&slot)).map(|(_, owner)| owner);
                Ok(owner.unwrap_or(&cluster.seeds[0]).clone())
            }
        }
    }

    /// Each server that has keys, in the order of its first slot.
    pub async fn masters(&self, connections: &Arc<Connections>) -> Outcome<Vec<(u16, Address)>> {
        let mut masters = match self {
            Self::Single(address) => vec![(0, address.clone())],
            Self::Sentinel(group) => vec![(0, group.master(Deadline::NONE).await?)],
            Self::Cluster(cluster) => {
                let slots = cluster.slots(connections, Deadline::NONE).await?;
                slots.iter().map(|(range, owner)| (*range.start(), owner.clone())).collect()
            }
        };
        masters.sort();
        let mut seen = BTreeSet::new();
        masters.retain(|(_, address)| seen.insert(address.clone()));
        Ok(masters)
    }

    pub fn forget(&self) -> bool {
        match self {
            Self::Single(_) => return false,
            Self::Sentinel(group) => group.forget(),
            Self::Cluster(cluster) => cluster.slots.forget(),
        }
        true
    }
}

impl Cluster {
    async fn slots(
        self: &Arc<Self>,
        connections: &Arc<Connections>,
        deadline: Deadline,
    ) -> Outcome<Arc<Slots>> {
        self.slots.get(deadline, || self.clone().find_slots(connections.clone())).await
    }

    async fn find_slots(self: Arc<Self>, connections: Arc<Connections>) -> Outcome<Arc<Slots>> {
        let mut members = self.seeds.clone();
        let known = self.slots.latest().unwrap_or_default();
        members.extend(known.iter().map(|(_, owner)| owner).collect::<BTreeSet<_>>().into_iter().cloned());
        self.slots
            .learn(members, connections.login.transport.timeout, |member| ask_for_slots(&connections, member))
            .await
    }
}

async fn ask_for_slots(connections: &Connections, member: Address) -> Outcome<Arc<Slots>> {
    let connection = connections.get(&member, Deadline::NONE).await?;
    let ranges = connection.query(cmd("CLUSTER").arg("SLOTS"), Deadline::NONE).await?;
    let slots = ranges
        .as_sequence()
        .and_then(|ranges| ranges.iter().map(|range| slot_range(range, &member)).collect());
    let mut slots: Slots = slots.ok_or_else(unexpected)?;
    if slots.is_empty() {
        return Err(Failure::new(Cause::RefusedForNow, "it knows of no slots"));
    }
    slots.sort_unstable_by_key(|(range, _)| *range.start());
    Ok(Arc::new(slots))
}

/// `[first, last, [host, port, ..], replicas..]`
fn slot_range(range: &Value, source: &Address) -> Option<(RangeInclusive<u16>, Address)> {
    let [Value::Int(first), Value::Int(last), Value::Array(master), ..] = range.as_sequence()? else {
        return None;
    };
    let [host, Value::Int(port), ..] = &master[..] else { return None };
    let host: Option<String> = from_redis_value(host.clone()).ok()?;
    let address = member_address(&host.unwrap_or_default(), (*port).try_into().ok()?, source);
    Some(((*first).try_into().ok()?..=(*last).try_into().ok()?, address))
}

/// A member that does not know its own address means the one that it was reached at.
pub(super) fn member_address(host: &str, port: u16, source: &Address) -> Address {
    match source {
        Address::Tcp { host: same, .. } if host.is_empty() || host == "?" => {
            Address::Tcp { host: same.clone(), port }
        }
        _ => Address::Tcp { host: host.into(), port },
    }
}
