//! Finding the server that has a key.

use std::io;
use std::ops::RangeInclusive;

use parking_lot::Mutex;
use redis::{Cmd, Value, cmd, from_redis_value};

use super::RedisNode;
use super::errors::described;
use super::protocol::unexpected;
use super::side_key::slot;
use crate::backend::quorum::Connection;
use crate::clock::Instant;
use crate::error::quoted;
use crate::key::Key;
use crate::net::Address;
use crate::sys::PerProcess;

pub(super) enum Topology {
    Single(Address),
    Sentinel(Sentinel),
    Cluster(Cluster),
}

pub(super) struct Sentinel {
    pub sentinels: Vec<Address>,
    pub service: String,
    asker: Box<RedisNode>,
    master: Known<Address>,
}

pub(super) struct Cluster {
    pub seeds: Vec<Address>,
    slots: Known<Vec<(RangeInclusive<u16>, Address)>>,
}

/// What some server last told us. No lock is held while asking.
struct Known<T>(PerProcess<Mutex<Knowledge<T>>>);

struct Knowledge<T> {
    value: Option<T>,
    is_stale: bool,
    /// Asked first next time, so that a silent server costs its timeout once.
    informant: Option<Address>,
}

impl<T> Default for Knowledge<T> {
    fn default() -> Self {
        Self { value: None, is_stale: true, informant: None }
    }
}

impl<T> Known<T> {
    /// If stale, asks the candidates in turn, each for its share of the time.
    fn get<R>(
        &self,
        candidates: impl FnOnce(Option<&T>) -> Vec<Address>,
        cutoff: Instant,
        ask: impl Fn(&Address, Instant) -> io::Result<T>,
        read: impl FnOnce(&T) -> R,
    ) -> Result<R, String> {
        let candidates = {
            let known = self.0.get().lock();
            if let Some(value) = known.value.as_ref().filter(|_| !known.is_stale) {
                return Ok(read(value));
            }
            let mut candidates = candidates(known.value.as_ref());
            candidates.sort_by_key(|address| (Some(address) != known.informant.as_ref(), address.clone()));
            candidates.dedup();
            candidates
        };
        let mut failures = Vec::new();
        for (index, address) in candidates.iter().enumerate() {
            // One share is kept for the request that is waiting to be routed.
            let shares = (candidates.len() - index).min(3) as u32 + 1;
            match ask(address, Instant::after(cutoff.left() / shares)) {
                Ok(value) => {
                    let answer = read(&value);
                    *self.0.get().lock() =
                        Knowledge { value: Some(value), is_stale: false, informant: Some(address.clone()) };
                    return Ok(answer);
                }
                Err(cause) => failures.push(format!("{address}: {cause}")),
            }
        }
        Err(failures.join("; "))
    }

    fn forget(&self) {
        self.0.get().lock().is_stale = true;
    }
}

impl Topology {
    pub fn route(&self, node: &RedisNode, key: &Key, cutoff: Instant) -> Result<Address, String> {
        match self {
            Self::Single(address) => Ok(address.clone()),
            Self::Sentinel(group) => group.master(cutoff),
            Self::Cluster(cluster) => cluster.owner(node, slot(key.name()), cutoff),
        }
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
    pub fn new(sentinels: Vec<Address>, service: String, asker: RedisNode) -> Self {
        Self { sentinels, service, asker: Box::new(asker), master: Known(PerProcess::new()) }
    }

    fn master(&self, cutoff: Instant) -> Result<Address, String> {
        let ask_one = |sentinel: &Address, until| {
            let reply = ask(
                &self.asker,
                sentinel,
                cmd("SENTINEL").arg("get-master-addr-by-name").arg(&self.service),
                until,
            )?;
            match from_redis_value(reply).map_err(|_| unexpected())? {
                Some((host, port)) => Ok(Address::Tcp { host, port }),
                None => Err(io::Error::other(format!(
                    "it knows no master named {}",
                    quoted(self.service.as_bytes())
                ))),
            }
        };
        self.master
            .get(|_| self.sentinels.clone(), cutoff, ask_one, Address::clone)
            .map_err(|causes| format!("no sentinel named the master: {causes}"))
    }
}

impl Cluster {
    pub fn new(seeds: Vec<Address>) -> Self {
        Self { seeds, slots: Known(PerProcess::new()) }
    }

    fn owner(&self, node: &RedisNode, slot: u16, cutoff: Instant) -> Result<Address, String> {
        let candidates = |slots: Option<&Vec<(_, Address)>>| {
            slots.into_iter().flatten().map(|(_, address)| address).chain(&self.seeds).cloned().collect()
        };
        let ask_one = |member: &Address, until| {
            let ranges: Vec<Value> = from_redis_value(ask(node, member, cmd("CLUSTER").arg("SLOTS"), until)?)
                .map_err(|_| unexpected())?;
            ranges.iter().map(|range| slot_range(range, member).ok_or_else(unexpected)).collect()
        };
        // Any member will say what is wrong with a slot that has no owner.
        let find = |slots: &Vec<(RangeInclusive<u16>, Address)>| {
            slots
                .iter()
                .find(|(range, _)| range.contains(&slot))
                .map_or(&self.seeds[0], |(_, address)| address)
                .clone()
        };
        self.slots.get(candidates, cutoff, ask_one, find)
    }
}

/// `[first, last, [host, port, ..], replicas..]`
fn slot_range(range: &Value, informant: &Address) -> Option<(RangeInclusive<u16>, Address)> {
    let [Value::Int(first), Value::Int(last), Value::Array(master), ..] = range.as_sequence()? else {
        return None;
    };
    let [host, Value::Int(port), ..] = &master[..] else { return None };
    let host: Option<String> = from_redis_value(host.clone()).ok()?;
    let address = member_address(&host.unwrap_or_default(), (*port).try_into().ok()?, informant);
    Some(((*first).try_into().ok()?..=(*last).try_into().ok()?, address))
}

/// A member that does not know its own address means the one that it was reached at.
pub(super) fn member_address(host: &str, port: u16, informant: &Address) -> Address {
    match informant {
        Address::Tcp { host: same, .. } if host.is_empty() || host == "?" => {
            Address::Tcp { host: same.clone(), port }
        }
        _ => Address::Tcp { host: host.into(), port },
    }
}

fn ask(node: &RedisNode, address: &Address, command: &Cmd, until: Instant) -> io::Result<Value> {
    match Connection::ask_once(node, address.clone(), &command.get_packed_command(), until)? {
        Value::ServerError(error) => Err(io::Error::other(described(&error))),
        reply => Ok(reply),
    }
}
