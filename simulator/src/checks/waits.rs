//! Waiters keep their order and their deadlines, and a call fails only for a reason.

use std::cell::RefCell;
use std::ptr;

use distlock_core::Error;
use distlock_core::backend::Mode;
use distlock_core::failure::Cause;

use super::{excuses, ledger};
use crate::os::{Task, running};
use crate::plan::{KEYS, Protocol, Weather};
use crate::report::Count;
use crate::time::{MILLISECOND, Time, as_seconds};
use crate::world::{count, now, violate, world};

/// A server gets a quarter of a second for each last answer, and a retry may follow a pause.
const LONGEST_OVERRUN: Time = 750 * MILLISECOND;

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

    /// `is_granted` is `None` after an error.
    pub fn end(self, is_granted: Option<bool>) {
        ledger().waiters.0.borrow_mut().retain(|other| !ptr::eq(other.task, self.task));
        let (waited, disturbance) = (now() - self.since, world().faults.disturbance_since(self.since));
        let is_late = waited > self.limit / 100 * 101 + disturbance + LONGEST_OVERRUN + longest_graces();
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

/// A caller waits out the grace of each new epoch, past its own deadline if need be.
fn longest_graces() -> Time {
    let report = world().report.borrow();
    let epochs: u64 =
        [Count::Restart, Count::Flush, Count::Eviction].map(|kind| report.get(kind)).iter().sum();
    if world().plan.has_grace { epochs * 2500 * MILLISECOND } else { 0 }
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
