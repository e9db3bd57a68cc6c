//! No key sticks.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use super::{holds_of, ledger};
use crate::plan::{KEYS, Weather};
use crate::servers::EPOCH_MARKER;
use crate::time::{SECOND, Time};
use crate::world::{now, violate, world};

/// Longer than a `MultiLock` waits with some of its keys, and than Memcached keeps a key for `minHold`.
pub(super) const LONGEST_UNCLAIMED: Time = 8 * SECOND;

#[derive(Default)]
pub(super) struct Leftovers {
    /// Tokens that may stay until their leases end.
    left: RefCell<BTreeSet<Vec<u8>>>,
    unclaimed_since: RefCell<BTreeMap<(usize, Vec<u8>), Time>>,
}

pub fn note_left(token: &[u8]) {
    ledger().leftovers.left.borrow_mut().insert(token.into());
}

/// The tokens on `key` that no caller holds or has left there.
pub(super) fn unclaimed(key: usize) -> Vec<Vec<u8>> {
    let (holds, left) = (holds_of(key), ledger().leftovers.left.borrow());
    let stored = world().nodes.iter().flat_map(|node| node.records(key)).map(|record| record.token);
    stored.filter(|token| !left.contains(token) && holds.iter().all(|hold| hold.token != *token)).collect()
}

/// Without faults, nothing has to wait for a lease to end.
pub(super) fn check_nothing_leaks() {
    if world().plan.weather != Weather::Calm {
        return;
    }
    let all =
        (0..world().plan.keys).flat_map(|key| unclaimed(key).into_iter().map(move |token| (key, token)));
    let earlier = ledger().leftovers.unclaimed_since.take();
    for (key, token) in all {
        let since = earlier.get(&(key, token.clone())).copied().unwrap_or(now());
        // A chosen token comes back with each hold.
        if now() - since > LONGEST_UNCLAIMED && distlock_core::token::origin(&token).is_some() {
            violate(format!("a key is stuck: nobody holds {} under {}", KEYS[key], token.escape_ascii()));
        }
        ledger().leftovers.unclaimed_since.borrow_mut().insert((key, token), since);
    }
}

/// For when every lease has had the time to end. The processes are alive, and could still be renewing.
pub fn check_nothing_is_left() {
    for (index, node) in world().nodes.iter().enumerate() {
        if let Some(key) = (0..world().plan.keys).find(|key| !node.records(*key).is_empty()) {
            violate(format!("a key is stuck: s{index} still has {}", KEYS[key]));
        }
        if let Some((name, _)) = node.keys().iter().find(|(name, expires)| !expires && name != EPOCH_MARKER) {
            violate(format!("a key is stuck: {} on s{index} has no expiry", name.escape_ascii()));
        }
    }
}
