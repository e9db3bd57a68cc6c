//! Waiters keep their order and their deadlines, and a call fails only for a reason.

use std::cell::RefCell;
use std::ptr;

use distlock_core::backend::Mode;
use distlock_core::failure::Cause;
use distlock_core::{Error, Result};

use super::{excuses, ledger};
use crate::os::{Task, running};
use crate::plan::{KEYS, Protocol, Weather};
use crate::report::Count;
use crate::servers::Node;
use crate::time::{MILLISECOND, Time, as_seconds};
use crate::world::{count, now, violate, world};

/// A server gets a quarter of a second for each last answer, and a retry may follow a pause.
const LONGEST_OVERRUN: Time = 750 * MILLISECOND;
const LONGEST_GRACE: Time = 2200 * MILLISECOND;

#[derive(Default)]
pub(super) struct Waiters(RefCell<Vec<Waiter>>);

/// A wait that has its thread to itself, so that no other Fiber can hold it up.
#[derive(Clone, Copy)]
pub struct Waiter {
    task: &'static Task,
    key: usize,
    mode: Mode,
    since: Time,
    limit: Time,
}

impl Waiter {
    pub fn begin(key: usize, mode: Mode, limit: Time) -> Self {
        let waiter = Self { task: running(), key, mode, since: now(), limit };
        ledger().waiters.0.borrow_mut().push(waiter);
        waiter
    }

    /// A cancelled wait loses its place at once, although it ends only when its release is answered.
    pub fn leave(task: &Task) {
        ledger().waiters.0.borrow_mut().retain(|other| !ptr::eq(other.task, task));
    }

    pub fn end(self, outcome: &Result<bool>) {
        let is_granted = outcome.as_ref().ok().copied();
        Self::leave(self.task);
        let (waited, disturbance) = (now() - self.since, world().faults.disturbance_since(self.since));
        let is_late = waited > self.limit / 100 * 101 + disturbance + LONGEST_OVERRUN + self.longest_graces();
        if is_late || (is_granted == Some(false) && waited < self.limit / 100 * 99) {
            let (key, waited, limit) = (KEYS[self.key], as_seconds(waited), as_seconds(self.limit));
            violate(format!(
                "a deadline was missed: {} waited {waited:.3} s of {limit:.3} s for {key}",
                self.task
            ));
        }
        if is_granted == Some(true) {
            self.check_order();
        }
        self.check_rides_out(outcome);
    }

    /// A caller waits out a grace past its own deadline if need be. Each fault can make that begin again.
    fn longest_graces(self) -> Time {
        let is_in_grace = |node: &Node| node.was_in_grace_since(self.since);
        let graces = 1 + world().faults.count_since(self.since);
        if world().nodes.iter().any(is_in_grace) { graces * LONGEST_GRACE } else { 0 }
    }

    /// Once a server has answered a wait, restarts do not end that.
    fn check_rides_out(self, outcome: &Result<bool>) {
        let answered = self.since + 60 * world().plan.latency + 5 * MILLISECOND;
        if !world().faults.are_only_restarts(self.since, answered) {
            return;
        }
        match outcome {
            Ok(_) => count(Count::RestartOutwaited),
            Err(error @ Error::Backend(_)) if now() - self.since < self.limit / 100 * 99 => {
                violate(format!("a restart ended a wait: {} for {}: {error}", self.task, KEYS[self.key]))
            }
            Err(_) => (),
        }
    }

    /// Only Redis promises an order, and only among callers that have had the time to join its queue.
    fn check_order(self) {
        let plan = &world().plan;
        let margin = 20 * plan.latency + MILLISECOND;
        if (plan.protocol, plan.weather) != (Protocol::Redis, Weather::Calm) || now() < self.since + margin {
            return;
        }
        let conflicts =
            |other: &&Self| other.key == self.key && [self.mode, other.mode].contains(&Mode::Exclusive);
        for other in ledger().waiters.0.borrow().iter().filter(conflicts) {
            let is_passed = other.since + margin < self.since && now() + margin < other.since + other.limit;
            if other.since > self.since {
                count(Count::WaiterKeptPlace);
            } else if is_passed && !excuses::was_any_erased(self.key, other.since) {
                violate(format!(
                    "the order was broken: {} got {} before {}",
                    self.task, KEYS[self.key], other.task
                ));
            }
        }
    }
}

/// For an error of a call that began at `since`.
pub fn check_error(error: &Error, since: Time) {
    let plan = &world().plan;
    match error {
        Error::Backend(failure) if failure.cause == Cause::Unsupported && plan.has_old_servers => (),
        Error::Backend(_) if plan.weather != Weather::Calm => count(Count::Outage),
        Error::Timeout(_) | Error::Lost(_) | Error::Interrupted => (),
        Error::Deadlock(_) => count(Count::Deadlock),
        _ => violate(format!("a needless error: {}, since {:.6}: {error}", running(), as_seconds(since))),
    }
}
