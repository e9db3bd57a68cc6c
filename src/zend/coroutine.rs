//! The coroutines of Swoole and OpenSwoole, which PHP does not see as fibers.

use std::cell::Cell;
use std::ptr;

use ext_php_rs::types::Zval;
use ext_php_rs::zend::ClassEntry;

use super::class::find;
use super::{ffi, flow};

type Method = (*mut ClassEntry, *mut ffi::zend_function);

// `Coroutine::getCid()`, looked up once in a request.
thread_local!(static GET_CID: Cell<Option<Option<Method>>> = const { Cell::new(None) });

/// Zero outside any coroutine. A number is never reused.
pub(super) fn current() -> u64 {
    let get_cid = GET_CID
        .get()
        .unwrap_or_else(|| ["Swoole\\Coroutine", "OpenSwoole\\Coroutine"].into_iter().find_map(look_up));
    GET_CID.set(Some(get_cid));
    let Some((class, method)) = get_cid.filter(|_| flow::can_call()) else { return 0 };
    let mut id = Zval::new();
    // SAFETY: an internal static method with no arguments, which runs no PHP code. A pending exception
    // would keep PHP from calling it, so that is set aside meanwhile.
    unsafe {
        let pending = ptr::replace(&raw mut (*ffi::executor()).exception, ptr::null_mut());
        ffi::zend_call_known_function(
            method,
            ptr::null_mut(),
            class,
            &mut id,
            0,
            ptr::null_mut(),
            ptr::null_mut(),
        );
        (*ffi::executor()).exception = pending;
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
        (u32::from((*method).type_) == ffi::ZEND_INTERNAL_FUNCTION).then_some((class, method))
    }
}
