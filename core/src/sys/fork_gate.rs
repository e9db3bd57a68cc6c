//! Makes `fork` wait for work that a child must not inherit half done.
//!
//! The child gets a copy of OpenSSL's locks, and of parking_lot's one table of the threads that wait for a
//! mutex. That table has locks of its own, and points into those threads' memory, which the child reuses.
//! So our threads use mutexes only inside the gate, and the gate itself never parks a thread there.

use std::cell::Cell;
use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

/// The number of calls that are inside, or `CLOSED`.
static INSIDE: AtomicU32 = AtomicU32::new(0);
static FORKS_WAITING: AtomicU32 = AtomicU32::new(0);

const CLOSED: u32 = u32::MAX;
const BETWEEN_LOOKS: Duration = Duration::from_micros(50);

// The place of a thread of ours, which it gives up only while it blocks.
thread_local!(static OWN_PLACE: Cell<Option<Inside>> = const { Cell::new(None) });

struct Inside;

impl Inside {
    /// It does not wait for a `fork` that is itself waiting, so the caller may hold mutexes, or be inside.
    fn enter() -> Self {
        static SET_UP: Once = Once::new();
        SET_UP.call_once(|| {
            // SAFETY: the handlers only use atomics and sleep, and the library is never unloaded.
            unsafe { libc::pthread_atfork(Some(close), Some(open), Some(open_in_child)) };
        });
        await_condition(|| INSIDE.fetch_update(SeqCst, SeqCst, |inside| inside.checked_add(1)).is_ok());
        Self
    }
}

impl Drop for Inside {
    fn drop(&mut self) {
        INSIDE.fetch_sub(1, SeqCst);
    }
}

/// Runs `work` with no `fork` in the middle of it.
pub fn without_fork<T>(work: impl FnOnce() -> T) -> T {
    let _inside = Inside::enter();
    work()
}

/// Keeps the calling thread inside until it ends. A waiting `fork` goes first, or a busy thread would starve it.
pub(super) fn enter_for_this_thread() {
    await_condition(|| FORKS_WAITING.load(SeqCst) == 0);
    OWN_PLACE.set(Some(Inside::enter()));
}

/// Wraps what may block on a thread of ours. The caller must hold no mutex.
pub fn allowing_fork<T>(block: impl FnOnce() -> T) -> T {
    let was_inside = OWN_PLACE.try_with(Cell::take).is_ok_and(|place| place.is_some());
    let value = block();
    if was_inside {
        enter_for_this_thread();
    }
    value
}

fn await_condition(is_met: impl Fn() -> bool) {
    while !is_met() {
        std::thread::sleep(BETWEEN_LOOKS);
    }
}

extern "C" fn close() {
    FORKS_WAITING.fetch_add(1, SeqCst);
    await_condition(|| INSIDE.compare_exchange(0, CLOSED, SeqCst, SeqCst).is_ok());
    FORKS_WAITING.fetch_sub(1, SeqCst);
}

extern "C" fn open() {
    INSIDE.store(0, SeqCst);
}

extern "C" fn open_in_child() {
    FORKS_WAITING.store(0, SeqCst);
    open();
}

#[cfg(all(test, not(feature = "simulation")))]
mod tests {
    use std::sync::atomic::AtomicBool;

    use super::*;

    #[test]
    fn a_fork_waits_until_our_threads_block() {
        static IS_HALF_DONE: AtomicBool = AtomicBool::new(false);
        static HAS_FORKED: AtomicBool = AtomicBool::new(false);
        let work = || {
            IS_HALF_DONE.store(true, SeqCst);
            await_condition(|| FORKS_WAITING.load(SeqCst) > 0 || HAS_FORKED.load(SeqCst));
            IS_HALF_DONE.store(false, SeqCst);
            allowing_fork(|| await_condition(|| HAS_FORKED.load(SeqCst)));
        };
        crate::sys::spawn("test", work).unwrap();
        await_condition(|| IS_HALF_DONE.load(SeqCst));
        let mut status = -1;
        // SAFETY: the child only reads an atomic and exits.
        unsafe {
            match libc::fork() {
                0 => libc::_exit(IS_HALF_DONE.load(SeqCst).into()),
                child => libc::waitpid(child, &mut status, 0),
            };
        }
        HAS_FORKED.store(true, SeqCst);
        assert_eq!(status, 0);
    }
}
