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

struct Walk {
    has_met_interpreter: bool,
    /// The start of the outermost function so far.
    last: usize,
}

/// Whether compiled code has called one of the interpreter's handlers, which is now serving an interrupt.
///
/// Compiled code has no tables for unwinding, so a walk up the machine's stack ends there. If it serves the
/// interrupt itself, the walk ends at one of `hooks`. A PHP that was built without such tables gives true.
pub(super) fn is_in_handler_for_jit(hooks: [usize; 2]) -> bool {
    unsafe extern "C" fn visit(frame: *mut c_void, walk: *mut c_void) -> c_int {
        let interpreter = [
            &raw const execute_ex,
            &raw const zend_execute,
            &raw const zend_generator_resume,
            &raw const zend_call_function,
        ];
        // SAFETY: the unwinder passes a frame of its walk, and the pointer that it was given below.
        let (start, walk) = unsafe { (_Unwind_GetRegionStart(frame), &mut *walk.cast::<Walk>()) };
        if start != 0 {
            *walk = Walk {
                has_met_interpreter: interpreter.map(<*const u8>::addr).contains(&start),
                last: start,
            };
        }
        if walk.has_met_interpreter { STOP } else { GO_ON }
    }
    let mut walk = Walk { has_met_interpreter: false, last: 0 };
    // SAFETY: the walk only reads this thread's stack.
    unsafe { _Unwind_Backtrace(visit, (&raw mut walk).cast()) };
    !walk.has_met_interpreter && !hooks.contains(&walk.last)
}
