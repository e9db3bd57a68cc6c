//! PHP's C interface. The bindings are generated from its headers; .cargo/config.toml names the ones we add.

use std::ffi::{c_char, c_int, c_void};

pub use ext_php_rs::ffi::*;

pub const SUCCESS: ZEND_RESULT_CODE = ZEND_RESULT_CODE_SUCCESS;
pub const FAILURE: ZEND_RESULT_CODE = ZEND_RESULT_CODE_FAILURE;

// ext-php-rs does not read zend_attributes.h. These two hold for PHP 8.1 to 8.5.
pub const ZEND_ATTRIBUTE_PERSISTENT: u32 = 1;

// From zend_compile.h, and the same in PHP 8.1 to 8.5.
pub const IS_TMP_VAR: u8 = 1 << 1;
pub const IS_VAR: u8 = 1 << 2;
pub const ZEND_CALL_TOP: u32 = 1 << 17;
pub const ZEND_FREE_ON_RETURN: u32 = 1;
pub const ZEND_LIVE_NEW: u32 = 4;
pub const ZEND_LIVE_MASK: u32 = 7;

// From zend_ini.h.
pub const ZEND_INI_USER: c_int = 1;
pub const ZEND_INI_STAGE_ACTIVATE: c_int = 1 << 2;

unsafe extern "C" {
    pub static zend_ce_fiber: *mut zend_class_entry;
    pub static zend_empty_string: *mut zend_string;

    pub fn zend_alter_ini_entry_chars_ex(
        name: *mut zend_string,
        value: *const c_char,
        length: usize,
        by: c_int,
        stage: c_int,
        force: c_int,
    ) -> ZEND_RESULT_CODE;
    pub fn zend_register_class_alias_ex(
        name: *const c_char,
        length: usize,
        class: *mut zend_class_entry,
        is_persistent: bool,
    ) -> ZEND_RESULT_CODE;
    pub fn zend_get_opcode_name(opcode: u8) -> *const c_char;
    pub fn zend_weakrefs_hash_add(
        table: *mut HashTable,
        key: *mut zend_object,
        value: *mut zval,
    ) -> *mut zval;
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
