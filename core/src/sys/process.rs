//! Tells a process from its forked children without a system call.

use std::marker::PhantomData;
use std::ptr;
use std::sync::Once;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

static FORKS: AtomicU32 = AtomicU32::new(0);
static PID: AtomicU32 = AtomicU32::new(0);

/// The process that made something. In a child it is no longer current.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Process {
    forks: u32,
    id: u32,
}

impl Process {
    pub fn current() -> Self {
        static WATCH: Once = Once::new();
        WATCH.call_once(|| {
            PID.store(std::process::id(), Ordering::Relaxed);
            // SAFETY: the handler is async-signal-safe, and the library is never unloaded.
            unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        });
        Self { forks: FORKS.load(Ordering::Relaxed), id: PID.load(Ordering::Relaxed) }
    }

    pub fn is_current(self) -> bool {
        self.forks == FORKS.load(Ordering::Relaxed)
    }

    pub fn id(self) -> u32 {
        self.id
    }
}

extern "C" fn in_child() {
    FORKS.fetch_add(1, Ordering::Relaxed);
    PID.store(std::process::id(), Ordering::Relaxed);
    super::descriptor::close_inherited();
}

/// A value that starts afresh in a forked child.
///
/// The child leaks the parent's value: a thread that is gone may have held a mutex in it.
pub struct PerProcess<T> {
    slot: AtomicPtr<(Process, T)>,
    // `Send` and `Sync` only as far as sharing a `T` is.
    value: PhantomData<std::sync::Arc<T>>,
}

impl<T: Default> PerProcess<T> {
    pub const fn new() -> Self {
        Self { slot: AtomicPtr::new(ptr::null_mut()), value: PhantomData }
    }

    #[inline]
    pub fn get(&self) -> &T {
        loop {
            let seen = self.slot.load(Ordering::Acquire);
            // SAFETY: a published pointer is freed only by `drop`, which has `&mut self`.
            match unsafe { seen.as_ref() } {
                Some((owner, value)) if owner.is_current() => return value,
                _ => self.replace(seen),
            }
        }
    }

    #[cold]
    fn replace(&self, seen: *mut (Process, T)) {
        let fresh = Box::into_raw(Box::new((Process::current(), T::default())));
        if self.slot.compare_exchange(seen, fresh, Ordering::AcqRel, Ordering::Acquire).is_err() {
            // SAFETY: `fresh` came from `into_raw` above and was never published.
            drop(unsafe { Box::from_raw(fresh) });
        }
    }
}

impl<T: Default> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        let slot = *self.slot.get_mut();
        // SAFETY: the pointer is null or came from `into_raw`, and nobody else can reach it now.
        unsafe {
            if slot.as_ref().is_some_and(|(owner, _)| owner.is_current()) {
                drop(Box::from_raw(slot));
            }
        }
    }
}
