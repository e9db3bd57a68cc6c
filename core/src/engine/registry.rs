//! Every lock that this thread holds.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use slab::Slab;

use super::{Host, Lock};

thread_local!(static HOLDING: RefCell<Slab<Weak<Lock>>> = const { RefCell::new(Slab::new()) });

/// Returns the slot to give to `remove`.
pub(super) fn add(lock: &Rc<Lock>) -> usize {
    HOLDING.with_borrow_mut(|holding| holding.insert(Rc::downgrade(lock)))
}

pub(super) fn remove(slot: usize) {
    HOLDING.with_borrow_mut(|holding| holding.try_remove(slot));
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
}
