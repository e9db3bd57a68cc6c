//! The end of one request, in a worker that serves many in one script.

use std::cmp::Reverse;

use super::{Host, registry};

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
        let mut holds: Vec<_> =
            registry::find(|_| true).into_iter().filter_map(|lock| Some((lock.held()?, lock))).collect();
        holds.retain(|(held, _)| {
            held.fiber == self.fiber && held.sequence > self.start && !held.attached.get()
        });
        holds.sort_by_key(|(held, _)| Reverse(held.sequence));
        let mut released = 0;
        // The listener of one release may end another hold.
        for (held, lock) in holds.iter().filter(|(held, _)| held.hold.is_wanted()) {
            lock.warn_if_unreleased(host, lock.release(host, held));
            if !held.was_lost() {
                held.mark_lost();
                lock.loss_cause.replace(Some("its DistLock\\Scope was closed".into()));
            }
            released += 1;
        }
        released
    }
}
