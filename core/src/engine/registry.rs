//! Every lock that this thread holds.

use std::any::Any;
use std::cell::RefCell;
use std::rc::{Rc, Weak};

use slab::Slab;

use super::lock::Held;
use super::{Host, Lock};

thread_local!(static HOLDING: RefCell<Slab<Weak<Lock>>> = const { RefCell::new(Slab::new()) });

// Holds that have ended, but that a running or suspended call may still refer to.
thread_local!(static ENDED: RefCell<Vec<Weak<Held>>> = const { RefCell::new(Vec::new()) });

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
    crate::activity::end_request();
}
