//! PHP's C interface. The bindings are generated from its headers; .cargo/config.toml names the ones we add.

use std::ffi::c_void;

pub use ext_php_rs::ffi::*;

pub const SUCCESS: ZEND_RESULT_CODE = ZEND_RESULT_CODE_SUCCESS;
pub const FAILURE: ZEND_RESULT_CODE = ZEND_RESULT_CODE_FAILURE;

// ext-php-rs does not read zend_attributes.h. These two hold for PHP 8.1 to 8.5.
pub const ZEND_ATTRIBUTE_PERSISTENT: u32 = 1;

unsafe extern "C" {
    pub fn zend_add_attribute(
        attributes: *mut *mut HashTable,
        name: *mut zend_string,
        argc: u32,
        flags: u32,
        offset: u32,
        line: u32,
    ) -> *mut c_void;
}

/// This thread's executor globals. PHP changes them during any call, so they are never borrowed.
pub fn executor() -> *mut zend_executor_globals {
    // SAFETY: it only computes an address, and the extension runs on PHP's own threads.
    unsafe { ext_php_rs_executor_globals() }
}
