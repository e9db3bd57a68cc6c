//! A call from PHP to one of the extension's functions.

use std::ffi::CStr;
use std::{mem, slice};

use distlock_core::Result;
use ext_php_rs::convert::IntoZval;
use ext_php_rs::types::{ZendHashTable, Zval};
use ext_php_rs::zend::ExecuteData;

use super::value::entries;
use super::{Argument, Instance, Native, Text, ffi, flow, value};

/// The frame of the running function. PHP keeps it, with its arguments and `$this`, until it returns.
pub struct Call(*const ExecuteData);

/// Checks the number of arguments, runs `body`, and returns its value to PHP. `body` gives `None`
/// after it has thrown.
pub fn dispatch<T: IntoZval>(
    frame: &mut ExecuteData,
    result: &mut Zval,
    body: impl FnOnce(&Call) -> Option<T>,
) {
    let call = Call(frame);
    flow::enter(|| {
        if let Some(returned) = call.check_count().then(|| body(&call)).flatten() {
            // The rest of the slot belongs to the caller.
            let mut returned = value(returned);
            mem::swap(&mut result.value, &mut returned.value);
            mem::swap(&mut result.u1, &mut returned.u1);
        } else {
            flow::handle_interrupts_before_unwinding();
        }
    });
}

/// Whether the running function was called as a statement of its own, as in `$lock->lock(2);`.
pub fn is_result_discarded() -> bool {
    // From zend_vm_opcodes.h and zend_compile.h, the same in every supported version.
    const FREE: u8 = 70;
    const CALLED_FROM_C: u32 = 1 << 17;
    // SAFETY: these are this thread's running frames. A call that is not from C was made by the current
    // instruction of the frame before it, and no function ends with a call.
    unsafe {
        let Some(frame) = (*ffi::executor()).current_execute_data.as_ref() else { return false };
        let caller =
            frame.prev_execute_data.as_ref().filter(|_| frame.This.u1.type_info & CALLED_FROM_C == 0);
        caller.is_some_and(|caller| {
            let (call, next) = (&*caller.opline, &*caller.opline.add(1));
            // After `?->`, a separate instruction frees the result.
            call.result_type == 0 || (next.opcode == FREE && next.op1.var == call.result.var)
        })
    }
}

impl Call {
    fn function(&self) -> &ffi::zend_internal_function {
        // SAFETY: the frame is that of an internal function.
        unsafe { &(*(*self.0).func).internal_function }
    }

    fn has_flag(&self, flag: u32) -> bool {
        // SAFETY: a frame keeps its flags in the type of `This`.
        unsafe { (*self.0).This.u1.type_info & flag != 0 }
    }

    fn is_variadic(&self) -> bool {
        self.function().fn_flags & ffi::ZEND_ACC_VARIADIC != 0
    }

    fn check_count(&self) -> bool {
        let least = self.function().required_num_args;
        let most = if self.is_variadic() { u32::MAX } else { self.function().num_args };
        let fits = (least..=most).contains(&(self.positional().len() as u32));
        if !fits {
            // SAFETY: it only throws.
            unsafe { ffi::zend_wrong_parameters_count_error(least, most) };
        }
        fits
    }

    /// PHP has put named arguments in their places, and defaults in the gaps between them.
    pub fn positional(&self) -> &[Zval] {
        let header = size_of::<ExecuteData>().div_ceil(size_of::<Zval>());
        // SAFETY: the arguments of an internal function follow its frame's header.
        unsafe {
            slice::from_raw_parts(self.0.cast::<Zval>().add(header), (*self.0).This.u2.num_args as usize)
        }
    }

    /// The named arguments that a variadic parameter collected.
    pub fn named(&self) -> impl Iterator<Item = (Text, &Zval)> {
        let named: Option<&ZendHashTable> =
            // SAFETY: the flag says that the table is there.
            self.has_flag(ffi::ZEND_CALL_HAS_EXTRA_NAMED_PARAMS).then(|| unsafe { &*(*self.0).extra_named_params });
        named.into_iter().flat_map(entries).filter_map(|(name, value)| Some((Text::of(&name)?, value)))
    }

    /// `index` counts from 0.
    pub fn argument(&self, index: usize) -> Argument<'_> {
        Argument::at(self, index)
    }

    pub fn this<T: Native>(&self) -> Result<Instance<'_, T>> {
        // SAFETY: the frame keeps `$this` alive.
        let this = self.object().and_then(|object| unsafe { Instance::from_raw(object) });
        this.ok_or_else(|| self.throw(ext_php_rs::zend::ce::error(), "Called on an object of another class"))
    }

    pub fn this_value(&self) -> Zval {
        // SAFETY: the frame keeps `$this` alive; the value takes its own reference.
        value(self.object().map(|object| unsafe { &mut *object }))
    }

    fn object(&self) -> Option<*mut ffi::zend_object> {
        // SAFETY: the low byte of the flags is the type of `This`.
        unsafe { ((*self.0).This.u1.v.type_ == ffi::IS_OBJECT as u8).then(|| (*self.0).This.value.obj) }
    }

    /// True if only this call refers to `$this`, so that it dies when the call returns.
    pub fn is_on_temporary(&self) -> bool {
        // SAFETY: the frame keeps `$this` alive.
        self.has_flag(ffi::ZEND_CALL_RELEASE_THIS)
            && self.object().is_some_and(|object| unsafe { (*object).gc.refcount } == 1)
    }

    pub(super) fn parameter_names(&self) -> impl Iterator<Item = &str> {
        let count = self.function().num_args as usize + usize::from(self.is_variadic());
        // SAFETY: the function has that many parameters, each named by a C string.
        (0..count).map(|index| unsafe {
            CStr::from_ptr((*self.function().arg_info.add(index)).name).to_str().unwrap_or_default()
        })
    }

    /// `Argument #2 ($wait)`, as in PHP's own messages.
    pub fn describe(&self, parameter: &str) -> String {
        match self.parameter_names().position(|name| name == parameter) {
            Some(index) => format!("Argument #{} (${parameter})", index + 1),
            None => format!("Argument ${parameter}"),
        }
    }

    /// Throws with the function's name before the message.
    pub fn throw(&self, class: &ext_php_rs::zend::ClassEntry, message: &str) -> distlock_core::Error {
        // SAFETY: a function has a name, and a method has a class.
        let (name, scope) = unsafe { (&*self.function().function_name, self.function().scope.as_ref()) };
        let scope = scope.and_then(|scope| scope.name()).map_or(String::new(), |scope| format!("{scope}::"));
        super::throw(class, &format!("{scope}{}(): {message}", name.as_str().unwrap_or_default()))
    }
}
