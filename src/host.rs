//! PHP, as the engine sees it.

use std::sync::Arc;
use std::time::Duration;

use distlock_core::Result;
use distlock_core::activity::Origin;
use distlock_core::engine::{self, Event, Interrupt};
use distlock_core::runtime::Wakeup;
use ext_php_rs::types::Zval;

use crate::lock::LockObject;
use crate::zend::{self, Instance, fiber, flow, interrupt, origin, warning};
use crate::{command, listener, settings, suspend};

pub struct Host<'a> {
    /// The lock objects that the call may wait for, to find an `onTimeout` among.
    waiters: &'a [Zval],
    may_run_php: bool,
}

impl<'a> Host<'a> {
    /// For a call that does not wait.
    pub const PLAIN: Self = Self::waiting_for(&[]);
    /// For where PHP code must not run: no listener, no error handler.
    pub const SILENT: Self = Self { waiters: &[], may_run_php: false };

    pub const fn waiting_for(waiters: &'a [Zval]) -> Self {
        Self { waiters, may_run_php: true }
    }
}

impl engine::Host for Host<'_> {
    fn fiber(&self) -> u64 {
        fiber::current()
    }

    fn has_ended(&self, fiber: u64) -> bool {
        fiber::has_ended(fiber)
    }

    fn discards_result(&self) -> bool {
        zend::is_result_discarded()
    }

    fn max_wait(&self) -> Option<Duration> {
        settings::max_wait()
    }

    /// PHP's own limit would not end a wait, as that counts only processor time.
    fn time_limit(&self) -> Option<Duration> {
        crate::zend::ini::time_limit()
    }

    fn run_signal_handlers(&self) -> Result<()> {
        if self.may_run_php { flow::handle_interrupts() } else { Ok(()) }
    }

    fn can_suspend(&self) -> bool {
        self.may_run_php && suspend::is_possible()
    }

    fn suspend(&self, wakeup: &Arc<Wakeup>, longest: Duration) -> Result<()> {
        suspend::until_woken(wakeup, longest)
    }

    fn interrupt(&self) -> Option<Arc<dyn Interrupt>> {
        Some(interrupt::of_this_request())
    }

    fn notify(&self, event: &Event) -> Result<()> {
        if self.may_run_php { listener::notify(event) } else { Ok(()) }
    }

    fn timed_out(&self, lock: usize) -> Result<()> {
        let on_timeout = self.waiters.iter().find_map(|waiter| {
            let object = Instance::<LockObject>::of(waiter)?.peek()?;
            Some((object.on_timeout().filter(|_| object.lock.identity() == lock)?, waiter))
        });
        on_timeout.map_or(Ok(()), |(on_timeout, waiter)| on_timeout.call([waiter.shallow_clone()]).map(drop))
    }

    fn warn(&self, message: &str) {
        if self.may_run_php { warning::raise_harmless(message) } else { warning::raise_unhandled(message) }
    }

    fn origin(&self) -> Option<Origin<'_>> {
        let origin = origin::current(self);
        Some(match command::name() {
            Some(file) => Origin { file, line: 0, ..origin },
            None => origin,
        })
    }
}
