//! What this thread remembers of its waits and its ended holds.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use super::held::Held;

// Holds that have ended, but that a running or suspended call may still refer to.
thread_local!(static ENDED: RefCell<Vec<Weak<Held>>> = const { RefCell::new(Vec::new()) });

// Each wait under way: the address of its lock, and its fiber.
thread_local!(static WAITING: RefCell<Vec<(usize, Option<u64>)>> = const { RefCell::new(Vec::new()) });

thread_local!(static SEQUENCE: Cell<u64> = const { Cell::new(1) });

/// A number above zero and every earlier one of this thread.
pub(super) fn next_sequence() -> u64 {
    SEQUENCE.replace(SEQUENCE.get() + 1)
}

/// False if the wait is under way already, as when a signal handler or a listener enters it again.
pub(super) fn begin_wait(object: usize, fiber: Option<u64>) -> bool {
    let wait = (object, fiber);
    WAITING.with_borrow_mut(|waiting| (!waiting.contains(&wait)).then(|| waiting.push(wait)).is_some())
}

pub(super) fn end_wait(object: usize, fiber: Option<u64>) {
    let wait = (object, fiber);
    WAITING.with_borrow_mut(|waiting| {
        waiting.iter().rposition(|other| *other == wait).map(|at| waiting.swap_remove(at))
    });
}

/// After a fatal error, the waits of suspended fibers never end.
pub(super) fn forget_waits() {
    WAITING.take();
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
