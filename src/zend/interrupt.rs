//! Running code between two instructions of a script, at the request of another thread.

use std::cell::{Cell, RefCell};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

use distlock_core::engine::Interrupt;
use distlock_core::sys::Process;
use ext_php_rs::types::Zval;
use parking_lot::Mutex;

use super::ffi::{self, executor, zend_execute_data};
use super::flow;

type Previous = Option<unsafe extern "C" fn(*mut zend_execute_data)>;

static HANDLERS: OnceLock<(fn(), Previous)> = OnceLock::new();

thread_local!(static CURRENT: RefCell<Option<Arc<RequestInterrupt>>> = const { RefCell::new(None) });

// No fiber can be switched while it is set, so fibers can share it.
thread_local!(static IS_WORK_OF_HANDLER: Cell<bool> = const { Cell::new(false) });

struct RequestInterrupt {
    process: Process,
    /// PHP's own flag. `None` once the request has ended, since the thread and its globals may then go.
    vm_flag: Mutex<Option<&'static AtomicBool>>,
    is_raised: AtomicBool,
}

impl Interrupt for RequestInterrupt {
    fn raise(&self) {
        self.is_raised.store(true, SeqCst);
        self.vm_flag.lock().inspect(|flag| flag.store(true, SeqCst));
    }
}

/// Call it once, when the module starts. Whoever hooked in before, such as pcntl, still runs first.
pub fn handle_with(handler: fn()) {
    unsafe extern "C" fn interrupted(frame: *mut zend_execute_data) {
        let Some((handler, previous)) = HANDLERS.get() else { return };
        if let Some(previous) = previous {
            // SAFETY: it gets what PHP would have given it. Nothing here needs dropping if it bails out.
            unsafe { previous(frame) }
        }
        if CURRENT.with_borrow(|own| own.as_ref().is_some_and(|own| own.is_raised.swap(false, SeqCst))) {
            flow::enter(handler);
        }
    }
    HANDLERS.get_or_init(|| {
        // SAFETY: modules start on one thread, and the library is never unloaded.
        (handler, unsafe { ptr::replace(&raw mut ffi::zend_interrupt_function, Some(interrupted)) })
    });
}

pub fn of_this_request() -> Arc<dyn Interrupt> {
    CURRENT.with_borrow_mut(|current| {
        current.take_if(|inherited| !inherited.process.is_current());
        let own = current.get_or_insert_with(|| {
            // SAFETY: the flag is one byte that PHP reads atomically, and `end_request` drops the reference
            // while the globals still exist.
            let flag = unsafe { AtomicBool::from_ptr((&raw mut (*executor()).vm_interrupt).cast()) };
            let (process, vm_flag) = (Process::current(), Mutex::new(Some(flag)));
            Arc::new(RequestInterrupt { process, vm_flag, is_raised: false.into() })
        });
        own.clone()
    })
}

pub fn end_request() {
    // In a forked child, the mutex may be locked for good.
    if let Some(own) = CURRENT.take().filter(|own| own.process.is_current()) {
        own.vm_flag.lock().take();
    }
}

/// False while an exception would cut a clean-up short: in a destructor, a `finally` block, a signal
/// handler or the shutdown, and while one is under way. What encloses the `synchronized()` or
/// `remember()` of an object that `is_owner` accepts does not count.
pub fn may_throw_inside(is_owner: impl Fn(&Zval) -> bool) -> bool {
    // SAFETY: these are this thread's globals and running frames. One that runs PHP code points to an
    // instruction of its function once it has begun.
    unsafe {
        if !flow::can_call() || flow::is_unwinding() {
            return false;
        }
        let mut next = (*executor()).current_execute_data;
        while let Some(frame) = next.as_ref() {
            next = frame.prev_execute_data;
            let Some(function) = frame.func.as_ref() else { continue };
            if u32::from(function.type_) == ffi::ZEND_INTERNAL_FUNCTION {
                if u32::from(frame.This.u1.v.type_) == ffi::IS_OBJECT
                    && (is_method(function, b"synchronized") || is_method(function, b"remember"))
                    && is_owner(&frame.This)
                {
                    return !ffi::zend_fiber_switch_blocked() || IS_WORK_OF_HANDLER.get();
                }
            } else if is_method(function, b"__destruct") || is_in_finally(&function.op_array, frame.opline) {
                return false;
            }
        }
        u32::from((*executor()).flags) & ffi::EG_FLAGS_IN_SHUTDOWN == 0 && !ffi::zend_fiber_switch_blocked()
    }
}

/// Wraps `synchronized()` and `remember()`, to tell a handler that calls one from a handler that interrupts one.
pub fn run_guarded<T>(body: impl FnOnce() -> T) -> T {
    // SAFETY: a read of this thread's globals.
    if !unsafe { ffi::zend_fiber_switch_blocked() } {
        return body();
    }
    let outer = IS_WORK_OF_HANDLER.replace(true);
    let value = body();
    IS_WORK_OF_HANDLER.set(outer);
    value
}

/// # Safety
/// `function` must be running.
unsafe fn is_method(function: &ffi::zend_function, wanted: &[u8]) -> bool {
    // SAFETY: a running function keeps its name and its class alive.
    let (name, class) = unsafe { (function.common.function_name.as_ref(), function.common.scope) };
    !class.is_null() && name.is_some_and(|name| name.as_bytes().eq_ignore_ascii_case(wanted))
}

/// # Safety
/// `code` must be running.
unsafe fn is_in_finally(code: &ffi::zend_op_array, instruction: *const ffi::zend_op) -> bool {
    let position = instruction.addr().wrapping_sub(code.opcodes.addr()) / size_of::<ffi::zend_op>();
    (0..code.last_try_catch as usize).any(|index| {
        // SAFETY: the function has that many blocks.
        let block = unsafe { &*code.try_catch_array.add(index) };
        block.finally_op != 0 && (block.finally_op as usize..=block.finally_end as usize).contains(&position)
    })
}

/// Runs `body` as PHP runs a signal handler: it cannot suspend its Fiber.
pub fn without_switching<T>(body: impl FnOnce() -> T) -> T {
    // SAFETY: the two calls are paired, since `body` catches any bailout.
    unsafe { ffi::zend_fiber_switch_block() };
    let value = body();
    // SAFETY: as above.
    unsafe { ffi::zend_fiber_switch_unblock() };
    value
}
