//! etcd's leases, which are whole seconds and cannot be resized.
//!
//! - A lease carries one entry at a time. Revoking it removes that entry, and makes a late write fail.
//! - A hold never rests on a keep-alive. A deposed leader may confirm one, and one that was paused may
//!   revoke leases whose keep-alives it missed. A renewal moves the entry to a new lease instead.
//! - Only the process that granted a lease uses it again, and only if it took the entry off it itself.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::json;
use uuid::Uuid;

use super::client::Client;
use super::entry::Entry;
use super::http::Gateway;
use super::messages::{Call, NO_LEASE, number};
use super::place::WaitingLease;
use crate::clock::{Deadline, Instant, Lease};
use crate::failure::{Cause, Failure, Outcome};
use crate::net::release_in_doubt;
use crate::runtime::spawn_clean_up;
use crate::sys::PerProcess;

/// A century.
const ENDLESS_SECONDS: u64 = 100 * 365 * 86_400;
/// A first lease is longer than asked by a tenth, within these bounds. For that long it serves later holds too.
const SLACK: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(5));
const MAX_SPARES: usize = 16;
/// A process leaves its spares behind when it exits, so a longer lease is never kept.
const LONGEST_SPARE_SECONDS: u64 = 305;
/// A lease this short is left to expire.
const NEGLIGIBLE_SECONDS: u64 = 3;

#[derive(Debug, Clone, Copy)]
pub(super) struct OwnLease {
    pub id: i64,
    seconds: u64,
    pub certain_until: Instant,
    /// Until when it covers a new hold like its first.
    reusable_until: Instant,
    is_granted: bool,
}

impl OwnLease {
    /// The client picks the ID, so that the grant and its use can travel together.
    pub fn new(wanted: Lease) -> Self {
        let (seconds, now) = (whole_seconds(wanted), Instant::now());
        let (high, low) = Uuid::new_v4().as_u64_pair();
        let id = ((high ^ low) >> 1).max(1) as i64;
        let certain_until = from_seconds(seconds).certain_until(now);
        Self { id, seconds, certain_until, reusable_until: now, is_granted: false }
    }

    pub fn granted(self) -> Self {
        Self { is_granted: true, ..self }
    }

    /// To be sent before its first use.
    pub fn grant(&self) -> Option<Call> {
        let body = || json!({"ID": self.id.to_string(), "TTL": self.seconds.to_string()});
        (!self.is_granted).then(|| Call::new("lease/grant", body()))
    }
}

fn whole_seconds(lease: Lease) -> u64 {
    lease.millis().map_or(ENDLESS_SECONDS, |millis| millis.div_ceil(1000))
}

fn from_seconds(seconds: u64) -> Lease {
    if seconds > ENDLESS_SECONDS / 2 { Lease::Endless } else { Lease::Finite(Duration::from_secs(seconds)) }
}

/// The most that a lease can have left when etcd says `left`.
pub(super) fn rounded_up(left: Lease) -> Lease {
    left.length().map_or(left, |length| Lease::Finite(length + Duration::from_secs(1)))
}

#[derive(Default)]
pub(super) struct Spares(PerProcess<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    leases: Vec<OwnLease>,
    waiting_leases: Vec<WaitingLease>,
    /// The ends of removed entries' names. Until a compaction, etcd's ranges walk every name ever used.
    ids: Vec<Vec<u8>>,
    /// A script that locks once leaves nothing behind.
    has_locked_before: bool,
}

fn slack(length: Duration) -> Duration {
    (length / 10).clamp(SLACK.0, SLACK.1)
}

fn with_slack(wanted: Lease) -> Lease {
    wanted.length().map_or(wanted, |length| Lease::Finite(length + slack(length)))
}

impl Client {
    /// A granted lease that lasts for `wanted` from now, and carries no entry.
    fn spare_lease(self: &Arc<Self>, wanted: Lease) -> Option<OwnLease> {
        let (seconds, needed) = (whole_seconds(with_slack(wanted)), wanted.certain_until(Instant::now()));
        let mut kept = self.spares.0.get().lock();
        let stale: Vec<_> = kept.leases.extract_if(.., |lease| lease.reusable_until.has_passed()).collect();
        let found = kept.leases.iter().position(|one| one.seconds == seconds && one.certain_until >= needed);
        let spare = found.map(|index| kept.leases.remove(index));
        drop(kept);
        stale.into_iter().for_each(|lease| self.discard(lease, None));
        spare
    }

