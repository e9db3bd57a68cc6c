//! The settings of OPcache's JIT under which no interrupt is harmless.
//!
//! Code that is compiled a function at a time keeps numbers in registers from one round of a loop to the next.
//! For an interrupt it leaves the loop without storing them, and the script goes on with stale variables.
//! In PHP 8.1, a traced loop may resume at its last instruction, and so run that twice.
//! Code is compiled before any lock exists, so each request begins by ruling that out.

use ext_php_rs::types::ZendStr;

use super::{ffi, ini};

const SETTING: &str = "opcache.jit";
const PHP_8_1: u32 = 20210902;

/// Call it when a request starts. PHP restores the setting when it ends.
pub fn make_interruptible() {
    let Some(mode) = ini::path_in(SETTING).and_then(|mode| harmless_mode(mode.to_str()?)) else {
        return;
    };
    let (mut name, mode) = (ZendStr::new(SETTING, false), mode.to_string());
    // SAFETY: PHP copies the value, and takes a reference of its own to the name. With no JIT it fails silently.
    unsafe {
        let (value, length) = (mode.as_ptr().cast(), mode.len());
        let (by, stage) = (ffi::ZEND_INI_USER, ffi::ZEND_INI_STAGE_ACTIVATE);
        ffi::zend_alter_ini_entry_chars_ex(name.as_mut_ptr(), value, length, by, stage, 1);
    }
}

/// `None` if `mode` is harmless itself. The digits are CRTO: R is 2 for registers across blocks and 1 within one, and T
/// is 5 for tracing.
fn harmless_mode(mode: &str) -> Option<u32> {
    let digits: u32 = match mode.to_ascii_lowercase().as_str() {
        "function" => 1205,
        "tracing" | "on" | "yes" | "true" | "1" => 1254,
        number => number.parse().ok()?,
    };
    match digits / 10 % 10 {
        5 => (ffi::ZEND_MODULE_API_NO == PHP_8_1).then_some(digits / 1000 * 1000 + 105),
        _ => (digits / 100 % 10 == 2).then(|| digits - 100),
    }
}
