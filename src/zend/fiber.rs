//! Numbers for fibers. Their addresses will not do: a new fiber often gets a dead one's.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use super::ffi::{self, executor, zend_fiber_context};

struct Numbers {
    /// Only the live fibers that have used a lock.
    by_context: BTreeMap<*mut zend_fiber_context, u64>,
    last: u64,
}

thread_local! {
    static NUMBERS: RefCell<Numbers> = const { RefCell::new(Numbers { by_context: BTreeMap::new(), last: 0 }) };
}

/// Zero outside any fiber.
pub fn current() -> u64 {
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
        // SAFETY: PHP passes live contexts.
        if unsafe { (*from.cast::<ffi::FiberContextHead>()).status } == ffi::ZEND_FIBER_STATUS_DEAD {
            NUMBERS.with_borrow_mut(|numbers| numbers.by_context.remove(&from));
        }
    }
    // SAFETY: the library is never unloaded.
    unsafe { ffi::zend_observer_fiber_switch_register(switched) }
}

/// After a fatal error, suspended fibers are freed without a last switch.
pub fn forget_all() {
    NUMBERS.with_borrow_mut(|numbers| numbers.by_context.clear());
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
