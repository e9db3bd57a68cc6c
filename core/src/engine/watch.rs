//! Telling a busy thread that one of its holds is lost.
//!
//! The background thread raises the thread's [`Interrupt`]. The thread then deals with the `UntoldLoss`
//! at a point where the program's code may run.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;
use std::time::Duration;

use super::Interrupt;
use super::hold::Hold;
use super::roster::Roster;
use crate::clock::Instant;
use crate::error::Result;
use crate::runtime::{Signal, timeout};

/// How soon a loss that another task has found is passed on.
const BETWEEN_ROUNDS: Duration = Duration::from_millis(50);
/// The thread may be unable to act on an interrupt, so it is raised until the thread has. The first come
/// quickly, since a loop may be able to act in only a small part of each round.
const QUICK_PAUSE: Duration = Duration::from_millis(1);
const QUICK_INTERRUPTS: u32 = 1000;
const SLOW_PAUSE: Duration = Duration::from_millis(20);

/// Those of one server.
#[derive(Default)]
pub(super) struct Alarms {
    roster: Roster<Alarm>,
    has_changed: Signal,
}

struct Alarm {
    hold: Arc<Hold>,
    interrupt: Arc<dyn Interrupt>,
    times_raised: u32,
}

impl Alarms {
    async fn run(self: Arc<Self>) {
        let round = |alarms: &mut slab::Slab<Alarm>| {
            alarms
                .iter_mut()
                .map(|(_, alarm)| alarm.check())
                .fold(Instant::after(BETWEEN_ROUNDS), Instant::min)
        };
        while let Some(next) = self.roster.visit(round) {
            timeout(next, self.has_changed.filled()).await;
            self.has_changed.take();
        }
    }
}

impl Alarm {
    /// Returns when to check again.
    fn check(&mut self) -> Instant {
        self.hold.certain_until().unwrap_or_else(|| {
            self.interrupt.raise();
            self.times_raised = self.times_raised.saturating_add(1);
            Instant::after(if self.times_raised < QUICK_INTERRUPTS { QUICK_PAUSE } else { SLOW_PAUSE })
        })
    }
}

/// The owner's side of an alarm. Dropping it ends that.
pub(super) struct Watch {
    alarms: Arc<Alarms>,
    slot: u32,
    interrupt: Arc<dyn Interrupt>,
    /// When the owner's thread first looked at the loss.
    pub first_seen: OnceCell<Instant>,
    pub is_announced: Cell<bool>,
}

impl Watch {
    pub fn start(alarms: &Arc<Alarms>, hold: &Arc<Hold>, interrupt: Arc<dyn Interrupt>) -> Result<Self> {
        let alarm = Alarm { hold: hold.clone(), interrupt: interrupt.clone(), times_raised: 0 };
        let slot = alarms.roster.add(alarm, hold.began, || alarms.clone().run())?;
        let (alarms, first_seen, is_announced) = (alarms.clone(), OnceCell::new(), Cell::new(false));
        let watch = Self { alarms, slot, interrupt, first_seen, is_announced };
        watch.follow_lease(hold);
        Ok(watch)
    }

    /// The hold may end before the next round.
    pub fn follow_lease(&self, hold: &Hold) {
        if hold.certain_until().is_none_or(|until| until.left() < BETWEEN_ROUNDS) {
            self.alarms.has_changed.raise();
        }
    }

    /// For a loss that the owner's thread has found, so that nothing runs on past it.
    pub fn interrupt_now(&self) {
        self.interrupt.raise();
        self.alarms.has_changed.raise();
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.alarms.roster.remove(self.slot);
    }
}
