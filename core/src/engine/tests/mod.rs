//! Exact times and counts of requests, on a fake clock and a server that a test scripts. The simulator has the random runs.

mod leases;
mod ownership;
mod simulated;
mod waits;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use self::simulated::Simulated;
use super::{Event, EventKind, Host, Lock, Options, Server};
use crate::clock::{Instant, fake};
use crate::error::{Error, Result};
use crate::key::Key;
use crate::runtime::block_on;

fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

fn ttl(seconds: f64) -> Options<'static> {
    Options { ttl: Some(seconds), renew: Some(false), ..Options::default() }
}

struct World {
    backend: Arc<Simulated>,
    server: Arc<Server>,
    fiber: Cell<u64>,
    max_wait: Cell<Option<Duration>>,
    /// From then on a signal handler throws.
    signal_at: Cell<Option<Instant>>,
    listener_throws: Cell<bool>,
    events: RefCell<Vec<EventKind>>,
    timeouts: Cell<u32>,
    warnings: RefCell<Vec<String>>,
}

impl World {
    fn new() -> Self {
        fake::start();
        let backend = Arc::new(Simulated::default());
        Self {
            server: Server::new(backend.clone()),
            backend,
            fiber: Cell::default(),
            max_wait: Cell::default(),
            signal_at: Cell::default(),
            listener_throws: Cell::default(),
            events: RefCell::default(),
            timeouts: Cell::default(),
            warnings: RefCell::default(),
        }
    }

    fn lock_on(&self, key: &str, options: &Options) -> Rc<Lock> {
        Lock::new(self.server.clone(), Key::new(b"", key.as_bytes()).unwrap(), options).unwrap()
    }

    fn lock(&self, options: &Options) -> Rc<Lock> {
        self.lock_on("key", options)
    }

    fn held(&self, options: &Options) -> Rc<Lock> {
        let lock = self.lock(options);
        assert_eq!(lock.lock(self, super::Wait::Try), Ok(true));
        lock
    }

    /// Time passes, and the renewal thread runs.
    fn run(&self, time: f64) {
        let end = Instant::after(seconds(time));
        while !end.has_passed() {
            let next = block_on(self.server.renewer.get().renew_due(&*self.backend));
            fake::advance_to(next.unwrap_or(end).min(end));
        }
    }

    /// Time passes with the whole process stopped.
    fn pause(&self, time: f64) {
        fake::advance_to(Instant::after(seconds(time)));
    }
}

impl Host for World {
    fn fiber(&self) -> u64 {
        self.fiber.get()
    }

    fn max_wait(&self) -> Option<Duration> {
        self.max_wait.get()
    }

    fn run_signal_handlers(&self) -> Result<()> {
        if self.signal_at.get().is_some_and(Instant::has_passed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    fn notify(&self, event: &Event) -> Result<()> {
        self.events.borrow_mut().push(event.kind);
        if self.listener_throws.get() { Err(Error::Interrupted) } else { Ok(()) }
    }

    fn timed_out(&self, _lock: usize) -> Result<()> {
        self.timeouts.set(self.timeouts.get() + 1);
        Ok(())
    }

    fn warn(&self, message: &str) {
        self.warnings.borrow_mut().push(message.into());
    }
}
