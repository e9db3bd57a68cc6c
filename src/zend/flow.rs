//! Control flow between PHP and Rust.
//!
//! A fatal error leaves PHP code by `longjmp`, which would skip the Rust frames that release a lock.
//! [`protect`] catches the jump, Rust unwinds with an ordinary error, and [`enter`] jumps on.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{mem, ptr};

use distlock_core::sys::Mapping;
use distlock_core::sys::fatal_signal::set_in_our_code;
use distlock_core::{Error, Result};
use ext_php_rs::types::{ZendStr, Zval};
use ext_php_rs::zend::{CatchError, bailout, ce, try_catch};

use super::ffi::{self, executor};

// No PHP code runs while it is set, so fibers can share it.
thread_local!(static BAILING_OUT: Cell<bool> = const { Cell::new(false) });

// Set while an exception is put aside for signal handlers, which cannot switch fibers.
thread_local!(static HAS_EXCEPTION_ASIDE: Cell<bool> = const { Cell::new(false) });

/// Wraps every call from PHP into the extension. The caller must own nothing that needs dropping.
pub fn enter(body: impl FnOnce()) {
    // Unwinding from a fatal error can free a lock object, which enters again.
    let outer = BAILING_OUT.replace(false);
    let was_in_our_code = set_in_our_code(true);
    // pcntl blocks every signal, and the switching of fibers, until its handlers have run.
    // SAFETY: it reads a counter of this thread.
    if unsafe { ffi::zend_fiber_switch_blocked() } {
        Mapping::unblock_faults();
    }
    match try_catch(AssertUnwindSafe(body)) {
        Ok(()) => (),
        Err(CatchError::Bailout) => BAILING_OUT.set(true),
        Err(panic) => drop(super::throw(ce::error(), &format!("distlock: {panic}"))),
    }
    set_in_our_code(was_in_our_code);
    if BAILING_OUT.replace(outer) {
        // SAFETY: it continues a jump that PHP began, and no Rust frame above has anything to drop.
        unsafe { bailout() }
    }
}

/// Wraps every call that can run PHP code.
pub fn protect<T>(body: impl FnOnce() -> T) -> Result<T> {
    if is_bailing_out() {
        return Err(Error::Interrupted);
    }
    catch_bailout(body).filter(|_| !is_bailing_out() && !has_exception()).ok_or(Error::Interrupted)
}

pub(super) fn catch_bailout<T>(body: impl FnOnce() -> T) -> Option<T> {
    let was_in_our_code = set_in_our_code(false);
    let outcome = try_catch(AssertUnwindSafe(body));
    set_in_our_code(was_in_our_code);
    match outcome {
        Ok(value) => Some(value),
        Err(CatchError::Bailout) => {
            BAILING_OUT.set(true);
            None
        }
        Err(panic) => resume_unwind(Box::new(panic.to_string())),
    }
}

pub fn is_bailing_out() -> bool {
    BAILING_OUT.get()
}

/// False where calling a function would be a fatal error: once PHP has stopped its executor, and
/// while an exception is pending after a fatal error, as `memory_limit` can leave one.
pub fn can_call() -> bool {
    // SAFETY: reads of this thread's globals.
    let (is_active, has_bailed_out) =
        unsafe { ((*executor()).active, (*ffi::ext_php_rs_compiler_globals()).unclean_shutdown) };
    let is_dying = is_bailing_out() || (has_bailed_out && has_exception());
    is_active && !is_dying
}

/// `exit` and the destruction of a fiber count too.
pub fn has_exception() -> bool {
    // SAFETY: a read of this thread's globals.
    unsafe { !(*executor()).exception.is_null() }
}

/// Whether an exception is pending that the program could catch.
pub fn has_thrown() -> bool {
    // SAFETY: a read of this thread's globals.
    has_exception() && can_call() && !is_exit(unsafe { (*executor()).exception })
}

/// Catches that exception. The running frame must be one of our functions.
pub(super) fn take_thrown() -> Option<Zval> {
    has_thrown().then(take_exception)
}

/// An exception must be pending.
fn take_exception() -> Zval {
    let mut exception = Zval::new();
    // SAFETY: the value takes over PHP's reference.
    exception.value.obj = unsafe { ptr::replace(&raw mut (*executor()).exception, ptr::null_mut()) };
    exception.u1.type_info = ffi::IS_OBJECT_EX;
    exception
}

pub fn is_unwinding() -> bool {
    has_exception() || HAS_EXCEPTION_ASIDE.get()
}

/// `exception` is null or live.
pub(super) fn is_exit(exception: *mut ffi::zend_object) -> bool {
    // SAFETY: both only compare the class of a live object.
    !exception.is_null()
        && unsafe { ffi::zend_is_unwind_exit(exception) || ffi::zend_is_graceful_exit(exception) }
}

