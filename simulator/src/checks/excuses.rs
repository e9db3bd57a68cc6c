//! Every reason for which a promise may be broken: those of "What is not covered" in docs/safety.md. No other file
//! makes an exception for lost data.
//!
//! Each excuses one hold on one server, and nothing else. A restart or a flush alone is no excuse.

use std::cell::RefCell;
use std::collections::BTreeSet;

use distlock_core::token;

use super::hold::Belief;
use super::{Hold, fences, ledger};
use crate::servers::Phase;
use crate::time::{MILLISECOND, SECOND, Time};
use crate::world::{now, world};

const GRACE: Time = 2 * SECOND;
/// A holder that faults keep from its server for less of a grace must reclaim its hold.
const CUT_OFF: Time = 500 * MILLISECOND;
/// A holder whose connection has ended is back within this time.
const RECONNECTION: Time = 1500 * MILLISECOND;
/// As long as its lease allows, a holder waits longer than this for a caller to take back what it wrote before it knew of the grace.
const RIVALRY: Time = 350 * MILLISECOND;
/// With the graces that it may meet.
const LONGEST_WAIT: Time = 10 * SECOND;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Erasure {
    /// By a request of `forceUnlock()`, however late it ran, or by an eviction.
    Deleted,
    /// By a restart or a flush. A record that a snapshot brings back in an earlier state counts too.
    Forgotten,
}

/// Something that happened to a record.
struct Event<T> {
    time: Time,
    node: usize,
    key: usize,
    token: Vec<u8>,
    what: T,
}

/// A record was on a server in its grace, from the time of the event.
struct Stay {
    until: Time,
    phase: Phase,
}

#[derive(Default)]
pub(super) struct Excuses {
    erasures: RefCell<Vec<Event<Erasure>>>,
    stays: RefCell<Vec<Event<Stay>>>,
    /// When and where a caller found no other client, and so began an epoch with no grace.
    skipped_graces: RefCell<Vec<(Time, usize)>>,
    held_tokens: RefCell<BTreeSet<Vec<u8>>>,
}

fn excuses() -> &'static Excuses {
    &ledger().excuses
}

pub(super) fn note_hold(hold: &Hold) {
    excuses().held_tokens.borrow_mut().insert(hold.token.clone());
}

pub fn note_erasure(node: usize, key: usize, token: Vec<u8>, what: Erasure) {
    trace!("    s{node}: {} of {} is {what:?}", token.escape_ascii(), crate::plan::KEYS[key]);
    excuses().erasures.borrow_mut().push(Event { time: now(), node, key, token, what });
}

/// The server has told these tokens' waiter that the lock is busy, so no earlier hold of theirs excuses anything.
pub(super) fn withdraw(is_told: impl Fn(&[u8]) -> bool) {
    let all = &mut *excuses().erasures.borrow_mut();
    let recent = all.iter_mut().rev().take_while(|one| one.time + LONGEST_WAIT > now());
    recent.filter(|one| is_told(&one.token)).for_each(|one| one.token.clear());
}

pub fn note_record_in_grace(node: usize, key: usize, token: Vec<u8>, phase: Phase) {
    let (stays, began) = (&mut *excuses().stays.borrow_mut(), world().nodes[node].epoch_began());
    let mut recent = stays.iter_mut().rev().take_while(|one| one.time >= began);
    match recent.find(|one| (one.node, one.key) == (node, key) && one.token == token) {
        Some(stay) => stay.what.until = now(),
        None => stays.push(Event { time: now(), node, key, token, what: Stay { until: now(), phase } }),
    }
}

pub fn note_skipped_grace(node: usize) {
    excuses().skipped_graces.borrow_mut().push((now(), node));
}

/// Without its counters a quorum has only its clocks to keep the order of fencing tokens.
pub fn note_forgetting() {
    super::results::note_data_loss();
    let clocks = || world().nodes.iter().map(|node| (node.clock.rate, node.clock.since_1970));
    if clocks().min() != clocks().max() {
        fences::start_afresh();
    }
}

/// The servers, as bits, that have had such an event on the hold's key since it was asked for.
fn nodes_with<T>(all: &RefCell<Vec<Event<T>>>, hold: &Hold, counts: impl Fn(&Event<T>) -> bool) -> u32 {
    let all = all.borrow();
    let recent = all.iter().rev().take_while(|one| one.time >= hold.asked_at);
    recent.filter(|one| one.key == hold.key() && counts(one)).fold(0, |nodes, one| nodes | 1 << one.node)
}

