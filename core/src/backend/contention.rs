//! Which keys were busy the last time that this process wanted them.
//!
//! A free lock is cheapest to take without the queue. For a key that others want, that first try is wasted,
//! or overtakes those who wait. So a caller joins the queue first if the key was busy last time.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use xxhash_rust::xxh3::xxh3_64;

use crate::key::Key;

const REMEMBERED_KEYS: usize = 32;

/// The hashes of one server's busy keys. It is only a hint, so two keys may share a slot.
#[derive(Default)]
pub struct Contention([AtomicU64; REMEMBERED_KEYS]);

impl Contention {
    pub fn was_busy(&self, key: &Key) -> bool {
        let (slot, hash) = self.slot(key);
        slot.load(Relaxed) == hash
    }

    pub fn remember(&self, key: &Key, was_busy: bool) {
        let (slot, hash) = self.slot(key);
        slot.store(if was_busy { hash } else { 0 }, Relaxed);
    }

    fn slot(&self, key: &Key) -> (&AtomicU64, u64) {
        let hash = xxh3_64(key.name());
        (&self.0[hash as usize % REMEMBERED_KEYS], hash)
    }
}
