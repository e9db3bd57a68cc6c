//! Between PHP's streams and descriptors.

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

/// `None` unless `value` is an open stream that has one.
pub(super) fn descriptor(value: &Zval) -> Option<c_int> {
    unsafe extern "C" {
        fn php_file_le_stream() -> c_int;
        fn zend_fetch_resource_ex(value: *const c_void, name: *const c_char, kind: c_int) -> *mut c_void;
        fn _php_stream_cast(stream: *mut c_void, kind: c_int, out: *mut c_int, complains: c_int) -> c_int;
    }
    let mut descriptor = -1;
    // SAFETY: with no name, the look-up gives null for any other value. This kind of cast writes one int.
    let is_cast = super::flow::protect(|| unsafe {
        let stream = zend_fetch_resource_ex(ptr::from_ref(value).cast(), ptr::null(), php_file_le_stream());
        let kind = ffi::PHP_STREAM_AS_FD_FOR_SELECT as c_int;
        !stream.is_null() && _php_stream_cast(stream, kind, &raw mut descriptor, 0) == ffi::SUCCESS
    });
    is_cast.ok()?.then_some(descriptor)
}

/// A stream that only shows a wake-up's descriptor to an event loop. It never closes the descriptor, so the
/// program may close the stream, or keep it.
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
