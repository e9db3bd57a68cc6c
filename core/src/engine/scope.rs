//! Ending many holds at once: those of a request, or those of one request in a worker that serves many.

use std::cmp::Reverse;

use super::held::Loss;
use super::lock::{free_spare_memory, holding};
use super::{Host, fiber_queue, registry};

/// Marks the holds that one fiber begins from now on.
pub struct Scope {
    fiber: u64,
    start: u64,
}

impl Scope {
    pub fn open(host: &dyn Host) -> Self {
        Self { fiber: host.fiber(), start: registry::next_sequence() }
    }

    /// Releases those holds, the latest first, and returns how many there were. It never fails.
    pub fn close(&self, host: &dyn Host) -> usize {
        let mut holds = holding();
        holds.retain(|(_, held)| {
            held.fiber == self.fiber && held.sequence > self.start && !held.is_attached()
        });
        holds.sort_by_key(|(_, held)| Reverse(held.sequence));
        let mut released = 0;
        // The listener of one release may end another hold.
        for (lock, held) in holds.iter().filter(|(lock, held)| lock.is_present(held)) {
            lock.release_unasked(host, held);
            // Work that still runs under it finds it lost.
            held.loss.set(held.loss.get().max(Loss::Counted));
            held.loss_cause.get_or_init(|| "its DistLock\\Scope was closed".to_owned().into());
            released += 1;
        }
        released
    }
}

/// Releases whatever the request still holds.
pub fn end_request(host: &dyn Host) {
    for (lock, _) in holding() {
        lock.abandon(host);
    }
    free_spare_memory();
    registry::forget_waits();
    fiber_queue::clear();
    crate::activity::end_request();
    crate::net::idle::keep_sweeping();
}
