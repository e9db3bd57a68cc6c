//! A key stays taken for `minHold`, and no hold is certain past `maxHold`.

use std::cell::Cell;

use super::hold::Belief;
use super::{Hold, excuses, ledger};
use crate::os::running;
use crate::plan::KEYS;
use crate::report::Count;
use crate::time::{Time, as_seconds, from_seconds};
use crate::world::{count, now, violate, world};

/// For each key, when its latest minimum began and ends.
#[derive(Default)]
pub(super) struct Minimums([Cell<(Time, Time)>; KEYS.len()]);

pub(super) fn check_minimum(hold: &Hold) {
    let minimum = &ledger().minimums.0[hold.key()];
    let (since, until) = minimum.get();
    // A grant that was slow to arrive may be the earlier of the two.
    if now() < until
        && hold.belief().is_some()
        && !excuses::was_any_erased(hold.key(), since.min(hold.asked_at))
    {
        violate(format!("minHold was cut short: {hold} began {:.6} s early", as_seconds(until - now())));
    }
    if let Some(seconds) = hold.object.settings.min_hold {
        minimum.set((hold.asked_at, hold.asked_at + from_seconds(seconds * 0.98)));
    }
}

/// A token carries the end of its minimum by the wall clock, so a taker whose clock is ahead ends it that much sooner.
pub fn note_taker(key: usize) {
    let clock = running().thread.process.clock;
    let slowest = world().plan.slowest_clock();
    let ahead = clock.wall_time(now()).saturating_sub(slowest.wall_time(now()));
    ledger().minimums.0[key].update(|(since, until)| (since, until.saturating_sub(ahead)));
}

/// The taker of a hold with a minimum has chosen to let readers in.
pub fn note_demotion(key: usize) {
    ledger().minimums.0[key].take();
}

pub(super) fn note_release(hold: &Hold) {
    if hold.object.settings.min_hold.is_some() && now() < ledger().minimums.0[hold.key()].get().1 {
        count(Count::MinimumKept);
    }
}

pub(super) fn check_maximum(hold: &Hold, belief: Belief) {
    let Some(seconds) = hold.object.settings.max_hold else { return };
    if now() + belief.left > hold.entered_at + from_seconds(seconds * 1.01) {
        violate(format!("maxHold was passed: {hold} is certain for {:.6} s more", as_seconds(belief.left)));
    }
}
