//! Finding the server that has a key.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use redis::{Value, cmd, from_redis_value};

use super::discovery::Discovered;
use super::errors::unexpected;
use super::login::{Connections, Login, Purpose};
use super::side_key::slot;
use crate::clock::Deadline;
use crate::error::quoted;
use crate::failure::{Cause, Failure, Outcome};
use crate::key::Key;
use crate::net::Address;

pub(super) enum Topology {
    Single(Address),
    Sentinel(Arc<Sentinel>),
    Cluster(Arc<Cluster>),
}

pub(super) struct Sentinel {
    pub sentinels: Vec<Address>,
    pub service: String,
    login: Login,
    /// What to try if a sentinel wants a password, and `login` has none.
    second_login: Option<Login>,
    master: Discovered<Address>,
}

pub(super) struct Cluster {
    pub seeds: Vec<Address>,
    slots: Discovered<Arc<Slots>>,
}

type Slots = Vec<(RangeInclusive<u16>, Address)>;

impl Topology {
    pub fn sentinel(
        sentinels: Vec<Address>,
        service: String,
        login: Login,
        second_login: Option<Login>,
    ) -> Self {
        Self::Sentinel(Arc::new(Sentinel {
            sentinels,
            service,
            login,
            second_login,
            master: Discovered::new(),
        }))
    }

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
                let owner = slots.iter().find(|(range, _)| range.contains(&slot)).map(|(_, owner)| owner);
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
            Self::Sentinel(group) => group.master.forget(),
            Self::Cluster(cluster) => cluster.slots.forget(),
        }
        true
    }
}

impl Sentinel {
    async fn master(self: &Arc<Self>, deadline: Deadline) -> Outcome<Address> {
        self.master.get(deadline, || self.clone().find_master()).await
    }

    async fn find_master(self: Arc<Self>) -> Outcome<Address> {
        let ask = |sentinel| self.ask_for_master(sentinel);
        let master = self.master.learn(self.sentinels.clone(), self.login.transport.timeout, ask).await;
        master.map_err(|failure| failure.within("no sentinel named the master"))
    }

    async fn ask_for_master(&self, sentinel: Address) -> Outcome<Address> {
        match (self.ask_as(&self.login, &sentinel).await, &self.second_login) {
            (Err(failure), Some(login)) if failure.cause == Cause::Denied => {
                self.ask_as(login, &sentinel).await
            }
            (answer, _) => answer,
        }
    }

    async fn ask_as(&self, login: &Login, sentinel: &Address) -> Outcome<Address> {
        let connection = login.connect(sentinel, Purpose::Other).await?;
        let question = cmd("SENTINEL").arg("get-master-addr-by-name").arg(&self.service).clone();
        let master: Option<_> =
            from_redis_value(connection.query(&question, Deadline::NONE).await?).map_err(|_| unexpected())?;
        let unknown = || format!("it knows no master named {}", quoted(self.service.as_bytes()));
        master
            .map(|(host, port)| Address::Tcp { host, port })
            .ok_or_else(|| Failure::new(Cause::Other, unknown()))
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
        members.extend(
            self.slots.latest().iter().flat_map(|(slots, _)| slots.iter().map(|(_, owner)| owner.clone())),
        );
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
    slots.map(Arc::new).ok_or_else(unexpected)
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
