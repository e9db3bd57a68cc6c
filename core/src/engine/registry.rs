//! Every lock that this thread holds or waits for.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use slab::Slab;

use super::lock::Held;
use super::{Host, Lock};

thread_local!(static HOLDING: RefCell<Slab<Weak<Lock>>> = const { RefCell::new(Slab::new()) });

// Holds that have ended, but that a running or suspended call may still refer to.
thread_local!(static ENDED: RefCell<Vec<Weak<Held>>> = const { RefCell::new(Vec::new()) });

// Each wait under way: the address of its lock, and its fiber.
thread_local!(static WAITING: RefCell<Vec<(usize, Option<u64>)>> = const { RefCell::new(Vec::new()) });

thread_local!(static HOLDS_BEGUN: Cell<u64> = const { Cell::new(0) });

/// A number above every earlier one of this thread.
pub(super) fn next_sequence() -> u64 {
    HOLDS_BEGUN.replace(HOLDS_BEGUN.get() + 1)
}

/// False if the wait is under way already, as when a signal handler or a listener enters it again.
pub(super) fn begin_wait(lock: &Lock, fiber: Option<u64>) -> bool {
    let wait = (std::ptr::from_ref(lock).addr(), fiber);
    WAITING.with_borrow_mut(|waiting| (!waiting.contains(&wait)).then(|| waiting.push(wait)).is_some())
}

pub(super) fn end_wait(lock: &Lock, fiber: Option<u64>) {
    let wait = (std::ptr::from_ref(lock).addr(), fiber);
    WAITING.with_borrow_mut(|waiting| {
        waiting.iter().rposition(|other| *other == wait).map(|at| waiting.swap_remove(at))
    });
}

/// Returns the slot to give to `remove`.
pub(super) fn add(lock: &Rc<Lock>) -> usize {
    HOLDING.with_borrow_mut(|holding| holding.insert(Rc::downgrade(lock)))
}

pub(super) fn remove(slot: usize) {
    HOLDING.with_borrow_mut(|holding| holding.try_remove(slot));
}

pub(super) fn note_ended(held: &Rc<Held>) {
    ENDED.with_borrow_mut(|ended| {
        // Pruning only when full keeps this constant time, however many calls are suspended.
        if ended.len() == ended.capacity() {
            ended.retain(|earlier| earlier.strong_count() > 0);
            ended.reserve(ended.len());
        }
        ended.push(Rc::downgrade(held));
    });
}

/// The ended holds that calls may still refer to. Each keeps its file or its session until it is
/// dropped, so a host that has discarded stacks without unwinding them must drop these itself.
pub fn take_ended_holds() -> impl Iterator<Item = Weak<dyn Any>> {
    ENDED.take().into_iter().map(|held| held as Weak<dyn Any>)
}

pub(super) fn find(wanted: impl Fn(&Lock) -> bool) -> Vec<Rc<Lock>> {
    HOLDING.with_borrow(|holding| {
        holding.iter().filter_map(|(_, lock)| lock.upgrade()).filter(|lock| wanted(lock)).collect()
    })
}

/// Releases whatever the request still holds.
pub fn end_request(host: &dyn Host) {
    for lock in find(|_| true) {
        lock.abandon(host);
    }
    HOLDING.with_borrow_mut(Slab::shrink_to_fit);
    WAITING.take();
    super::fiber_queue::clear();
    crate::activity::end_request();
    crate::net::idle::keep_sweeping();
}
