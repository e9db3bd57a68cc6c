//! Stands in for the default action of the signals that ask a process to end, and delays it for a last task.
//!
//! The handler does no work itself: it starts the task on another thread, and stops its own. A thread that is
//! in our code may hold a mutex that the task needs, so it runs on, and stops when it is about to leave.
//! Whatever goes wrong, the signal's default action follows within [`LONGEST_DELAY`] of that stop.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32, compiler_fence};
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

use super::Process;

pub const SIGNALS: [c_int; 6] =
    [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGUSR1, libc::SIGUSR2];

pub const LONGEST_DELAY: Duration = Duration::from_millis(100);

struct Setup {
    start_task: fn() -> bool,
    /// The address of the thread's `IS_IN_OUR_CODE`, or null. The first use of a `thread_local!` may allocate, so
    /// the handler comes this way.
    in_our_code: libc::pthread_key_t,
}

// With whether the key has its address.
std::thread_local!(static IS_IN_OUR_CODE: (AtomicBool, Cell<bool>) = const { (AtomicBool::new(false), Cell::new(false)) });

static SETUP: OnceLock<Setup> = OnceLock::new();
/// A forked child inherits the handler, but has no task until it calls `prepare` itself.
static PREPARED_PID: AtomicU32 = AtomicU32::new(0);
static IS_INSTALLED: AtomicBool = AtomicBool::new(false);
/// The signal that is ending the process, or 0.
static CAUGHT: AtomicI32 = AtomicI32::new(0);
static HAS_STOPPED: AtomicBool = AtomicBool::new(false);
static IS_FINISHED: AtomicBool = AtomicBool::new(false);

/// `start_task` must be async-signal-safe. It returns false if there is nothing to do, and otherwise has
/// [`finish`] called within [`LONGEST_DELAY`].
pub fn set_up(start_task: fn() -> bool) {
    let mut in_our_code = 0;
    // SAFETY: it only fills in the key.
    if unsafe { libc::pthread_key_create(&raw mut in_our_code, None) } == 0 {
        SETUP.get_or_init(|| Setup { start_task, in_our_code });
    }
}

/// Lets the handler start the task in this process. False for process 1, which no default action ends.
pub fn prepare() -> bool {
    let pid = Process::current().id();
    if pid != 1 && PREPARED_PID.load(SeqCst) != pid {
        PREPARED_PID.store(pid, SeqCst);
    }
    pid != 1
}

/// Gives the kernel the handler for each signal that has its default action.
pub fn install() {
    IS_INSTALLED.store(true, SeqCst);
    for signal in SIGNALS {
        // SAFETY: zeroes are a valid action. The handler is async-signal-safe, and is never unloaded.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &raw mut action);
            if action.sa_sigaction == libc::SIG_DFL {
                action.sa_sigaction = handle as *const () as usize;
                action.sa_flags = libc::SA_RESTART | libc::SA_ONSTACK;
                libc::sigfillset(&raw mut action.sa_mask);
                libc::sigaction(signal, &raw const action, ptr::null_mut());
            }
        }
    }
}

pub extern "C" fn handle(signal: c_int) {
    let Some(setup) = SETUP.get().filter(|_| is_prepared()) else { return take_default_action(signal) };
    if CAUGHT.compare_exchange(0, signal, SeqCst, SeqCst).is_ok() && !(setup.start_task)() {
        end_process();
    }
    // SAFETY: the key is valid, and reading it takes no lock. Its value is a flag that lasts as long as this thread.
    let flag = unsafe { libc::pthread_getspecific(setup.in_our_code).cast::<AtomicBool>().as_ref() };
    if !flag.is_some_and(|is_in_our_code| is_in_our_code.load(Relaxed)) {
        stop();
    }
}

/// Says whether this thread is in our code from here on, and returns what held before. Once a signal has been
/// caught, a thread that leaves never returns from this.
pub fn set_in_our_code(is_inside: bool) -> bool {
    let was_inside = IS_IN_OUR_CODE.with(|(flag, is_in_key)| {
        if !is_in_key.get()
            && let Some(setup) = SETUP.get()
        {
            // SAFETY: the key is valid, and the flag has no destructor, so it lasts as long as the thread.
            is_in_key.set(
                unsafe { libc::pthread_setspecific(setup.in_our_code, ptr::from_ref(flag).cast()) } == 0,
            );
        }
        let was_inside = flag.load(Relaxed);
        // Only this thread's own handler reads it.
        compiler_fence(SeqCst);
        flag.store(is_inside, Relaxed);
        compiler_fence(SeqCst);
        was_inside
    });
    if !is_inside && CAUGHT.load(SeqCst) != 0 {
        stop();
    }
    was_inside
}

/// False while the thread that took the signal is still in our code.
pub fn has_program_stopped() -> bool {
    HAS_STOPPED.load(SeqCst)
}

/// Ends the process. A stopped thread is left to do that, so that a core dump opens on the program's stack.
pub fn finish() {
    IS_FINISHED.store(true, SeqCst);
    if !has_program_stopped() {
        end_process();
    }
}

fn is_prepared() -> bool {
    PREPARED_PID.load(SeqCst) == std::process::id()
}

fn stop() -> ! {
    let start = Instant::now();
    // SAFETY: the set is filled before it is read.
    unsafe {
        let mut all = mem::zeroed();
        libc::sigfillset(&raw mut all);
        libc::pthread_sigmask(libc::SIG_BLOCK, &raw const all, ptr::null_mut());
    }
    HAS_STOPPED.store(true, SeqCst);
    while !IS_FINISHED.load(SeqCst) && start.elapsed() < LONGEST_DELAY {
        if IS_INSTALLED.load(SeqCst) {
            // SAFETY: it only sends a signal. A thread that is still running takes it, and stops too.
            unsafe { libc::kill(libc::getpid(), CAUGHT.load(SeqCst)) };
        }
        thread::sleep(Duration::from_millis(1));
    }
    end_process()
}

fn end_process() -> ! {
    let signal = CAUGHT.load(SeqCst);
    take_default_action(signal);
    // SAFETY: it runs no handler. It is reached only if a debugger has swallowed the signal.
    unsafe { libc::_exit(128 + signal) }
}

fn take_default_action(signal: c_int) {
    // SAFETY: all of these are async-signal-safe, and the set is emptied before it is read.
    unsafe {
        let mut only = mem::zeroed();
        libc::sigemptyset(&raw mut only);
        libc::sigaddset(&raw mut only, signal);
        libc::signal(signal, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &raw const only, ptr::null_mut());
        libc::raise(signal);
    }
}
