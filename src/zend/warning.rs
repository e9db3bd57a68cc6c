//! PHP warnings.

use std::ptr;

use distlock_core::Result;

use super::ffi::{self, executor};
use super::value::c_string;
use super::{flow, interrupt};

/// An ordinary warning, which an error handler may turn into an exception.
pub fn raise(message: &str) -> Result<()> {
    flow::protect(|| emit(message))
}

/// Never throws. If the error handler does, PHP reports the warning as if there were no handler.
pub fn raise_harmless(message: &str) {
    if flow::is_bailing_out() || is_script_gone() || flow::isolate(|| emit(message)) {
        raise_unhandled(message);
    }
    interrupt::retry();
}

/// Never throws, and does not call the error handler.
pub fn raise_unhandled(message: &str) {
    let globals = executor();
    // SAFETY: plain fields of this thread's globals, and a C string that outlives the call.
    unsafe {
        if !is_script_gone() {
            let handled = ptr::replace(&raw mut (*globals).user_error_handler_error_reporting, 0);
            if flow::is_bailing_out() {
                flow::catch_bailout(|| emit(message));
            } else {
                flow::isolate(|| emit(message));
            }
            (*globals).user_error_handler_error_reporting = handled;
        } else if (*globals).error_reporting & ffi::E_WARNING as i32 != 0 {
            let line = c_string(&format!("PHP Warning:  distlock(): {message}"));
            ffi::php_log_err_with_severity(line.as_ptr(), ffi::LOG_WARNING as _);
        }
    }
}

/// By then output has ended, and `error_get_last()` would keep freed memory for the next request.
fn is_script_gone() -> bool {
    // SAFETY: reads of this thread's globals.
    unsafe {
        !(*executor()).active || u32::from((*executor()).flags) & ffi::EG_FLAGS_IN_RESOURCE_SHUTDOWN != 0
    }
}

fn emit(message: &str) {
    // SAFETY: the format takes one C string.
    unsafe {
        ffi::php_error_docref(ptr::null(), ffi::E_WARNING as _, c"%s".as_ptr(), c_string(message).as_ptr())
    }
}
