//! Processes, their threads, and the stacks that run on those.

use std::cell::{Cell, RefCell};
use std::fmt;

use distlock_core::sys::simulated::{self, Coroutine};

use super::descriptors;
use super::scheduler::Sleeper;
use super::system::SimulatedSystem;
use crate::report::Count;
use crate::time::{Clock, Time};
use crate::world::{count, draw, now, within, world};

pub struct Process {
    pub id: u32,
    pub machine: u64,
    pub clock: Clock,
    pub is_dead: Cell<bool>,
    pub(super) paused_until: Cell<Time>,
    /// It was paused in the middle of a step, perhaps with a mutex held, so this task must go on first.
    pub(super) paused_task: Cell<Option<&'static Task>>,
}

pub struct Thread {
    pub process: &'static Process,
    pub is_background: bool,
    pub(super) of_core: &'static simulated::Thread,
    /// The Fiber that is in a blocking call, and those that wait for it to return.
    pub(super) blocked_by: Cell<Option<&'static Task>>,
    pub(super) held_up: RefCell<Vec<Sleeper>>,
}

/// A Fiber, or the only stack of its thread.
pub struct Task {
    pub thread: &'static Thread,
    pub fiber: u64,
    /// The key that it is calling `forceUnlock()` on. What it sends meanwhile may end any hold of that key.
    pub breaks: Cell<Option<usize>>,
    pub(super) stack: Cell<Option<Coroutine>>,
    /// Tells a wake-up for the present sleep from one for an earlier sleep.
    pub(super) sleeps: Cell<u64>,
}

impl Process {
    /// Returns its first thread.
    pub fn start(id: u32) -> &'static Thread {
        let clock = draw(|random| world().plan.draw_clock(random));
        if clock.rate != Clock::TRUE.rate {
            count(Count::Drift);
        }
        let process = Box::leak(Box::new(Self {
            id,
            machine: within(0..=1),
            clock,
            is_dead: Cell::default(),
            paused_until: Cell::default(),
            paused_task: Cell::default(),
        }));
        Thread::new(process, simulated::Thread::of_new_process(&SimulatedSystem, id), false)
    }

    pub fn pause(&self, length: Time) {
        self.paused_until.set(self.paused_until.get().max(now() + length));
    }

    /// If its machine `vanishes`, no server learns of it.
    pub fn kill(&self, vanishes: bool) {
        self.is_dead.set(true);
        descriptors::close_all_of(self, vanishes);
    }
}

impl Thread {
    fn new(
        process: &'static Process,
        of_core: &'static simulated::Thread,
        is_background: bool,
    ) -> &'static Self {
        Box::leak(Box::new(Self {
            process,
            is_background,
            of_core,
            blocked_by: Cell::default(),
            held_up: RefCell::default(),
        }))
    }

    pub(super) fn sibling(&self) -> &'static Self {
        Self::new(self.process, self.of_core.sibling(), true)
    }

    pub fn spawn(&'static self, fiber: u64, work: impl FnOnce() + 'static) {
        let stack = Cell::new(Some(Coroutine::new(work)));
        let task = Task { thread: self, fiber, breaks: Cell::default(), stack, sleeps: Cell::default() };
        world().scheduler.add(Box::leak(Box::new(task)));
    }

    /// Runs `look` with this thread's clock and state. It must not sleep.
    pub fn visit<T>(&'static self, look: impl FnOnce() -> T) -> T {
        let scheduler = &world().scheduler;
        let own = scheduler.enter(self);
        let seen = look();
        own.map(|own| scheduler.enter(own));
        seen
    }
}

impl fmt::Display for Task {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "p{}", self.thread.process.id)?;
        if self.fiber > 0 { write!(out, ".{}", self.fiber) } else { Ok(()) }
    }
}
