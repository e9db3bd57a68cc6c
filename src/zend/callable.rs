//! PHP callables.

use std::ffi::CStr;
use std::{mem, ptr};

use distlock_core::{Error, Result};
use ext_php_rs::types::Zval;

use super::{ffi, flow, value};

/// Resolved where it was passed, so a private method stays callable from anywhere.
pub struct Callable {
    /// The callable and its `$this`, which keep `target` valid.
    references: [Zval; 2],
    /// Has no function for a call through `__call`, which must be resolved each time.
    target: ffi::zend_fcall_info_cache,
}

impl Callable {
    /// The error is PHP's reason why the value cannot be called.
    pub(super) fn resolve(callable: &Zval) -> Result<Self, String> {
        let mut callable = callable.shallow_clone();
        let mut reason = ptr::null_mut();
        // SAFETY: all zeroes is an empty cache. PHP fills it, or allocates a reason that we must free.
        unsafe {
            let mut target: ffi::zend_fcall_info_cache = mem::zeroed();
            if ffi::zend_is_callable_ex(
                &mut callable,
                ptr::null_mut(),
                0,
                ptr::null_mut(),
                &mut target,
                &mut reason,
            ) {
                ffi::zend_release_fcall_info_cache(&mut target);
                return Ok(Self { references: [callable, value(target.object.as_mut())], target });
            }
            if reason.is_null() {
                return Err("it cannot be called".into());
            }
            let text = CStr::from_ptr(reason).to_string_lossy().into_owned();
            ext_php_rs::alloc::efree(reason.cast());
            Err(text)
        }
    }

    /// The value as the program passed it.
    pub fn given(&self) -> Zval {
        self.references[0].shallow_clone()
    }

    pub fn references(&self) -> &[Zval] {
        &self.references
    }

    /// No exception may be pending.
    pub fn call<const N: usize>(&self, mut arguments: [Zval; N]) -> Result<Zval> {
        let mut result = Zval::new();
        let (count, arguments, no_names) = (N as u32, arguments.as_mut_ptr(), ptr::null_mut());
        let ffi::zend_fcall_info_cache { function_handler: function, object, called_scope, .. } = self.target;
        // SAFETY: `self` keeps the function and the object alive, and PHP copies the arguments.
        flow::protect(|| unsafe {
            if function.is_null() {
                let callable = self.references.as_ptr().cast_mut();
                ffi::_call_user_function_impl(
                    ptr::null_mut(),
                    callable,
                    &mut result,
                    count,
                    arguments,
                    no_names,
                );
            } else {
                ffi::zend_call_known_function(
                    function,
                    object,
                    called_scope,
                    &mut result,
                    count,
                    arguments,
                    no_names,
                );
            }
        })?;
        // SAFETY: every value has a type. It is undefined if PHP has stopped running code.
        match unsafe { result.u1.type_info } {
            ffi::IS_UNDEF => Err(Error::Interrupted),
            _ if result.is_reference() => Ok(result.dereference().shallow_clone()),
            _ => Ok(result),
        }
    }
}