/// Runs `body` with any pending exception set aside, and discards what it throws; true if it threw.
/// An `exit` goes through.
///
/// The frame of a function named `distlock` stands between `body` and the running script. Without it
/// an exception would redirect that script at once, or be fatal when no script is running.
pub fn isolate(body: impl FnOnce()) -> bool {
    let globals = executor();
    // SAFETY: all zeroes is a frame with no arguments, and a function with no scope. The frame is
    // unlinked before it dies: here, or by the bailout. Each exception is released or put back once.
    catch_bailout(|| unsafe {
        let mut name = ZendStr::new("distlock", false);
        let mut function: ffi::zend_function = mem::zeroed();
        function.type_ = ffi::ZEND_INTERNAL_FUNCTION as _;
        function.internal_function.function_name = name.as_mut_ptr();
        let mut frame = mem::ManuallyDrop::new(mem::zeroed::<ffi::zend_execute_data>());
        frame.func = &raw mut function;
        frame.prev_execute_data = (*globals).current_execute_data;
        (*globals).current_execute_data = &raw mut *frame;
        let mut pending = ptr::replace(&raw mut (*globals).exception, ptr::null_mut());
        let thrown_at = (*globals).opline_before_exception;

        body();
        if is_bailing_out() {
            return false;
        }
        let threw = has_exception() && !is_exit((*globals).exception);
        let script_is_unwinding = !pending.is_null();
        // Releasing an exception can run a destructor that throws the next.
        while has_exception() {
            let mut unwanted = ptr::replace(&raw mut (*globals).exception, ptr::null_mut());
            if is_exit(unwanted) && !is_exit(pending) {
                mem::swap(&mut unwanted, &mut pending);
            }
            if !unwanted.is_null() {
                ffi::ext_php_rs_zend_object_release(unwanted);
            }
        }

        (*globals).current_execute_data = frame.prev_execute_data;
        (*globals).opline_before_exception = thrown_at;
        (*globals).exception = pending;
        if has_exception() && !script_is_unwinding {
            ffi::zend_throw_exception_internal(ptr::null_mut());
        }
        threw
    })
    .unwrap_or(false)
}

/// Like [`isolate`], but gives what `body` throws, which may be an `exit`.
pub fn catch(body: impl FnOnce()) -> Option<Zval> {
    let mut thrown = None;
    isolate(|| {
        body();
        if has_exception() && !is_bailing_out() {
            thrown = Some(take_exception());
        }
    });
    thrown
}

pub fn is_exit_value(thrown: &Zval) -> bool {
    // SAFETY: the value is an object, and keeps it alive.
    thrown.is_object() && is_exit(unsafe { thrown.value.obj })
}

/// Whether `function` is that of the frame which [`isolate`] adds.
pub(super) fn is_isolating(function: &ffi::zend_function) -> bool {
    // SAFETY: the type says which field is there. Every real internal function has a handler, and
    // the one at the bottom of a fiber has no name.
    unsafe {
        u32::from(function.type_) == ffi::ZEND_INTERNAL_FUNCTION
            && function.internal_function.handler.is_none()
            && !function.common.function_name.is_null()
    }
}

/// Does what the VM does between two instructions: enforces the time limit and runs signal handlers.
pub fn handle_interrupts() -> Result<()> {
    let globals = executor();
    // SAFETY: both flags are one byte, and signal handlers and other threads store to them atomically.
    let (interrupted, timed_out) = unsafe {
        (
            AtomicBool::from_ptr((&raw mut (*globals).vm_interrupt).cast()),
            AtomicBool::from_ptr((&raw mut (*globals).timed_out).cast()),
        )
    };
    if has_exception() || is_bailing_out() {
        return Err(Error::Interrupted);
    }
    if !interrupted.load(Ordering::SeqCst) {
        return Ok(());
    }
    interrupted.store(false, Ordering::SeqCst);
    // SAFETY: the same calls as in the VM's `zend_interrupt_helper`.
    protect(|| unsafe {
        if timed_out.load(Ordering::SeqCst) {
            ffi::zend_timeout();
        } else if let Some(interrupt) = ffi::zend_interrupt_function {
            interrupt((*globals).current_execute_data);
        }
    })
}

/// PHP drops the signals that it finds while an exception is pending, so a call that throws runs
/// their handlers first. What a handler throws goes on, with the call's exception as its previous.
#[cold]
pub fn handle_interrupts_before_unwinding() {
    let globals = executor();
    // SAFETY: the running frame is internal, so no instruction pointer depends on the exception. That
    // is put back, chained or released once; after a fatal error it goes with the request's memory.
    unsafe {
        if !has_exception() || is_exit((*globals).exception) || !can_call() {
            return;
        }
        let pending = ptr::replace(&raw mut (*globals).exception, ptr::null_mut());
        let outer = HAS_EXCEPTION_ASIDE.replace(true);
        let handled = handle_interrupts();
        HAS_EXCEPTION_ASIDE.set(outer);
        if handled.is_ok() {
            (*globals).exception = pending;
        } else if is_exit((*globals).exception) {
            catch_bailout(|| ffi::ext_php_rs_zend_object_release(pending));
        } else if !is_bailing_out() {
            ffi::zend_exception_set_previous((*globals).exception, pending);
        }
    }
}
