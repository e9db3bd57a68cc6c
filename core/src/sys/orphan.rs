//! Values that are dropped even if the stack that owns them is thrown away, as PHP throws away a
//! suspended Fiber's after a fatal error.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use slab::Slab;

use super::Process;

/// Who made it, the boxed value, and the function that drops it.
type Entry = (Process, NonNull<()>, unsafe fn(NonNull<()>));

thread_local!(static LIVE: RefCell<Slab<Entry>> = const { RefCell::new(Slab::new()) });

/// A box that [`drop_orphans`] can find. Its value borrows nothing, so it needs no stack to be dropped.
pub struct Reclaimable<T: ?Sized + 'static> {
    value: NonNull<Box<T>>,
    slot: usize,
}

impl<T: ?Sized> Reclaimable<T> {
    pub fn new(value: Box<T>) -> Self {
        let value = NonNull::from(Box::leak(Box::new(value)));
        let entry: Entry = (Process::current(), value.cast(), drop_box::<Box<T>>);
        Self { value, slot: LIVE.with_borrow_mut(|live| live.insert(entry)) }
    }
}

/// # Safety
/// `value` must be a leaked `Box<T>` that is never used again.
unsafe fn drop_box<T>(value: NonNull<()>) {
    // SAFETY: the caller vouches for it.
    drop(unsafe { Box::from_raw(value.cast::<T>().as_ptr()) });
}

impl<T: ?Sized> Deref for Reclaimable<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the box lives as long as `self` can be used.
        unsafe { self.value.as_ref() }
    }
}

impl<T: ?Sized> DerefMut for Reclaimable<T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the box lives as long as `self` can be used, and only `self` lends it.
        unsafe { self.value.as_mut() }
    }
}

impl<T: ?Sized> Drop for Reclaimable<T> {
    fn drop(&mut self) {
        LIVE.with_borrow_mut(|live| live.remove(self.slot));
        // SAFETY: it has just left the list, so this is its last use.
        unsafe { drop_box::<Box<T>>(self.value.cast()) };
    }
}

/// Drops the values of this thread that still exist, except those that a forked child has inherited.
///
/// # Safety
/// No code that owns or borrows one of them may ever run again.
pub unsafe fn drop_orphans() {
    for (_, (_, value, drop_value)) in LIVE.take().into_iter().filter(|(_, (maker, ..))| maker.is_current()) {
        // SAFETY: each is a leaked box, and the caller vouches that its owner is gone.
        unsafe { drop_value(value) };
    }
}
