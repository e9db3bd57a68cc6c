//! Declarations missing from ext-php-rs's bindings. They hold for PHP 8.1 to 8.5.

use std::ffi::{c_char, c_int};

pub use ext_php_rs::ffi::*;

pub const ZEND_ACC_READONLY: u32 = 1 << 7;
pub const ZEND_ATTRIBUTE_PERSISTENT: u32 = 1;
pub const ZEND_CALL_RELEASE_THIS: u32 = 1 << 21;
pub const ZEND_CALL_HAS_EXTRA_NAMED_PARAMS: u32 = 1 << 27;
pub const ZEND_FIBER_STATUS_DEAD: c_int = 3;
pub const ZEND_INI_STAGE_RUNTIME: c_int = 1 << 4;
pub const ZEND_PARSE_PARAMS_QUIET: c_int = 1 << 1;
pub const ZEND_UNCOMPARABLE: c_int = 1;
pub const EG_FLAGS_IN_RESOURCE_SHUTDOWN: u8 = 1 << 2;
pub const IS_OBJ_DESTRUCTOR_CALLED: u32 = 1 << 8;
pub const LOG_WARNING: c_int = 4;
pub const SUCCESS: c_int = 0;
pub const FAILURE: c_int = -1;

/// The start of a `zend_fiber_context`. PHP 8.2 added a fifth pointer.
#[repr(C)]
pub struct FiberContextHead {
    pointers: [usize; if ZEND_MODULE_API_NO >= 20220829 { 5 } else { 4 }],
    pub status: c_int,
}

unsafe extern "C" {
    pub static spl_ce_RuntimeException: *const zend_class_entry;

    pub fn php_log_err_with_severity(message: *const c_char, severity: c_int);
    pub fn virtual_getcwd(buffer: *mut c_char, size: usize) -> *mut c_char;
    pub fn zend_add_attribute(
        attributes: *mut *mut HashTable,
        name: *mut zend_string,
        argc: u32,
        flags: u32,
        offset: u32,
        line: u32,
    ) -> *mut std::ffi::c_void;
    pub fn zend_declare_typed_property(
        class: *mut zend_class_entry,
        name: *mut zend_string,
        default: *mut zval,
        flags: c_int,
        doc_comment: *mut zend_string,
        type_: zend_type,
    ) -> *mut zend_property_info;
    pub fn zend_exception_set_previous(exception: *mut zend_object, previous: *mut zend_object);
    pub fn zend_is_graceful_exit(exception: *const zend_object) -> bool;
    pub fn zend_is_unwind_exit(exception: *const zend_object) -> bool;
    pub fn zend_objects_destroy_object(object: *mut zend_object);
    pub fn zend_observer_fiber_switch_register(
        handler: unsafe extern "C" fn(from: *mut zend_fiber_context, to: *mut zend_fiber_context),
    );
    pub fn zend_parse_parameter(
        flags: c_int,
        position: u32,
        value: *mut zval,
        spec: *const c_char,
        ...
    ) -> c_int;
    pub fn zend_release_fcall_info_cache(cache: *mut zend_fcall_info_cache);
    pub fn zend_throw_exception_internal(exception: *mut zend_object);
    pub fn zend_timeout() -> !;
    pub fn zend_update_property(
        scope: *const zend_class_entry,
        object: *mut zend_object,
        name: *const c_char,
        name_length: usize,
        value: *const zval,
    );
    pub fn zend_zval_type_name(value: *const zval) -> *const c_char;
}

// For tentative return types.
pub const _ZEND_IS_TENTATIVE_BIT: u32 = 1 << (_ZEND_SEND_MODE_SHIFT + 4);

/// This thread's executor globals. PHP changes them during any call, so they are never borrowed.
pub fn executor() -> *mut zend_executor_globals {
    // SAFETY: it only computes an address, and the extension runs on PHP's own threads.
    unsafe { ext_php_rs_executor_globals() }
}
