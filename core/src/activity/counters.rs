//! The totals at the start of each block. Its next owner counts on, so they outlive every process.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::backend::Kind;

/// In their stored order. There is room for 12.
pub const EVENTS: [&str; 7] = ["acquired", "busy", "timeout", "released", "lost", "error", "shed"];
/// Upper bounds of the histogram of waits. One more bucket takes the rest.
pub const BOUNDS_MILLIS: [u64; 10] = [1, 5, 10, 50, 100, 500, 1000, 5000, 10_000, 60_000];

pub const OWNER_PID: usize = 0;
/// Holds and waits that found no free slot.
pub const UNLISTED: usize = 1;

const FIRST_BACKEND: usize = 32;
const BACKEND_WORDS: usize = 30;
// Within the words of one backend, after its events.
pub const ATTEMPTS: usize = 12;
pub const WAITED_NANOS: usize = 13;
pub const HELD_NANOS: usize = 14;
pub const FIRST_BUCKET: usize = 15;

/// What one event adds to the totals.
pub struct Tally {
    pub backend: Kind,
    /// An index into [`EVENTS`].
    pub event: usize,
    /// The length and the attempts of the acquire that the event ends.
    pub wait: Option<(Duration, u32)>,
    /// The length of the hold that the event ends.
    pub held: Duration,
}

impl Tally {
    pub(super) fn add_to(&self, block: &[AtomicU64]) {
        let words = &block[start_of(self.backend)..][..BACKEND_WORDS];
        add(&words[self.event], 1);
        add(&words[HELD_NANOS], self.held.as_nanos() as u64);
        if let Some((waited, attempts)) = self.wait {
            let nanos = waited.as_nanos() as u64;
            add(&words[ATTEMPTS], attempts.into());
            add(&words[WAITED_NANOS], nanos);
            add(&words[FIRST_BUCKET + bucket_of(waited)], 1);
        }
    }
}

pub fn bucket_of(waited: Duration) -> usize {
    BOUNDS_MILLIS.iter().take_while(|bound| Duration::from_millis(**bound) < waited).count()
}

pub fn start_of(backend: Kind) -> usize {
    FIRST_BACKEND + backend.code * BACKEND_WORDS
}

/// A block has one writer, so this needs no atomic addition.
pub fn add(counter: &AtomicU64, amount: u64) {
    counter.store(counter.load(Relaxed).wrapping_add(amount), Relaxed);
}
