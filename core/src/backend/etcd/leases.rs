//! etcd's leases, which are whole seconds and cannot be resized.
//!
//! - A lease carries one entry at a time. Revoking it removes that entry, and makes a late write fail.
//! - A renewal moves the entry to a new lease, unless it can trust a [keep-alive](super::keep_alive).
//! - Only the process that granted a lease uses it again, and only if it took the entry off it itself.

use std::time::Duration;

use uuid::Uuid;

use super::messages::{self, Call, Reply};
use crate::clock::{Instant, Lease};

/// A century.
pub(super) const ENDLESS_SECONDS: u64 = 100 * 365 * 86_400;
/// A first lease is longer than asked by a tenth, within these bounds. For that long it serves later holds too.
const SLACK: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(5));
const MAX_SPARES: usize = 16;
/// A process leaves its spares behind when it exits, so a longer lease is never kept.
const LONGEST_SPARE_SECONDS: u64 = 305;
/// A lease this short is left to expire.
const NEGLIGIBLE_SECONDS: u64 = 3;
const WAITING_LENGTH: Duration = Duration::from_secs(3);
/// A process uses a waiting lease for its next wait if that begins this soon after a keep-alive.
const LONGEST_IDLE: Duration = Duration::from_secs(2);
/// Bounds the life of an entry that a stray copy of a request has put on a waiting lease.
const LONGEST_REUSE: Duration = Duration::from_secs(10);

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

    /// A new hold's lease, with the slack that lets later holds use it too.
    pub fn first(wanted: Lease) -> Self {
        let (lease, now) = (Self::new(with_slack(wanted)), Instant::now());
        Self { reusable_until: now + lease.certain_until.since(wanted.certain_until(now)), ..lease }
    }

    pub fn granted(self) -> Self {
        Self { is_granted: true, ..self }
    }

    /// The request that must go before its first use.
    pub fn creation(&self) -> Option<Call<Reply>> {
        (!self.is_granted).then(|| messages::grant_lease(self.id, self.seconds))
    }

    pub fn is_as_long_as(&self, wanted: Lease) -> bool {
        self.seconds == whole_seconds(wanted)
    }

    pub fn is_negligible(&self) -> bool {
        self.seconds <= NEGLIGIBLE_SECONDS
    }
}

/// The short lease under a waiter's entry. It rests on keep-alives that nobody checks, and so never
/// carries a hold.
#[derive(Clone, Copy)]
pub(super) struct WaitingLease {
    pub own: OwnLease,
    began: Instant,
    pub kept_alive: Instant,
}

impl WaitingLease {
    pub fn new() -> Self {
        let now = Instant::now();
        Self { own: OwnLease::new(Lease::Finite(WAITING_LENGTH)), began: now, kept_alive: now }
    }
}

/// What a process keeps for its next locks. A lease that is kept must be granted, carry no entry, and be named
/// by no write that may yet run.
#[derive(Default)]
pub(super) struct Spares {
    leases: Vec<OwnLease>,
    waiting_leases: Vec<WaitingLease>,
    /// The ends of removed entries' names. Until a compaction, etcd's ranges walk every name ever used.
    ids: Vec<Vec<u8>>,
    /// A script that locks once leaves nothing behind.
    has_locked_before: bool,
}

impl Spares {
    pub fn take_stale_leases(&mut self) -> Vec<OwnLease> {
        self.leases.extract_if(.., |lease| lease.reusable_until.has_passed()).collect()
    }

    /// One that lasts for `wanted` from now.
    pub fn take_lease(&mut self, wanted: Lease) -> Option<OwnLease> {
        let (seconds, needed) = (whole_seconds(with_slack(wanted)), wanted.certain_until(Instant::now()));
        let found = self.leases.iter().position(|one| one.seconds == seconds && one.certain_until >= needed);
        found.map(|index| self.leases.remove(index))
    }

    /// False if it is not wanted.
    pub fn keep_lease(&mut self, lease: OwnLease) -> bool {
        let is_warm = lease.is_negligible() || std::mem::replace(&mut self.has_locked_before, true);
        let is_wanted = is_warm && lease.seconds <= LONGEST_SPARE_SECONDS && self.leases.len() < MAX_SPARES;
        self.leases.extend(is_wanted.then(|| lease.granted()));
        is_wanted
    }

    pub fn take_waiting_lease(&mut self) -> Option<WaitingLease> {
        self.waiting_leases
            .retain(|one| !(one.kept_alive + LONGEST_IDLE).min(one.began + LONGEST_REUSE).has_passed());
        self.waiting_leases.pop()
    }

    pub fn keep_waiting_lease(&mut self, lease: WaitingLease) {
        if self.waiting_leases.len() < MAX_SPARES {
            self.waiting_leases.push(WaitingLease { own: lease.own.granted(), ..lease });
        }
    }

    /// For when etcd has lost one, as after a restore.
    pub fn forget_leases(&mut self) {
        self.leases.clear();
        self.waiting_leases.clear();
    }

    pub fn take_id(&mut self) -> Option<Vec<u8>> {
        self.ids.pop()
    }

    /// For an entry that this process has removed, or knows that it never wrote.
    pub fn keep_id(&mut self, id: &[u8]) {
        if self.ids.len() < MAX_SPARES {
            self.ids.push(id.into());
        }
    }
}

/// Whether the process that granted a lease will put no further entry on it. An election only makes a lease
/// look younger.
pub(super) fn is_past_reuse((seconds_left, seconds_granted): (u64, u64)) -> bool {
    // Its length was rounded up, and what is left was rounded down.
    let reusable_for = slack(Duration::from_secs(seconds_granted)) + Duration::from_secs(2);
    seconds_granted > LONGEST_SPARE_SECONDS
        || Duration::from_secs(seconds_granted - seconds_left) >= reusable_for
}

fn whole_seconds(lease: Lease) -> u64 {
    lease.millis().map_or(ENDLESS_SECONDS, |millis| millis.div_ceil(1000))
}

pub(super) fn from_seconds(seconds: u64) -> Lease {
    if seconds > ENDLESS_SECONDS / 2 { Lease::Endless } else { Lease::Finite(Duration::from_secs(seconds)) }
}

/// The most that a lease can have left when etcd says `left`.
pub(super) fn rounded_up(left: Lease) -> Lease {
    left.length().map_or(left, |length| Lease::Finite(length + Duration::from_secs(1)))
}

fn slack(length: Duration) -> Duration {
    (length / 10).clamp(SLACK.0, SLACK.1)
}

fn with_slack(wanted: Lease) -> Lease {
    wanted.length().map_or(wanted, |length| Lease::Finite(length + slack(length)))
}
