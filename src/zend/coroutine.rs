//! The coroutines of Swoole and OpenSwoole, which PHP does not see as fibers.

use std::cell::Cell;
use std::mem;

use ext_php_rs::types::Zval;
use ext_php_rs::zend::ClassEntry;

use super::class::find;
use super::{ffi, flow};

type Method = *mut ffi::zend_function;

// `Coroutine::getCid()`, looked up once in a request.
thread_local!(static GET_CID: Cell<Option<Option<Method>>> = const { Cell::new(None) });

/// Zero outside any coroutine. A number is never reused.
pub(super) fn current() -> u64 {
    let get_cid = GET_CID
        .get()
        .unwrap_or_else(|| ["Swoole\\Coroutine", "OpenSwoole\\Coroutine"].into_iter().find_map(look_up));
    GET_CID.set(Some(get_cid));
    let Some(method) = get_cid.filter(|_| flow::can_call()) else { return 0 };
    let mut id = Zval::new();
    // SAFETY: an internal static method that takes no arguments, runs no PHP code and throws nothing. All
    // zeroes is a frame with no arguments. It is called directly: `zend_call_function` refuses to while an
    // exception is pending, and afterwards runs signal handlers and `onLost`, which may throw.
    unsafe {
        let mut frame = mem::ManuallyDrop::new(mem::zeroed::<ffi::zend_execute_data>());
        frame.func = method;
        if let Some(handler) = (*method).internal_function.handler {
            handler(&raw mut *frame, &raw mut id);
        }
    }
    id.long().and_then(|id| id.try_into().ok()).unwrap_or(0)
}

pub(super) fn forget() {
    GET_CID.set(None);
}

#[cold]
fn look_up(class: &str) -> Option<Method> {
    // SAFETY: both tables hold such pointers, and an internal class outlives the request.
    unsafe {
        let class: *mut ClassEntry = find((*ffi::executor()).class_table, class).ok()?;
        let method: *mut ffi::zend_function = find(&raw const (*class).function_table, "getCid").ok()?;
        (u32::from((*method).type_) == ffi::ZEND_INTERNAL_FUNCTION).then_some(method)
    }
}
