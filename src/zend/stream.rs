//! A PHP stream that only shows a wake-up's descriptor to an event loop.
//!
//! It shares the descriptor and never closes it, so the program may close the stream, or keep it.

use std::ffi::{c_char, c_int, c_void};
use std::os::fd::AsRawFd;
use std::ptr;
use std::sync::Arc;

use distlock_core::runtime::Wakeup;
use ext_php_rs::types::Zval;

use super::ffi::{self, php_stream, php_stream_ops};

const OPERATIONS: php_stream_ops = php_stream_ops {
    write: Some(write),
    read: Some(read),
    close: Some(close),
    flush: Some(flush),
    label: c"distlock wake-up".as_ptr(),
    seek: None,
    cast: Some(cast),
    stat: None,
    set_option: Some(set_option),
};

pub fn wakeup_stream(wakeup: &Arc<Wakeup>) -> Zval {
    let mut value = Zval::new();
    let (operations, owned): (&'static php_stream_ops, _) = (&OPERATIONS, Arc::into_raw(wakeup.clone()));
    // SAFETY: `close` gives the reference back. The value takes over the stream's only reference.
    unsafe {
        let stream = ffi::_php_stream_alloc(operations, owned.cast_mut().cast(), ptr::null(), c"r".as_ptr());
        value.value.res = (*stream).res;
        value.u1.type_info = ffi::IS_RESOURCE | ffi::IS_TYPE_REFCOUNTED << ffi::Z_TYPE_FLAGS_SHIFT;
    }
    value
}

unsafe extern "C" fn cast(stream: *mut php_stream, kind: c_int, out: *mut *mut c_void) -> c_int {
    // SAFETY: the stream owns a reference, and PHP passes room for a descriptor, or null to ask if it can.
    unsafe {
        let notifier = (*(*stream).abstract_.cast::<Wakeup>()).notifier().ok();
        let descriptor = notifier.as_ref().and_then(|notifier| notifier.descriptor().ok());
        let Some(descriptor) = descriptor.filter(|_| kind as u32 != ffi::PHP_STREAM_AS_STDIO) else {
            return ffi::FAILURE;
        };
        if let Some(out) = out.cast::<c_int>().as_mut() {
            *out = descriptor.as_raw_fd();
        }
    }
    ffi::SUCCESS
}

unsafe extern "C" fn close(stream: *mut php_stream, _: c_int) -> c_int {
    // SAFETY: PHP calls this once, and `wakeup_stream` made the pointer.
    drop(unsafe { Arc::from_raw((*stream).abstract_.cast::<Wakeup>()) });
    ffi::SUCCESS
}

extern "C" fn read(_: *mut php_stream, _: *mut c_char, _: usize) -> isize {
    0
}

extern "C" fn write(_: *mut php_stream, _: *const c_char, _: usize) -> isize {
    -1
}

extern "C" fn flush(_: *mut php_stream) -> c_int {
    ffi::SUCCESS
}

/// It never blocks, whatever is asked.
extern "C" fn set_option(_: *mut php_stream, option: c_int, _: c_int, _: *mut c_void) -> c_int {
    match option as u32 {
        ffi::PHP_STREAM_OPTION_BLOCKING => ffi::PHP_STREAM_OPTION_RETURN_OK as c_int,
        _ => ffi::PHP_STREAM_OPTION_RETURN_NOTIMPL,
    }
}
