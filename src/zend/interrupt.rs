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
use super::{flow, throw_point};

type Previous = Option<unsafe extern "C" fn(*mut zend_execute_data)>;

static HANDLERS: OnceLock<(fn(), Previous)> = OnceLock::new();

thread_local!(static CURRENT: RefCell<Option<Arc<RequestInterrupt>>> = const { RefCell::new(None) });

thread_local!(static IS_UNFINISHED: Cell<bool> = const { Cell::new(false) });

// The address of the instruction at which `raise_unless_stuck` has last raised the interrupt.
thread_local!(static RAISED_AT: Cell<usize> = const { Cell::new(0) });

thread_local!(static AWAITED_OBJECTS: Cell<*mut ffi::HashTable> = const { Cell::new(ptr::null_mut()) });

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
    HANDLERS.get_or_init(|| {
        // SAFETY: modules start on one thread, and the library is never unloaded.
        (handler, unsafe { ptr::replace(&raw mut ffi::zend_interrupt_function, Some(interrupted)) })
    });
}

unsafe extern "C" fn interrupted(frame: *mut zend_execute_data) {
    let Some((handler, previous)) = HANDLERS.get() else { return };
    if let Some(previous) = previous {
        // SAFETY: it gets what PHP would have given it. Nothing here needs dropping if it bails out.
        unsafe { previous(frame) }
    }
    if CURRENT.with_borrow(|own| own.as_ref().is_some_and(|own| own.is_raised.swap(false, SeqCst))) {
        throw_point::protect_catch();
        flow::enter(handler);
    }
}

/// The addresses of the function that PHP calls for an interrupt, and of ours, to which that may jump.
pub(super) fn hooks() -> [usize; 2] {
    // SAFETY: it is written only while modules start.
    let outermost = unsafe { ffi::zend_interrupt_function };
    [outermost.unwrap_or(interrupted), interrupted].map(|hook| (hook as *const ()).addr())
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
    IS_UNFINISHED.set(false);
    AWAITED_OBJECTS.set(ptr::null_mut());
    // In a forked child, the mutex may be locked for good.
    if let Some(own) = CURRENT.take().filter(|own| own.process.is_current()) {
        own.vm_flag.lock().take();
    }
}

/// Whether the handler has had to leave something undone.
pub fn set_unfinished(is_unfinished: bool) {
    IS_UNFINISHED.set(is_unfinished);
}

/// Gives an unfinished handler another chance, since something that held it up has ended.
pub fn retry() {
    if IS_UNFINISHED.get() {
        raise();
    }
}

pub(super) fn raise() {
    CURRENT.with_borrow(|own| own.iter().filter(|own| own.process.is_current()).for_each(|own| own.raise()));
}

/// For a script that may go on to its next check, as compiled code does, or may check again at once, as the
/// interpreter does. The second time at one instruction it is left alone, or it would never move.
pub(super) fn raise_unless_stuck() {
    // SAFETY: a read of this thread's running frame.
    let place = unsafe { (*executor()).current_execute_data.as_ref() }.map_or(0, |frame| frame.opline.addr());
    if RAISED_AT.take() != place {
        RAISED_AT.set(place);
        raise();
    }
}

/// Calls [`retry`] when `object` is freed.
///
/// # Safety
/// `object` must be live.
pub(super) unsafe fn retry_when_freed(object: *mut ffi::zend_object) {
    unsafe extern "C" fn freed(_entry: *mut Zval) {
        retry();
    }
    // SAFETY: the table goes with the request's memory, after every object. PHP removes an entry when
    // its key is freed, and ignores a key that is there already.
    unsafe {
        if AWAITED_OBJECTS.get().is_null() {
            AWAITED_OBJECTS.set(ffi::_zend_new_array(0));
            (*AWAITED_OBJECTS.get()).pDestructor = Some(freed);
        }
        ffi::zend_weakrefs_hash_add(AWAITED_OBJECTS.get(), object, &mut Zval::null());
    }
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
