//! Simulated processes, which share the real one's statics.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use parking_lot::Mutex;

use super::simulated::Thread;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Process {
    /// Unlike the id, never used twice.
    serial: u32,
    id: u32,
}

impl Process {
    pub(super) fn new(id: u32) -> Self {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        Self { serial: STARTED.fetch_add(1, Relaxed), id }
    }

    pub fn current() -> Self {
        Thread::current().process
    }

    pub fn is_current(self) -> bool {
        self == Self::current()
    }

    pub fn id(self) -> u32 {
        self.id
    }
}

/// A value for each simulated process that has asked for one.
#[derive(Default)]
pub struct PerProcess<T>(Mutex<Vec<(Process, Arc<T>)>>);

impl<T: Default> PerProcess<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    pub fn get(&self) -> &T {
        let (mut values, process) = (self.0.lock(), Process::current());
        let index = values.iter().rposition(|(owner, _)| *owner == process).unwrap_or_else(|| {
            values.push((process, Default::default()));
            values.len() - 1
        });
        // SAFETY: the value is on the heap, and is dropped only with `self`.
        unsafe { &*Arc::as_ptr(&values[index].1) }
    }
}
