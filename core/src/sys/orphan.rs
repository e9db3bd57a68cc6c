//! Values that are dropped even if the stack that owns them is thrown away, as PHP throws away a
//! suspended Fiber's after a fatal error.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use super::Process;

/// Who made it, the boxed value, and the function that drops it.
type Entry = (Process, NonNull<()>, unsafe fn(NonNull<()>));

// In the order in which they were made.
thread_local!(static LIVE: RefCell<BTreeMap<u64, Entry>> = const { RefCell::new(BTreeMap::new()) });

/// A box that [`drop_orphans`] can find.
///
/// Its value must need no stack to be dropped. So it may borrow only from an older `Reclaimable`, and from
/// a hold, which the host keeps until then.
pub struct Reclaimable<T: ?Sized> {
    value: NonNull<Box<T>>,
    number: u64,
    /// Tells the compiler that it drops a `T`.
    owned: PhantomData<Box<T>>,
}

impl<T: ?Sized> Reclaimable<T> {
    pub fn new(value: Box<T>) -> Self {
        let value = NonNull::from(Box::leak(Box::new(value)));
        let entry: Entry = (Process::current(), value.cast(), drop_box::<Box<T>>);
        let number = LIVE.with_borrow_mut(|live| {
            let number = live.last_key_value().map_or(0, |(last, _)| last + 1);
            live.insert(number, entry);
            number
        });
        Self { value, number, owned: PhantomData }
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
        LIVE.with_borrow_mut(|live| live.remove(&self.number));
        // SAFETY: it has just left the list, so this is its last use.
        unsafe { drop_box::<Box<T>>(self.value.cast()) };
    }
}

/// Drops the values of this thread that still exist, the newest first, except those that a forked child has
/// inherited.
///
/// # Safety
/// No code that owns or borrows one of them may ever run again, and the holds that they borrow from must
/// still exist.
pub unsafe fn drop_orphans() {
    for (_, value, drop_value) in LIVE.take().into_values().rev().filter(|(maker, ..)| maker.is_current()) {
        // SAFETY: each is a leaked box, and the caller vouches that its owner is gone.
        unsafe { drop_value(value) };
    }
}

/// A value that is [`Reclaimable`] only where its stack can be thrown away, since that costs allocations.
pub enum Kept<T> {
    OnStack(T),
    Reclaimable(Reclaimable<T>),
}

impl<T> Kept<T> {
    pub fn new(value: T, may_be_orphaned: bool) -> Self {
        if may_be_orphaned {
            Self::Reclaimable(Reclaimable::new(Box::new(value)))
        } else {
            Self::OnStack(value)
        }
    }

    pub fn into_inner(self) -> T
    where
        T: Clone,
    {
        match self {
            Self::OnStack(value) => value,
            Self::Reclaimable(value) => value.clone(),
        }
    }
}

impl<T> Deref for Kept<T> {
    type Target = T;

    fn deref(&self) -> &T {
        match self {
            Self::OnStack(value) => value,
            Self::Reclaimable(value) => value,
        }
    }
}

impl<T> DerefMut for Kept<T> {
    fn deref_mut(&mut self) -> &mut T {
        match self {
            Self::OnStack(value) => value,
            Self::Reclaimable(value) => value,
        }
    }
}
