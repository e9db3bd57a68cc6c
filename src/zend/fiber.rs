//! Numbers for fibers. Their addresses will not do: a new fiber often gets a dead one's.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use super::ffi::{self, executor, zend_fiber_context};
use super::{coroutine, interrupt};

struct Numbers {
    /// Only the live fibers that have used a lock.
    by_context: BTreeMap<*mut zend_fiber_context, u64>,
    last: u64,
}

thread_local! {
    static NUMBERS: RefCell<Numbers> = const { RefCell::new(Numbers { by_context: BTreeMap::new(), last: 0 }) };
}

thread_local!(static HAS_SWITCHED: Cell<bool> = const { Cell::new(false) });

/// Tells fibers and coroutines apart. Zero outside any.
pub fn current() -> u64 {
    coroutine::current().rotate_left(u32::BITS) ^ number()
}

/// Gives the running fiber a new number, for an event loop that reuses it for another task.
pub fn renumber() {
    // SAFETY: a read of this thread's globals.
    let current = unsafe { (*executor()).current_fiber_context };
    NUMBERS.with_borrow_mut(|numbers| numbers.by_context.remove(&current));
}

/// Whether this request has started a fiber, or is in a coroutine.
pub fn has_any_run() -> bool {
    HAS_SWITCHED.get() || coroutine::current() != 0
}

/// Of a coroutine this is not known, and so false.
pub fn has_ended(fiber: u64) -> bool {
    (1..1 << u32::BITS).contains(&fiber)
        && NUMBERS.with_borrow(|numbers| numbers.by_context.values().all(|live| *live != fiber))
}

/// False in a signal handler, in a fiber that is being destroyed, and before PHP 8.4 in a destructor.
pub fn can_switch() -> bool {
    // SAFETY: reads of this thread's globals, and of the running fiber.
    unsafe {
        let flags = (*executor()).active_fiber.as_ref().map_or(0, |fiber| u32::from(fiber.flags));
        flags & ffi::zend_fiber_flag_ZEND_FIBER_FLAG_DESTROYED == 0 && !ffi::zend_fiber_switch_blocked()
    }
}

fn number() -> u64 {
    // SAFETY: reads of this thread's globals.
    let (current, main) = unsafe { ((*executor()).current_fiber_context, (*executor()).main_fiber_context) };
    if current == main {
        return 0;
    }
    NUMBERS.with_borrow_mut(|Numbers { by_context, last }| {
        *by_context.entry(current).or_insert_with(|| {
            *last += 1;
            *last
        })
    })
}

/// Call it once, when the module starts.
pub fn observe() {
    unsafe extern "C" fn switched(from: *mut zend_fiber_context, _to: *mut zend_fiber_context) {
        HAS_SWITCHED.set(true);
        interrupt::retry();
        // SAFETY: PHP passes live contexts.
        if unsafe { (*from).status } == ffi::zend_fiber_status_ZEND_FIBER_STATUS_DEAD {
            NUMBERS.with_borrow_mut(|numbers| numbers.by_context.remove(&from));
        }
    }
    // SAFETY: the library is never unloaded.
    unsafe { ffi::zend_observer_fiber_switch_register(Some(switched)) }
}

/// After a fatal error, suspended fibers are freed without a last switch.
pub fn forget_all() {
    NUMBERS.with_borrow_mut(|numbers| numbers.by_context.clear());
    HAS_SWITCHED.set(false);
    coroutine::forget();
}

/// Ends the waits of fibers that PHP has freed without unwinding. Call it only once the request's objects are freed.
pub fn drop_stranded_waits() {
    // SAFETY: only the request's calls own such values, and none of them will run again.
    unsafe { distlock_core::sys::drop_orphans() }
}

/// After a fatal error, PHP frees the stacks of suspended fibers without unwinding them. This drops
/// the references to `value` that were on them. Call it only once the request's objects are freed.
pub fn drop_stranded(value: Weak<dyn Any>) {
    while value.strong_count() > 0 {
        // SAFETY: the count is above zero, and only the request's objects and calls own references.
        // None of them will run again, so each reference is given up exactly once, here.
        unsafe { Rc::decrement_strong_count(value.as_ptr()) }
    }
}
