//! Telling PHP's interpreter from the code that its JIT has compiled.

use std::ffi::{c_int, c_void};

unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetRegionStart(frame: *mut c_void) -> usize;

    // Only their addresses are used.
    static execute_ex: u8;
    static zend_call_function: u8;
    static zend_execute: u8;
    static zend_generator_resume: u8;
}

const GO_ON: c_int = 0;
const STOP: c_int = 4;

/// Whether the interpreter has called us, with no compiled code in between. Such code has no tables for
/// unwinding, so a walk up the machine's stack ends there. False also if PHP was built without them.
pub(super) fn is_interpreted() -> bool {
    unsafe extern "C" fn visit(frame: *mut c_void, is_found: *mut c_void) -> c_int {
        let entries = [
            (&raw const execute_ex).addr(),
            (&raw const zend_execute).addr(),
            (&raw const zend_generator_resume).addr(),
            (&raw const zend_call_function).addr(),
        ];
        // SAFETY: the unwinder passes a frame of its walk, and the pointer that it was given below.
        unsafe {
            *is_found.cast() = entries.contains(&_Unwind_GetRegionStart(frame));
            if *is_found.cast() { STOP } else { GO_ON }
        }
    }
    let mut is_found = false;
    // SAFETY: the walk only reads this thread's stack.
    unsafe { _Unwind_Backtrace(visit, (&raw mut is_found).cast()) };
    is_found
}
