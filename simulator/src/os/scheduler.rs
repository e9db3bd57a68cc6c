//! The one queue of everything that is yet to happen. Time moves only between its entries.

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ptr;

use distlock_core::sys::simulated::Coroutine;

use super::{Task, Thread};
use crate::time::{MICROSECOND, Time};
use crate::world::{now, within, world};

#[derive(Default)]
pub struct Scheduler {
    queue: RefCell<BinaryHeap<Entry>>,
    entries_made: Cell<u64>,
    tasks: RefCell<Vec<&'static Task>>,
    running: Cell<Option<&'static Task>>,
    entered: Cell<Option<&'static Thread>>,
}

struct Entry {
    time: Time,
    /// Entries for the same time run in the order in which they were made.
    number: u64,
    action: Action,
}

enum Action {
    Wake(Sleeper),
    Call(Box<dyn FnOnce()>),
}

/// One sleep of one task.
#[derive(Clone, Copy)]
pub(super) struct Sleeper(&'static Task, u64);

/// Whether the other Fibers of a thread may run during a sleep.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sleep {
    Blocking,
    Suspended,
}

pub fn after(delay: Time, call: impl FnOnce() + 'static) {
    world().scheduler.push(now() + delay, Action::Call(Box::new(call)));
}

pub fn running() -> &'static Task {
    world().scheduler.running.get().expect("a task is running")
}

impl Scheduler {
    fn push(&self, time: Time, action: Action) {
        let number = self.entries_made.replace(self.entries_made.get() + 1);
        self.queue.borrow_mut().push(Entry { time, number, action });
    }

    pub(super) fn add(&self, task: &'static Task) {
        self.tasks.borrow_mut().push(task);
        task.sleeper().wake_at(now());
    }

    /// Returns the thread that was entered before.
    pub(super) fn enter(&self, thread: &'static Thread) -> Option<&'static Thread> {
        thread.of_core.enter();
        self.entered.replace(Some(thread))
    }

    pub(super) fn entered(&self) -> &'static Thread {
        self.entered.get().expect("a thread has been entered")
    }

    /// False if nothing is left to happen.
    pub fn step(&self) -> bool {
        let Some(Entry { time, action, .. }) = self.queue.borrow_mut().pop() else { return false };
        world().now.set(time);
        match action {
            Action::Call(call) => call(),
            Action::Wake(sleeper) if sleeper.is_over() => (),
            Action::Wake(sleeper) => self.run_if_able(sleeper),
        }
        true
    }

    fn run_if_able(&self, sleeper @ Sleeper(task, _): Sleeper) {
        let Thread { process, blocked_by, held_up, .. } = task.thread;
        let is_other = |other: &Task| !ptr::eq(other, task);
        if process.paused_until.get() > now() || process.paused_task.get().is_some_and(is_other) {
            return sleeper.wake_at(process.paused_until.get().max(now()));
        }
        if blocked_by.get().is_some_and(is_other) {
            return held_up.borrow_mut().push(sleeper);
        }
        task.sleeps.set(task.sleeps.get() + 1);
        process.paused_task.take();
        blocked_by.take();
        self.enter(task.thread);
        self.running.set(Some(task));
        task.stack.set(task.stack.take().and_then(|mut stack| stack.resume().then_some(stack)));
        self.running.take();
        if blocked_by.get().is_none() {
            held_up.borrow_mut().drain(..).for_each(|next| self.push(now(), Action::Wake(next)));
        }
    }

    /// Frees the stacks and the queue, for the next round.
    pub fn end(&self) {
        self.tasks.take().into_iter().for_each(|task| drop(task.stack.take()));
        self.queue.take();
    }
}

impl Sleeper {
    pub(super) fn is_over(self) -> bool {
        self.0.sleeps.get() != self.1 || self.0.thread.process.is_dead.get()
    }

    /// A thread wakes a little late, which also varies the order of two that wake together.
    pub(super) fn wake_at(self, time: Time) {
        world()
            .scheduler
            .push(time.saturating_add(within(MICROSECOND..=20 * MICROSECOND)), Action::Wake(self));
    }
}

impl Task {
    pub(super) fn sleeper(&'static self) -> Sleeper {
        Sleeper(self, self.sleeps.get())
    }

    /// Only for the running task. A descriptor that it has registered with ends the sleep early.
    pub fn sleep(&'static self, longest: Time, how: Sleep) {
        self.sleeper().wake_at(now().saturating_add(longest));
        self.thread.blocked_by.set((how == Sleep::Blocking).then_some(self));
        Coroutine::suspend();
    }

    /// Only for the running task. If a fault has just paused or killed its process, it stops right here.
    pub fn obey_signals(&'static self) {
        let process = self.thread.process;
        if process.is_dead.get() || process.paused_until.get() > now() {
            process.paused_task.set(Some(self));
            self.sleep(0, Sleep::Blocking);
        }
    }
}

impl Ord for Entry {
    /// The earliest is the greatest.
    fn cmp(&self, other: &Self) -> Ordering {
        (other.time, other.number).cmp(&(self.time, self.number))
    }
}

impl PartialOrd for Entry {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

impl Eq for Entry {}
