//! No two callers believe in holds that conflict, and the servers have every hold that a caller believes in.

use std::ptr;
use std::rc::Rc;

use distlock_core::backend::Mode;

use super::hold::Belief;
use super::{Hold, excuses, holds_of, observe};
use crate::report::Count;
use crate::servers::Node;
use crate::time::as_seconds;
use crate::world::{count, now, violate, world};

/// The other holds that their callers believe in, if they leave no room for this one.
fn rivals(hold: &Hold, mode: Mode, counts: impl Fn(&Hold, Belief) -> bool) -> Vec<Rc<Hold>> {
    let mut rivals = holds_of(hold.key());
    rivals.retain(|other| {
        let conflicts =
            |belief: Belief| (mode, belief.mode) != (Mode::Shared, Mode::Shared) && counts(other, belief);
        !ptr::eq(&**other, hold) && other.belief().is_some_and(conflicts)
    });
    if rivals.len() < world().plan.permits_of(hold.key()) as usize { Vec::new() } else { rivals }
}

fn unexcused_rivals(hold: &Hold, mode: Mode) -> Vec<Rc<Hold>> {
    rivals(hold, mode, |other, belief| !excuses::may_be_overlapped(other, belief))
}

pub(super) fn check_is_alone(hold: &Hold, belief: Belief) {
    if rivals(hold, belief.mode, |_, _| true).is_empty() {
        return;
    }
    if excuses::may_be_overlapped(hold, belief) {
        if !hold.was_overlapped.replace(true) {
            count(Count::ExcusedOverlap);
        }
    } else if let Some(rival) = unexcused_rivals(hold, belief.mode).first() {
        violate(format!("two holders: {hold} and {rival}"));
    }
}

/// This fails long before a second holder happens to come at the wrong moment.
pub(super) fn check_is_stored(hold: &Hold, belief: Belief) {
    let stored = hold.stored_on(belief);
    if stored.count_ones() as usize >= world().plan.majority() {
        return;
    }
    if world().nodes.iter().all(Node::is_settled) && hold.stored_on(Belief { left: 0, ..belief }) == 0 {
        hold.missed_at.set(Some(now()));
    }
    let nodes = (stored | excuses::excused_on(hold) | excuses::awaited_on(hold)).count_ones() as usize;
    if nodes < world().plan.majority() {
        let left = as_seconds(belief.left);
        violate(format!(
            "certain but not stored: {hold} is certain for {left:.6} s, which {nodes} servers cover"
        ));
    }
}

/// A call on a hold, whose success says that the caller still has it.
pub struct Question<'a> {
    hold: &'a Hold,
    mode: Option<Mode>,
    /// Those who had the lock in place of an attached hold when the call began.
    rivals: Vec<Rc<Hold>>,
    was_lost: bool,
}

impl<'a> Question<'a> {
    pub fn begin(hold: &'a Hold) -> Self {
        observe(hold);
        let mode = hold.object.lock.mode().filter(|_| hold.is_attached.get());
        let rivals = mode.map(|mode| unexcused_rivals(hold, mode)).unwrap_or_default();
        Self { hold, mode, rivals, was_lost: hold.is_lost.get() || hold.is_broken_by_own_thread.get() }
    }

    pub fn check_yes(&self, call: &str) {
        let Self { hold, .. } = self;
        if self.was_lost {
            violate(format!("a loss went unreported: {call} succeeded on {hold}, which was lost"));
        }
        // Rivals that lasted through the whole call leave no moment at which the answer was true.
        let mut lasting = self.mode.map(|mode| unexcused_rivals(hold, mode)).unwrap_or_default();
        lasting.retain(|rival| {
            self.rivals.iter().any(|earlier| Rc::ptr_eq(earlier, rival)) && !rival.was_changed.get()
        });
        if lasting.len() >= world().plan.permits_of(hold.key()) as usize {
            violate(format!(
                "two holders: {call} succeeded on {hold}, which is attached, beside {}",
                lasting[0]
            ));
        }
    }
}