/// The servers, as bits, that need not have the hold.
pub(super) fn excused_on(hold: &Hold) -> u32 {
    let is_excused = |one: &Event<Erasure>| {
        one.what == Erasure::Deleted
            || !world().plan.has_grace
            || hold.is_attached.get()
            || was_cut_off(hold, one)
    };
    nodes_with(&excuses().erasures, hold, |one| one.token == hold.token && is_excused(one))
        | nodes_with(&excuses().stays, hold, |one| one.token != hold.token && may_displace(one, hold))
}

/// The servers, as bits, that have forgotten the hold and let nobody in yet.
pub(super) fn awaited_on(hold: &Hold) -> u32 {
    nodes_with(&excuses().erasures, hold, |one| {
        one.token == hold.token && !world().nodes[one.node].is_settled()
    })
}

fn was_cut_off(hold: &Hold, forgotten: &Event<Erasure>) -> bool {
    let (faults, process, node) = (&world().faults, hold.task.thread.process.id, forgotten.node);
    let grace = forgotten.time..world().nodes[node].epoch_began() + GRACE;
    let was_not_counted = |&(time, skipper): &(Time, usize)| {
        (skipper == node && time >= forgotten.time)
            && faults.separation(process, node, time.saturating_sub(RECONNECTION)..time) > 0
    };
    faults.separation(process, node, grace) >= CUT_OFF
        || excuses().skipped_graces.borrow().iter().any(was_not_counted)
}

/// Whether another's record in a grace is one that the hold cannot tell from a rightful holder's.
fn may_displace(other: &Event<Stay>, hold: &Hold) -> bool {
    let is_chosen = token::origin(&other.token).is_none();
    let is_of_stalled_caller = other.what.phase == Phase::Young
        && other.what.until - other.time >= RIVALRY.min(hold.shortest_lease.get() / 3)
        && !excuses().held_tokens.borrow().contains(&other.token);
    let is_earlier = |one: &Event<Erasure>| one.token == other.token && one.time <= hold.entered_at;
    // Its holder has lost it and did not know yet, so it reclaims too.
    let was_lost = || excuses().erasures.borrow().iter().any(is_earlier);
    // Whoever was rightly let in over the hold reclaims as well.
    is_chosen || is_of_stalled_caller || was_lost() || hold.was_overlapped.get()
}

/// When a server last erased the hold.
pub(super) fn last_erased(hold: &Hold) -> Option<Time> {
    let all = excuses().erasures.borrow();
    let mut recent = all.iter().rev().take_while(|one| one.time >= hold.asked_at);
    recent.find(|one| one.key == hold.key() && one.token == hold.token).map(|one| one.time)
}

/// Whether a release that has found the hold gone may have been unable to reclaim it, and so must call it lost.
pub(super) fn may_be_released_as_lost(hold: &Hold) -> bool {
    let is_released = !ledger().holds.borrow().iter().any(|other| std::ptr::eq(&**other, hold));
    is_released && last_erased(hold).is_some_and(|time| world().faults.has_blocked_since(time))
}

/// Whether excuses have left it on too few servers to keep others out.
pub(super) fn may_be_overlapped(hold: &Hold, belief: Belief) -> bool {
    let kept_on = || hold.stored_on(Belief { left: 0, ..belief }) & !revived_on(hold);
    excused_on(hold) != 0 && (kept_on().count_ones() as usize) < world().plan.majority()
}

/// The servers, as bits, on which a snapshot may have undone the hold's deletion. Others may have entered in between.
fn revived_on(hold: &Hold) -> u32 {
    nodes_with(&excuses().erasures, hold, |one| {
        (one.token == hold.token && one.what == Erasure::Deleted)
            && world().nodes[one.node].restored_at.get() >= Some(one.time)
    })
}

/// Whether a release may succeed although the hold was gone at that `time`. The servers that know may be the
/// silent ones, or may have forgotten it.
pub(super) fn may_miss_loss(time: Time) -> bool {
    world().plan.nodes > 1 || world().nodes[0].epoch_began() >= time
}

/// For records that no object has: one that keeps a key for `minHold`, and a grant on its way.
pub(super) fn was_any_erased(key: usize, since: Time) -> bool {
    excuses().erasures.borrow().iter().any(|one| one.key == key && one.time >= since)
        || excuses().stays.borrow().iter().any(|one| one.key == key && one.time >= since)
}
