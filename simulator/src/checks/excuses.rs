//! Every reason for which a promise may be broken. No other file makes an exception for lost data.
//!
//! A holder cannot know at once that `forceUnlock()` has removed its record, or that its server has forgotten
//! it. That excuses this one hold on this one server, and nothing else.

use std::cell::RefCell;

use super::hold::Belief;
use super::{Hold, fences, ledger};
use crate::report::Count;
use crate::time::Time;
use crate::world::{now, world};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Erasure {
    /// By a request of `forceUnlock()`, however late it ran.
    Broken,
    /// By a restart, a flush or an eviction.
    Forgotten,
}

/// More than can be erased during one wait.
const RECENT: usize = 16;

struct Erased {
    time: Time,
    node: usize,
    key: usize,
    token: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Excuses(RefCell<Vec<Erased>>);

pub fn note_erasure(node: usize, key: usize, token: Vec<u8>, how: Erasure) {
    trace!("    s{node}: {} of {} is {how:?}", token.escape_ascii(), crate::plan::KEYS[key]);
    match how {
        Erasure::Broken | Erasure::Forgotten => {
            ledger().excuses.0.borrow_mut().push(Erased { time: now(), node, key, token })
        }
    }
}

/// The server has told these tokens' waiter that the lock is busy, so no earlier hold of theirs excuses anything.
pub(super) fn withdraw(is_told: impl Fn(&[u8]) -> bool) {
    let all = &mut *ledger().excuses.0.borrow_mut();
    all.iter_mut().rev().take(RECENT).filter(|one| is_told(&one.token)).for_each(|one| one.token.clear());
}

/// Without its counters a quorum has only its clocks, which differ. One server's clock keeps the order.
pub fn note_forgetting() {
    if world().plan.nodes > 1 {
        fences::start_afresh();
    }
}

/// The servers, as bits, that erased the hold.
pub(super) fn erased_on(hold: &Hold) -> u32 {
    let all = ledger().excuses.0.borrow();
    let recent = all.iter().rev().take_while(|one| one.time >= hold.asked_at);
    let own = recent.filter(|one| one.key == hold.key() && one.token == hold.token);
    own.fold(0, |nodes, one| nodes | 1 << one.node)
}

/// Whether erasures have left it on too few servers to keep others out.
pub(super) fn may_be_overlapped(hold: &Hold, belief: Belief) -> bool {
    let stored_now = || hold.stored_on(Belief { left: 0, ..belief }).count_ones() as usize;
    erased_on(hold) != 0 && stored_now() < world().plan.majority()
}

/// Whether its release may succeed although it was overlapped: the servers that know may be the silent ones.
/// And a holder cannot tell `forceUnlock()` from forgetting if a new epoch begins before it has looked.
pub(super) fn may_miss_overlap() -> bool {
    let (plan, report) = (&world().plan, world().report.borrow());
    let has_new_epoch =
        [Count::Restart, Count::Flush, Count::Eviction].iter().any(|kind| report.get(*kind) > 0);
    plan.nodes > 1 || (plan.has_force_unlock && plan.has_grace && has_new_epoch)
}

/// For records whose tokens no caller knows: one that keeps a key for `minHold`, and a grant on its way.
pub(super) fn was_any_erased(key: usize, since: Time) -> bool {
    ledger().excuses.0.borrow().iter().any(|one| one.key == key && one.time >= since)
}
