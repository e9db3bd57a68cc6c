//! The owner's side of a loss that a [`Watch`] has found.

use std::cell::Ref;
use std::rc::Rc;
use std::time::Duration;

use super::held::{Held, Loss};
use super::watch::Watch;
use super::{Host, Lock};
use crate::clock::Instant;
use crate::error::Result;

/// Added to the time between a watch's checks, it still lets a thread be stopped within a second.
const PATIENCE: Duration = Duration::from_millis(250);

/// A watched hold that is lost, until its owner has been told.
pub struct UntoldLoss<'a> {
    lock: &'a Lock,
    held: Rc<Held>,
}

impl Lock {
    pub fn untold_loss(&self) -> Option<UntoldLoss<'_>> {
        let held = self.holds().find(|held| held.watch.borrow().is_some() && !held.hold.is_certain())?;
        Some(UntoldLoss { lock: self, held })
    }
}

impl UntoldLoss<'_> {
    /// The fiber that took the hold.
    pub fn fiber(&self) -> u64 {
        self.held.fiber
    }

    /// Whether the thread has been putting it off for long, counted from the first time that it asked.
    pub fn is_overdue(&self) -> bool {
        let since = self.watch().map(|watch| *watch.first_seen.get_or_init(Instant::now));
        since.is_some_and(|since| (since + PATIENCE).has_passed())
    }

    pub fn is_announced(&self) -> bool {
        self.watch().is_none_or(|watch| watch.is_announced.get())
    }

    /// Tells the listener, before the program's callback is called. False if that has unlocked the lock.
    pub fn announce(&self, host: &dyn Host) -> Result<bool> {
        self.lock.count_loss(host, &self.held)?;
        let Some(watch) = self.watch() else { return Ok(false) };
        watch.is_announced.set(true);
        self.set_told(true);
        Ok(true)
    }

    /// While the callback's exception has not reached the hold's fiber, `unlock()` must still throw.
    pub fn set_told(&self, is_told: bool) {
        self.held.loss.set(if is_told { Loss::Told } else { Loss::Counted });
    }

    /// Ends the interrupts.
    pub fn finish(&self) {
        self.held.watch.take();
    }

    fn watch(&self) -> Option<Ref<'_, Watch>> {
        Ref::filter_map(self.held.watch.borrow(), Option::as_deref).ok()
    }
}