    pub fn first_lease(self: &Arc<Self>, wanted: Lease) -> OwnLease {
        self.spare_lease(wanted).unwrap_or_else(|| {
            let (lease, now) = (OwnLease::new(with_slack(wanted)), Instant::now());
            OwnLease { reusable_until: now + lease.certain_until.since(wanted.certain_until(now)), ..lease }
        })
    }

    /// For a lease that is granted, carries no entry, and is named by no write that may yet run.
    pub fn give_back(self: &Arc<Self>, lease: OwnLease) {
        let mut kept = self.spares.0.get().lock();
        let is_short = lease.seconds <= NEGLIGIBLE_SECONDS;
        let is_warm = is_short || std::mem::replace(&mut kept.has_locked_before, true);
        if is_warm && lease.seconds <= LONGEST_SPARE_SECONDS && kept.leases.len() < MAX_SPARES {
            kept.leases.push(lease.granted());
        } else {
            drop(kept);
            self.discard(lease, None);
        }
    }

    pub fn spare_waiting_lease(&self) -> Option<WaitingLease> {
        let spares = &mut self.spares.0.get().lock().waiting_leases;
        spares.retain(WaitingLease::is_reusable);
        spares.pop()
    }

    /// On the same terms as `give_back`.
    pub fn give_back_waiting(&self, lease: WaitingLease) {
        let spares = &mut self.spares.0.get().lock().waiting_leases;
        if spares.len() < MAX_SPARES {
            spares.push(lease.granted());
        }
    }

    pub fn spare_id(&self) -> Option<Vec<u8>> {
        self.spares.0.get().lock().ids.pop()
    }

    /// For an entry that this process has removed, or knows that it never wrote.
    pub fn give_back_id(&self, entry: &Entry) {
        let ids = &mut self.spares.0.get().lock().ids;
        if ids.len() < MAX_SPARES {
            ids.push(entry.name[entry.prefix().len()..].to_vec());
        }
    }

    /// For when etcd has lost one, as after a restore.
    pub fn forget_spares(&self) {
        let mut kept = self.spares.0.get().lock();
        kept.leases.clear();
        kept.waiting_leases.clear();
    }

    /// For a lease that carries no entry.
    pub fn discard(self: &Arc<Self>, lease: OwnLease, sent_on: Option<Gateway>) {
        if lease.seconds > NEGLIGIBLE_SECONDS {
            self.revoke_in_background(lease.id, sent_on);
        }
    }

    /// `sent_on` is the connection of an unanswered request that may yet grant it.
    pub fn revoke_in_background(self: &Arc<Self>, id: i64, sent_on: Option<Gateway>) {
        let client = self.clone();
        spawn_clean_up(async move {
            release_in_doubt(sent_on, |gateway, deadline| client.revoke(id, gateway, deadline)).await;
        });
    }

    pub async fn revoke(&self, id: i64, gateway: Option<Gateway>, deadline: Deadline) -> Outcome<()> {
        let gateway = match gateway {
            Some(gateway) => gateway,
            None => self.gateway(deadline).await?,
        };
        match self.ask_on(&gateway, vec![Call::of_lease("kv/lease/revoke", id)], deadline).await {
            Err(failure) if !failure.has_code(NO_LEASE) => Err(failure),
            _ => Ok(()),
        }
    }

    /// At least this much is left. etcd rounds it down to seconds.
    pub async fn lease_left(&self, id: i64, deadline: Deadline) -> Outcome<Lease> {
        Ok(from_seconds(self.seconds_left_and_granted(id, deadline).await?.0))
    }

    /// Whether the process that granted it will put no further entry on it. An election only makes it look younger.
    pub async fn is_past_reuse(&self, id: i64, deadline: Deadline) -> Outcome<bool> {
        let (left, granted) = self.seconds_left_and_granted(id, deadline).await?;
        // Its length was rounded up, and `left` down.
        let reusable_for = slack(Duration::from_secs(granted)) + Duration::from_secs(2);
        Ok(granted > LONGEST_SPARE_SECONDS || Duration::from_secs(granted - left) >= reusable_for)
    }

    async fn seconds_left_and_granted(&self, id: i64, deadline: Deadline) -> Outcome<(u64, u64)> {
        let reply = self.ask(Call::of_lease("kv/lease/timetolive", id), deadline).await?;
        let (left, granted) = (number(&reply["TTL"]), number(&reply["grantedTTL"]));
        // A member that has just won or lost the lead says "for ever".
        if left > granted.saturating_add(ENDLESS_SECONDS as i64) {
            return Err(Failure::new(Cause::RefusedForNow, "the leader has changed"));
        }
        Ok((left.min(granted).max(0) as u64, granted.max(0) as u64))
    }
}
