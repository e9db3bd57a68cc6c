//! A loss is final, has a cause, is known within a second, and is reported exactly once.

use distlock_core::{Error, Result};

use super::hold::Belief;
use super::{Hold, Question, excuses, note_left};
use crate::report::Count;
use crate::time::{MILLISECOND, SECOND, Time, as_seconds, from_seconds};
use crate::world::{count, now, violate, world};

/// A request that a fault has met may take this long to time out, and the look after it to end.
const RECOVERY: Time = 1500 * MILLISECOND;

/// A renewal is due after a third of the lease. What is left must cover the fault and the retry after it.
fn longest_harmless_fault(lease: Time) -> Time {
    lease / 2
}

pub(super) fn note_loss(hold: &Hold) {
    if hold.is_lost.replace(true) {
        return;
    }
    trace!("{hold} is lost");
    count(Count::Loss);
    let settings = &hold.object.settings;
    if settings.token.is_some() {
        note_left(&hold.token);
    }
    let has_lasted = |length: Time| now() - hold.asked_at >= length / 100 * 98;
    if settings.max_hold.is_some_and(|seconds| has_lasted(from_seconds(seconds))) {
        return count(Count::MaximumReached);
    }
    let disturbance = world().faults.disturbance_since(hold.asked_at);
    let may_expire = !settings.renew
        || disturbance >= longest_harmless_fault(hold.shortest_lease.get())
        || (disturbance > 0 && hold.was_changed.get());
    let was_ended = hold.is_attached.get()
        || hold.is_broken_by_own_thread.get()
        || excuses::excused_on(hold) != 0
        || excuses::may_be_released_as_lost(hold);
    if !(was_ended || (may_expire && has_lasted(hold.shortest_lease.get()))) {
        let (faults, lease) = (as_seconds(disturbance), as_seconds(hold.shortest_lease.get()));
        violate(format!("a needless loss: {hold} has a lease of {lease} s, and met {faults:.3} s of faults"));
    }
}

/// A call has told the program that the hold is lost.
pub fn note_told(hold: &Hold) {
    hold.is_told.set(true);
    note_loss(hold);
}

pub(super) fn check_is_not_back(hold: &Hold) {
    if hold.is_lost.get() {
        violate(format!("a lost hold came back: {hold}"));
    }
}

/// Within a second, a hold that was erased is reclaimed or known as lost.
pub(super) fn check_is_noticed(hold: &Hold, belief: Belief) {
    let Some(erased) = excuses::last_erased(hold) else { return };
    let since = world().nodes.iter().map(|node| node.epoch_began()).fold(erased, Time::max);
    if now() > since + SECOND
        && (hold.stored_on(Belief { left: 0, ..belief }).count_ones() as usize) < world().plan.majority()
        && world().faults.disturbance_since(now().saturating_sub(RECOVERY)) == 0
    {
        violate(format!("a loss went unnoticed: {hold} was erased {:.3} s ago", as_seconds(now() - erased)));
    }
}

/// For a watched hold: if it is lost, its thread is interrupted while `sleep` runs, unless a fault delays that.
pub fn check_interrupt(hold: &Hold, sleep: impl FnOnce(), is_raised: impl FnOnce() -> bool) {
    let is_untold = || !hold.is_told.get() && !hold.is_attached.get() && !hold.is_broken_by_own_thread.get();
    if is_untold() && hold.belief().is_none() {
        let start = now();
        sleep();
        if !is_raised() && is_untold() && world().faults.disturbance_since(start) == 0 {
            violate(format!("a loss went unreported: onLost was not called for {hold}"));
        }
    }
}

/// A hold just before its release.
pub struct Ending<'a> {
    hold: &'a Hold,
    question: Question<'a>,
    pub was_lost: bool,
}

impl<'a> Ending<'a> {
    pub(super) fn of(hold: &'a Hold) -> Self {
        let disturbance = world().faults.disturbance_since(hold.entered_at);
        if hold.belief().is_some() {
            (disturbance > 0).then(|| count(Count::FaultSurvived));
            excuses::last_erased(hold)
                .filter(|_| excuses::excused_on(hold) == 0)
                .inspect(|_| count(Count::Reclaimed));
            (now() - hold.entered_at > from_seconds(hold.object.settings.ttl)).then(|| count(Count::Renewed));
        }
        Self { hold, question: Question::begin(hold), was_lost: hold.is_lost.get() }
    }

    pub fn check_success(&self, call: &str) {
        self.question.check_yes(call);
        if self.hold.missed_at.get().is_some_and(|time| !excuses::may_miss_loss(time)) {
            violate(format!(
                "a loss went unreported: {call} succeeded on {}, whose key had been free",
                self.hold
            ));
        }
    }

    pub fn check_unlock(&self, outcome: &Result<bool>) {
        let hold = self.hold;
        match (outcome, hold.is_told.get()) {
            (Ok(true), _) => self.check_success("unlock"),
            (Ok(false), true) | (Err(Error::Lost(_)), false) => note_told(hold),
            (Err(Error::Lost(_)), true) => violate(format!("a loss was reported twice: {hold}")),
            (Err(_), is_told) if is_told || !self.was_lost => (),
            // Its own thread has asked for that, or has given the token away.
            (Ok(false), false) if hold.is_broken_by_own_thread.get() || hold.is_attached.get() => (),
            (_, _) => violate(format!("a loss went unreported: unlock gave {outcome:?} for {hold}")),
        }
        let events = hold.loss_events.get();
        if events > 1 || (events == 0 && hold.is_told.get() && !hold.is_broken_by_own_thread.get()) {
            violate(format!("a loss went unreported: the listener heard {events} times of {hold}"));
        }
    }

    pub fn check_automatic_release(&self, has_warned: bool) {
        let hold = self.hold;
        let is_known = hold.is_told.get() || hold.is_attached.get() || hold.is_broken_by_own_thread.get();
        if self.was_lost && !is_known && !has_warned {
            violate(format!("a loss went unreported: {hold} was released with no warning"));
        }
    }
}
