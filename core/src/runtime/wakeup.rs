//! The means to end one sleep from any thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
use std::task::Wake;

use parking_lot::RwLock;

use crate::sys::Notifier;

const AWAKE: u8 = 0;
const ASLEEP: u8 = 1;
const WOKEN: u8 = 2;

/// Waking costs a system call only while its owner sleeps.
#[derive(Default)]
pub struct Wakeup {
    state: AtomicU8,
    notifier: RwLock<Option<Arc<Notifier>>>,
}

impl Wakeup {
    /// Readable once a sleep should end. The error is that of a process with no descriptor to spare.
    pub fn notifier(&self) -> std::io::Result<Arc<Notifier>> {
        if let Some(notifier) = &*self.notifier.read() {
            return Ok(notifier.clone());
        }
        let new = Arc::new(Notifier::new()?);
        Ok(self.notifier.write().get_or_insert(new).clone())
    }

    /// Frees the descriptor, however many references are left.
    pub(super) fn close(&self) {
        self.notifier.write().take();
    }

    /// Comes before the owner looks at what it awaits, so that no later change is missed.
    pub(super) fn reset(&self) {
        self.state.store(AWAKE, SeqCst);
    }

    /// False if it has been woken since `reset`.
    pub(super) fn begin_sleep(&self) -> bool {
        self.state.compare_exchange(AWAKE, ASLEEP, SeqCst, SeqCst).is_ok()
    }

    pub(super) fn end_sleep(&self, may_be_readable: bool) {
        self.reset();
        if may_be_readable && let Some(notifier) = &*self.notifier.read() {
            notifier.clear();
        }
    }
}

impl Wake for Wakeup {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if self.state.swap(WOKEN, SeqCst) == ASLEEP
            && let Some(notifier) = &*self.notifier.read()
        {
            notifier.notify();
        }
    }
}
