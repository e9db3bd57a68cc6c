//! A limit on the readers that one process has in the queue of one lock.
//!
//! A reader in the queue has a watch, and reads every entry before its own, so the cost of a crowd grows with its
//! square. A reader without a seat asks etcd nothing until those who have one are through.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use crate::clock::Instant;
use crate::sys::PerProcess;

const SEATS: usize = 16;
/// After a seat has become free, the others get this long. An event loop may have forgotten one of the Fibers.
const LONGEST_EMPTYING: Duration = Duration::from_secs(1);

/// By the lock's prefix. Each seat that is taken is a reference.
#[derive(Default)]
pub(super) struct Seats(PerProcess<Mutex<HashMap<Vec<u8>, Weak<()>>>>);

#[derive(Default)]
pub(super) enum Seat {
    #[default]
    NotAsked,
    Taken(#[expect(dead_code, reason = "only its count matters")] Arc<()>),
    /// It stands by while any seat is taken, but no longer than until this time.
    Refused(Instant),
}

impl Seats {
    pub fn take(&self, prefix: &[u8]) -> Seat {
        let mut all = self.0.get().lock();
        all.retain(|_, seats| seats.strong_count() > 0);
        let seats = all.entry(prefix.into()).or_default();
        if seats.strong_count() >= SEATS {
            return Seat::Refused(Instant::after(LONGEST_EMPTYING));
        }
        let seat = seats.upgrade().unwrap_or_default();
        *seats = Arc::downgrade(&seat);
        Seat::Taken(seat)
    }

    /// For a reader that was refused. Its time starts anew while all seats are taken.
    pub fn must_stand_by(&self, prefix: &[u8], until: &mut Instant) -> bool {
        let taken = self.0.get().lock().get(prefix).map_or(0, Weak::strong_count);
        if taken >= SEATS {
            *until = Instant::after(LONGEST_EMPTYING);
        }
        taken > 0 && !until.has_passed()
    }
}
