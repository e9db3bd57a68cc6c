//! What PHP does for the engine: signals, suspension, the listener and warnings.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use distlock_core::engine::{Event, EventKind, Host, Interrupt};
use distlock_core::runtime::Wakeup;
use distlock_core::sys::simulated::Polled;
use distlock_core::{Error, Result};

use super::Client;
use crate::checks;
use crate::os::{Sleep, poll, running};
use crate::report::Count;
use crate::world::{count, one_in, within};

pub(super) const MAX_WAIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Signals {
    /// The key of the running wait, and after how many more chances the program throws into it.
    cancellation: Cell<Option<(usize, u64)>>,
    pub warnings: Cell<u32>,
    pub loss_events: Cell<u32>,
    pub interrupt: Arc<Flag>,
}

#[derive(Default)]
pub(super) struct Flag(pub AtomicBool);

impl Interrupt for Flag {
    fn raise(&self) {
        self.0.store(true, Relaxed);
    }
}

impl Client {
    /// Now and then a signal handler, the event loop or the listener throws into `wait`.
    pub(super) fn perhaps_cancelled<T>(&self, key: usize, wait: impl FnOnce() -> T) -> T {
        self.signals.cancellation.set(one_in(12).then(|| (key, within(0..=7))));
        let outcome = wait();
        self.signals.cancellation.take();
        outcome
    }

    pub(super) fn stop_cancelling(&self) {
        self.signals.cancellation.take();
    }

    fn throw_if_due(&self) -> Result<()> {
        match self.signals.cancellation.take() {
            Some((key, 0)) => {
                count(Count::Cancelled);
                checks::Waiter::leave(running());
                if checks::has_unclaimed_grant(key, running().thread.process) {
                    count(Count::CancelledAsGranted);
                }
                Err(Error::Interrupted)
            }
            later => {
                self.signals.cancellation.set(later.map(|(key, chances)| (key, chances - 1)));
                Ok(())
            }
        }
    }
}

impl Host for Client {
    fn fiber(&self) -> u64 {
        self.fiber
    }

    fn max_wait(&self) -> Option<Duration> {
        Some(MAX_WAIT)
    }

    fn run_signal_handlers(&self) -> Result<()> {
        self.throw_if_due()
    }

    fn can_suspend(&self) -> bool {
        self.has_fibers()
    }

    fn suspend(&self, wakeup: &Arc<Wakeup>, longest: Duration) -> Result<()> {
        let handle = wakeup.notifier().expect("descriptors never run out").handle();
        poll(&mut [Polled { handle, write: false, is_ready: false }], longest, Sleep::Suspended);
        self.throw_if_due()
    }

    fn interrupt(&self) -> Option<Arc<dyn Interrupt>> {
        Some(self.signals.interrupt.clone())
    }

    fn notify(&self, event: &Event) -> Result<()> {
        self.signals.loss_events.update(|heard| heard + u32::from(event.kind == EventKind::Lost));
        if event.kind == EventKind::Acquired { self.throw_if_due() } else { Ok(()) }
    }

    fn timed_out(&self, _lock: usize) -> Result<()> {
        count(Count::TimedOut);
        Ok(())
    }

    fn warn(&self, message: &str) {
        trace!("{} is warned: {message}", running());
        self.signals.warnings.update(|warnings| warnings + 1);
    }
}
